"""A ledger behind a server. The client keeps a verified mirror, and signs for itself."""
