"""The encrypted study: its keys, its database and what is kept there."""
