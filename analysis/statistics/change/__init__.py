"""Analyze, then summarize: a model of change for each test, pooled by bootstrap."""
