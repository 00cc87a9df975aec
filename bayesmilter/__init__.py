"""A Bayesian spam filter for mail servers. `open` is the way in; see docs/python.md."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesmilter.filter import Filter

__version__ = "1.2.0"


def open(database: str | None = None, config: str | os.PathLike[str] | None = None) -> "Filter":
    """The filter, under the settings that the commands would use with these two flags.

    Raises ConfigError. The store is not touched until it is first needed.
    """
    # Imported here, so that `bayesmilter --help` loads neither numpy nor SQLAlchemy.
    from pathlib import Path

    from bayesmilter.config.loading import load_settings
    from bayesmilter.errors import ConfigError
    from bayesmilter.filter import Filter

    if not isinstance(config, str | os.PathLike | None):
        raise ConfigError(f"config must be a path, not {type(config).__name__}")
    flags = {} if database is None else {"database": database}
    return Filter(load_settings(None if config is None else Path(config), flags))
