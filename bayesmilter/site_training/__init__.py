"""`train --site`: learning from all users' mail as it is."""
