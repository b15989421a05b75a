"""Storage, recording and the operations that the window and the command line share."""
