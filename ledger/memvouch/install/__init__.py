"""Setting up coding assistants: their agents, their configuration files, and their hooks."""
