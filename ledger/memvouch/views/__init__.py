"""What is derived from the log. Each view has a cursor, and can be deleted and rebuilt."""
