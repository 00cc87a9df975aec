"""Connections, transactions, the schema and its upgrade."""
