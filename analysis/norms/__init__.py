"""Where a completion time stands among healthy people, and whether it has changed."""
