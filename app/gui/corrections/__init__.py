"""Putting mistakes right, and seeing what was changed."""
