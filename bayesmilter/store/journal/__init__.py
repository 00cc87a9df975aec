"""The record of scanned mail, and the tallies that outlast it."""
