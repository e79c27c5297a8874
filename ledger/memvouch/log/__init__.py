"""The log on disk: storing it, appending to it, and checking what is read from it."""
