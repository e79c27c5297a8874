"""Running a ledger: agents, grants, keys, pins and backups."""
