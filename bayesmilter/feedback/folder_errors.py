"""The ways in which a polled folder can fail."""

from bayesmilter.errors import BayesmilterError


class MailboxError(BayesmilterError):
    """A polled folder cannot be reached, read or changed."""


class MessageError(MailboxError):
    """One message cannot be read or moved."""
