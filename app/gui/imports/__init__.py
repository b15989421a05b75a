"""The dialogs that import tables and pen recordings."""
