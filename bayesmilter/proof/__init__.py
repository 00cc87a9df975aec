"""What a message claims of its origin, and what can be proven of that."""
