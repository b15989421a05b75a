"""Linear mixed models by REML: the one core behind every model of change."""
