"""Who is who: users, their addresses, their rules and their outgoing mail."""
