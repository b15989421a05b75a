"""Ward clustering, and the few columns that tell the clusters apart."""
