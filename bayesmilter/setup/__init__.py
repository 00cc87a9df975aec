"""Fits the filter into a running Postfix and Dovecot, and takes it out again."""
