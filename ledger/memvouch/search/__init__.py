"""Finding the memories that answer a question, and putting the best first."""
