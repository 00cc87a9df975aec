"""Stats and warnings, as plain data."""
