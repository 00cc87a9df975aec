"""The `bayesmilter` command. A subcommand's module is imported only when it runs."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import Any

import click

from bayesmilter import __version__
from bayesmilter.errors import BayesmilterError
from bayesmilter.text import printable

# Under each heading of --help: a command's name, the module that holds it, and its summary.
_SECTIONS = {
    "Every day": {
        "stats": ("stats", "Show how the filter is doing."),
        "history": ("history", "Find a scanned message."),
        "explain": ("explain", "Say why a message gets its verdict."),
        "train": ("learn", "Learn from mailboxes, or correct a scanned message."),
        "rules": ("rules", "Always allow or block a sender."),
        "recheck": ("recheck", "Find and move delivered mail that was misjudged."),
        "doctor": ("doctor", "Check a live installation."),
    },
    "Setting up": {
        "setup": ("setup", "Fit the filter into this server's Postfix and Dovecot."),
        "config": ("config", "Check and show the settings."),
        "evaluate": ("evaluate", "Measure accuracy on your own mail."),
        "digest": ("tend", "Preview the digest, and reword or translate it."),
        "db": ("db", "Verify, back up and restore the store."),
    },
    "Reports and lessons": {
        "lessons": ("lessons", "List and undo what was taught."),
        "reporters": ("reporters", "See who reports; mute or trust one."),
        "feedback": ("feedback", "Poll the feedback mailbox; see and accept held reports."),
        "forget": ("learn", "Take back what messages taught."),
        "erase": ("erase", "Erase everything held about a user."),
    },
    "For services and scripts": {
        "serve": ("serve", "Run the daemon in the foreground."),
        "tend": ("tend", "Move mail, send digests, and learn and back up each night."),
        "maintain": ("maintain", "Do the daemon's periodic work once."),
        "classify": ("classify", "Score messages."),
        "filter": ("filter", "Tag one message from standard input to standard output."),
        "tokens": ("vocabulary", "List a message's tokens."),
        "token": ("vocabulary", "Show what is known about words."),
    },
}
COMMANDS = {name: entry for section in _SECTIONS.values() for name, entry in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"bayesmilter.cli.{COMMANDS[cmd_name][0]}")
        commands = (x for x in vars(module).values() if isinstance(x, click.Command))
        return next(command for command in commands if command.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for heading, commands in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(x.ljust(width), text) for x, (_, text) in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BayesmilterError as error:
            message = str(error)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        click.echo(f"bayesmilter: {printable(message, 2000)}", err=True)
        raise click.exceptions.Exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="bayesmilter", message="%(prog)s %(version)s")
@click.option("--config", metavar="FILE", help="The YAML settings.")
@click.option("--database", metavar="URL", help="The store, in place of the configured one.")
def bayesmilter(config: str | None, database: str | None) -> None:
    """A Bayesian spam filter for mail servers."""


def main() -> None:
    # numpy's BLAS, which we never call, would start a spinning thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # importing makes many objects and next to no garbage
    atexit.register(gc.freeze)  # or they would all be searched for it on the way out
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    bayesmilter(prog_name="bayesmilter")
