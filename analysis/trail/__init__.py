"""From a trace on a sheet to its score and features."""
