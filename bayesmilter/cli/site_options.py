"""Where `setup` and `doctor` find the mail server."""

from pathlib import Path

import click

from bayesmilter.cli.options import Command


def site_options(command: Command) -> Command:
    """Passes postfix_config, dovecot_config and prefix, as absolute paths."""

    def absolute(ctx: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        return path and path.absolute()

    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    for name, kind, default, text in (
        ("--prefix", folder, "/", "Stands for / in /etc, /var and /run, for a private instance."),
        ("--dovecot-config", file, None, "Dovecot's dovecot.conf, if it is not the usual one."),
        ("--postfix-config", folder, None, "The folder of main.cf, if it is not the usual one."),
    ):
        option = click.option(name, type=kind, default=default, callback=absolute, help=text)
        command = option(command)
    return command
