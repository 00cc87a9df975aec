"""Users, their rules and the senders that they know."""
