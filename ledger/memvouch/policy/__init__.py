"""The policy as people read and write it."""
