"""Playing a brain: the tests in its file, and a search for plays that reach a goal."""
