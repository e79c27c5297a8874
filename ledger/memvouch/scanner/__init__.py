"""Heuristics that find secrets, personal data and planted instructions in text."""
