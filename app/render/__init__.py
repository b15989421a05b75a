"""Drawing with Qt, on screen or to a PDF. It also works with no display."""
