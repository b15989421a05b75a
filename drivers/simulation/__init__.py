"""Invented participants, for the demo and for tests. They are no evidence about real people."""
