"""`db`: care of the store."""

import sys
from io import BufferedReader
from pathlib import Path

import click

from bayesmilter.cli.options import with_settings
from bayesmilter.cli.output import warn, with_progress
from bayesmilter.config.settings import Settings
from bayesmilter.errors import StoreError
from bayesmilter.files import read_lines, write_lines
from bayesmilter.learning import integrity
from bayesmilter.learning.integrity import import_lines
from bayesmilter.learning.weighing import weigh_model_in_use
from bayesmilter.store.backup import restoring
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import REVISION
from bayesmilter.store.models.counts import current_state


@click.group()
def db() -> None:
    """Verify, upgrade, rebuild, export, import and restore the store."""


@db.command()
@with_settings
def verify(settings: Settings) -> None:
    """Recount the ledger. Exits 0 only if the counts agree with it."""
    with Database(settings.database, create=False) as database:
        found = integrity.verify(database)
    if not found.agrees:
        totals = "" if found.stored == found.recounted else ", and so do the totals"
        if found.wrong_labels or found.wrong_users:
            totals += (
                f", as do {found.wrong_labels:,} labels and {found.wrong_users:,} users' models"
            )
        raise StoreError(
            f"the counts of {found.wrong_tokens:,} tokens differ from the ledger{totals};"
            " `bayesmilter db rebuild` mends them"
        )
    lessons = found.stored.spam_lessons + found.stored.ham_lessons
    print(f"OK: the counts of {found.tokens:,} tokens agree with {lessons:,} lessons.")


@db.command()
@with_settings
def upgrade(settings: Settings) -> None:
    """Create the schema or bring it up to date. Other commands do so when they need to."""
    with Database(settings.database) as database:
        database.prepare()
    print(f"{database.name} is at schema {REVISION}.")


@db.command()
@with_settings
def rebuild(settings: Settings) -> None:
    """Recompute the counts from the ledger and weigh it again, if `db verify` fails."""
    with Database(settings.database, create=False) as database:
        integrity.recount(database)
        changed = weigh_model_in_use(database, settings)
    print(f"Rebuilt the counts from the ledger; {changed:,} lessons changed weight.")


@db.command()
@click.argument("path", default="-", metavar="[FILE]")
@with_settings
def export(settings: Settings, path: str) -> None:
    """Write a consistent copy of the store to FILE or standard output: the backup.

    A FILE whose name ends in .gz is compressed.
    """
    with Database(settings.database, create=False) as database:
        lines = with_progress(export_lines(database), "Exporting")
        if path == "-":
            sys.stdout.buffer.writelines(lines)
            sys.stdout.buffer.flush()
            return
        restoring.require_safe_target(database, Path(path))
        write_lines(Path(path), lines)
    warn(f"Exported {database.name} to {path}.")


@db.command("import")
@click.argument("file", type=click.File("rb", lazy=True), default="-")
@with_settings
def import_(settings: Settings, file: BufferedReader) -> None:
    """Load an export, plain or gzipped, into an empty store. If interrupted, run it again."""
    with Database(settings.database) as database:
        totals = import_lines(database, with_progress(read_lines(file), "Importing"))
    print(f"Imported {totals.spam_lessons:,} spam and {totals.ham_lessons:,} ham lessons.")


@db.command()
@click.argument("file", type=click.File("rb", lazy=True))
@click.option(
    "--keep",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to export what is replaced. By default, beside an SQLite store, or else here.",
)
@with_settings
def restore(settings: Settings, file: BufferedReader, keep: Path | None) -> None:
    """Replace all that the store holds by an export, or by a copy of an SQLite store.

    It is all or nothing, safe while the daemon runs, and keeps what it replaces.
    """
    with Database(settings.database) as database, restoring.scratch_store(database) as scratch:
        if restoring.is_sqlite(file):
            restoring.copy_sqlite(Path(file.name), scratch)
        else:
            import_lines(scratch, with_progress(read_lines(file), "Reading"))
        totals = current_state(scratch, settings.tokenizer.features)
        kept = restoring.restore(database, scratch, keep)
    print(f"Restored {totals.spam_lessons:,} spam and {totals.ham_lessons:,} ham lessons.")
    print(f"What they replaced is in {kept}.")
