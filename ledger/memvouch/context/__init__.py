"""What an agent is given as it starts work, and what it is about to lose."""
