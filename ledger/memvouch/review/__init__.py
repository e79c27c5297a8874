"""Proposals: showing them, and deciding on them."""
