"""`bayesmilter tend`: the one process with rights to mailboxes."""
