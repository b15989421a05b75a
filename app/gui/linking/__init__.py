"""Linked desks, merging, and the disagreements that come of them."""
