"""The study's sheets: their settings, printing and teaching."""
