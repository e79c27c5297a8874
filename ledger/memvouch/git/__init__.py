"""Living in a git repository: what is committed, how it merges, worktrees and branches."""
