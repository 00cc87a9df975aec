"""Options that several commands share."""

from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any

import click

from bayesmilter.config.loading import load_settings
from bayesmilter.config.settings import Settings

Command = Callable[..., Any]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


class _Name(click.ParamType[str]):
    """An unset shell variable is empty, and must never come to mean everyone."""

    name = "name"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value.strip():
            self.fail("it must not be empty", param, ctx)
        return value


NAME = _Name()
user_option = click.option(
    "--user",
    type=NAME,
    metavar="ADDRESS",
    help="Act for this user, by any of their addresses or logins.",
)


def settings_options(command: Command) -> Command:
    """--config and --database, which may also come before the command's name."""

    def remember(ctx: click.Context, parameter: click.Parameter, value: str | None) -> None:
        if value is not None:
            ctx.find_root().params[str(parameter.name)] = value

    for name, metavar, text in (
        ("--database", "URL", "The store, in place of the configured one."),
        ("--config", "FILE", "The YAML settings."),
    ):
        option = click.option(
            name, metavar=metavar, help=text, callback=remember, expose_value=False
        )
        command = option(command)
    return command


def named_config() -> Path | None:
    named = click.get_current_context().find_root().params.get("config")
    return Path(named) if named else None


def settings_loader(flags: Mapping[str, Any] | None = None) -> Callable[[], Settings]:
    """Reads the file afresh at each call. `flags` has dotted keys; None means not given."""
    database = click.get_current_context().find_root().params.get("database")
    path, given = named_config(), {"database": database, **(flags or {})}
    return lambda: load_settings(path, {k: v for k, v in given.items() if v is not None})


def with_settings(command: Command) -> Command:
    """Adds `settings_options`, and passes the Settings as the first argument."""

    @wraps(command)
    def run(**arguments: Any) -> Any:
        return command(settings_loader()(), **arguments)

    return settings_options(run)


def with_filter(command: Command) -> Command:
    """Adds `settings_options`, and passes an opened Filter as the first argument."""

    @wraps(command)
    def run(settings: Settings, **arguments: Any) -> Any:
        from bayesmilter.filter import Filter  # some commands do without the store

        with Filter(settings) as spam_filter:
            return command(spam_filter, **arguments)

    return with_settings(run)
