"""Figures for the admin, and the HTTP API, metrics and console that show them."""
