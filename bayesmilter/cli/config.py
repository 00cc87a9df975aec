"""`config`."""

import click

from bayesmilter.cli.options import json_option, named_config, with_settings
from bayesmilter.cli.output import print_json, warn
from bayesmilter.config.harmful import harmful_settings
from bayesmilter.config.loading import config_path
from bayesmilter.config.printing import as_yaml, commented_defaults
from bayesmilter.config.settings import Settings


@click.group()
def config() -> None:
    """Check and show the settings."""


@config.command()
@with_settings
def check(settings: Settings) -> None:
    """Exit 0 if the daemon would accept the settings; warn of harmful ones. Connects to nothing."""
    from bayesmilter.daemon.checks import check_settings  # imports every listener

    check_settings(settings)
    for key, harm in harmful_settings(settings).items():
        warn(f"warning: {key}: {harm}")
    print(f"OK: {config_path(named_config()) or 'no file, so the defaults'}")


@config.command()
@click.option("--defaults", is_flag=True, help="Print a commented file to start from instead.")
@json_option
@with_settings
def show(settings: Settings, defaults: bool, as_json: bool) -> None:
    """Print the settings in force, with secrets hidden."""
    from bayesmilter.filter import store_name

    shown = Settings() if defaults else settings
    values = shown.model_dump(mode="json") | {"database": store_name(shown)}
    if as_json:
        print_json(values)
    else:
        print(commented_defaults() if defaults else as_yaml(values), end="")
