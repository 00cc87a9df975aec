"""Scoring delivered mail again, and moving what now lies in the wrong folder."""
