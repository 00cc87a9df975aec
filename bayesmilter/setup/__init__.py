"""Fits the filter into a running Postfix and Dovecot, and takes it out again.

`survey` reads the site, `plan` works out every file as it should be, and `apply` writes them.
"""

from bayesmilter.errors import BayesmilterError


class SetupError(BayesmilterError):
    """The site cannot be read or changed as asked."""
