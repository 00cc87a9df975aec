"""The failures that we expect. Each one's text is a single line that names the cause."""


class BayesmilterError(Exception):
    """The command line prints these without a traceback."""


class ConfigError(BayesmilterError):
    """The settings cannot be used."""


class InputError(BayesmilterError):
    """A file, message or argument cannot be used."""


class CapReached(InputError):
    """A reporter has forwarded as many messages as they may in a day."""


class StoreError(BayesmilterError):
    """The store is away, locked, full, corrupt or of the wrong kind."""


class WrongStore(StoreError):
    """The store is from a newer version, or holds other tokens. Waiting will not help."""


class MailboxError(BayesmilterError):
    """A polled folder cannot be reached, read or changed."""


class MessageError(MailboxError):
    """One message cannot be read or moved."""


class ProtocolError(BayesmilterError):
    """A peer broke its protocol or one of our limits."""
