"""Arrays and tables in, results out."""
