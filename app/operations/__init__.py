"""Work on a whole study or visit, for the window and the command line alike."""
