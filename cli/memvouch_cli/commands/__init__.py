"""A file for each group of commands. `memvouch_cli.declare` shows how one is written."""
