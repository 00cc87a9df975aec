"""The daily digest of Junk: what it lists, how it reads, and the steps that answer it."""
