"""Checking a ledger and all around it, and saying what mends each fault."""
