"""Alembic, run from inside the package on a connection that we hold."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from bayesmilter.errors import WrongStore

_UPGRADE_LOCK = 0x6261796573


def alembic_config() -> Config:
    here = Path(__file__).parents[1]
    in_wheel, in_checkout = here / "migrations", here.parents[1] / "migrations"
    location = in_wheel if in_wheel.is_dir() else in_checkout
    config = Config()
    config.set_main_option("script_location", str(location).replace("%", "%%"))
    return config


def require_known(revision: str | None, store_name: str) -> None:
    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    if revision is not None and revision not in {script.revision for script in scripts}:
        raise WrongStore(
            f"store {store_name} was made by a newer bayesmilter (schema {revision!r}):"
            " upgrade this one"
        )


def to_head(connection: sa.Connection) -> None:
    if connection.dialect.name == "postgresql":  # several hosts may start at once
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, "head")
