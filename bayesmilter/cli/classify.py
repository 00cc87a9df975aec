"""`classify`."""

import sys
from collections.abc import Iterable, Iterator

import click

from bayesmilter.bayes.verdict import Verdict, verdict_json
from bayesmilter.cli.options import json_option, user_option, with_settings
from bayesmilter.cli.output import json_line, with_progress
from bayesmilter.cli.reading import Reader
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.mail.mailboxes import Mail
from bayesmilter.text import printable

_BATCH_MESSAGES, _BATCH_BYTES = 64, 2_000_000


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@user_option
@json_option
@with_settings
def classify(settings: Settings, paths: tuple[str, ...], user: str | None, as_json: bool) -> None:
    """Score files, folders or standard input: one line a message, exit 0 whatever the verdict."""
    reader, as_line = Reader(paths, settings.limits), _as_json if as_json else _as_text
    messages = (mail for path in paths or ("-",) for mail in reader.read(path))
    with Filter(settings).for_many_messages() as spam_filter:
        # On a terminal the lines themselves show the progress.
        shown = messages if sys.stdout.isatty() else with_progress(messages, "Scoring")
        for batch in _batches(shown):
            verdicts = spam_filter.classify_all([mail.raw for mail in batch], user)
            print("\n".join(map(as_line, batch, verdicts)))
    reader.exit_if_failed()


def _batches(messages: Iterable[Mail]) -> Iterator[list[Mail]]:
    batch, size = [], 0
    for mail in messages:
        batch.append(mail)
        size += len(mail.raw)
        if len(batch) == _BATCH_MESSAGES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _as_json(mail: Mail, verdict: Verdict) -> str:
    return json_line({"source": mail.source, **verdict_json(verdict)})


def _as_text(mail: Mail, verdict: Verdict) -> str:
    why = verdict.reason or ("" if verdict.decided_by == "tokens" else verdict.decided_by)
    reason = f" ({why})" if why else ""
    return f"{verdict.label:6} {verdict.probability:.4f} {printable(mail.source, 4096)}{reason}"
