"""Bringing tables and other tools' pen recordings into a study."""
