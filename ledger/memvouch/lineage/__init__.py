"""Where a memory came from, what rests on it, and undoing that."""
