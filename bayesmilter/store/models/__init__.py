"""The counts that follow from the ledger, and the copies of them that scoring uses."""
