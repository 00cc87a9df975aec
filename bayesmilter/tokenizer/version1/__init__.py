"""Tokenizer 1, of release 1.0.0. Only stores that have not changed over need it. It is frozen."""
