"""Data that ships with Trailpen: sheets, tablet facts and the icon."""
