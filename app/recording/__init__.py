"""From an open pen to a stored, scored block."""
