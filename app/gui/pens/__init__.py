"""Choosing, guarding and checking the pen, and the two sources that only a window has."""
