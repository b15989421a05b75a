"""The Administration tab."""
