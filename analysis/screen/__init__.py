"""From the features of labelled visits to a validated random forest."""
