"""Keeping memvouch running, through the scheduler that the operating system has."""
