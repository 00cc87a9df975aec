"""`doctor`."""

from dataclasses import asdict
from pathlib import Path

import click

from bayesmilter.cli.options import json_option, named_config, settings_loader, settings_options
from bayesmilter.cli.output import print_json
from bayesmilter.cli.site_options import site_options
from bayesmilter.config.loading import config_path
from bayesmilter.doctor.checks import examine
from bayesmilter.doctor.mail_server import MailServer
from bayesmilter.text import printable


@click.command()
@json_option
@site_options
@settings_options
def doctor(
    as_json: bool, postfix_config: Path | None, dovecot_config: Path | None, prefix: Path
) -> None:
    """Check a live installation, and say how to mend it. Exits 1 if a check failed.

    Run it as root or as the daemon's user, with the daemon's settings. It also reads the
    configuration of Postfix, Dovecot and Exim, where they use the filter.
    """
    has_failed, server = False, MailServer(postfix_config, dovecot_config, prefix)
    for found in examine(settings_loader(), config_path(named_config()), server):
        has_failed |= found.status == "failed"
        if as_json:
            print_json(asdict(found))
            continue
        print(f"{found.status:8}{found.check}: {printable(found.detail, 1000)}", flush=True)
        if found.remedy:
            print(f"{'':8}{found.remedy}")
    if has_failed:
        raise click.exceptions.Exit(1)
