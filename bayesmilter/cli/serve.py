"""`serve`."""

import os

import click

from bayesmilter.cli.options import settings_loader, settings_options
from bayesmilter.daemon.supervisor import Supervisor


@click.command()
@click.option("--listen", metavar="H:P", help="The SMTP proxy; `off` turns it off.")
@click.option("--relay", metavar="H:P", help="The proxy's next hop.")
@click.option("--milter", metavar="H:P", help="Also be a milter.")
@click.option("--spamd", metavar="H:P", help="Also speak SpamAssassin's spamd protocol.")
@click.option("--admin", metavar="H:P", help="Also serve the API, metrics and console.")
@click.option("--workers", metavar="N", help="Processes that filter mail; default: one a core.")
@settings_options
def serve(
    listen: str | None,
    relay: str | None,
    milter: str | None,
    spamd: str | None,
    admin: str | None,
    workers: str | None,
) -> None:
    """Run the daemon in the foreground. An address is HOST:PORT or unix:PATH.

    SIGTERM finishes the messages in flight; SIGHUP reloads the settings.
    """
    flags = {
        "smtp.listen": listen,
        "relay.address": relay,
        "milter.listen": milter,
        "spamd.listen": spamd,
        "admin.listen": admin,
        "daemon.workers": workers,
    }
    # The console reads these, so that the commands which it prints reach the same store.
    for name, value in click.get_current_context().find_root().params.items():
        if name in ("config", "database") and value:
            os.environ[f"BAYESMILTER_{name.upper()}"] = value
    Supervisor(settings_loader(flags)).run()
