"""Rules, contacts, and all that is kept under a person's name."""
