"""Keeping memory useful as it ages, by ordinary changes that can be shown first and undone."""
