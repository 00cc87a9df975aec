"""`tokens` and `token`."""

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING

import click

from bayesmilter.cli.options import json_option, user_option, with_filter, with_settings
from bayesmilter.cli.output import print_json, print_table
from bayesmilter.cli.reading import Reader
from bayesmilter.config.settings import Settings
from bayesmilter.text import printable
from bayesmilter.tokenizer.tokenize import read_message

if TYPE_CHECKING:  # `tokens` does without SQLAlchemy
    from bayesmilter.filter import Filter


@click.command()
@click.argument("path", default="-")
@with_settings
def tokens(settings: Settings, path: str) -> None:
    """List the tokens of one message (default: standard input). Needs no store."""
    _, found = read_message(Reader([path], settings.limits).read_one(path).raw, settings)
    for text in sorted(found.spell(found.keys)):
        print(printable(text))


@click.command()
@click.argument("words", nargs=-1, required=True, metavar="WORD...")
@user_option
@json_option
@with_filter
def token(spam_filter: "Filter", words: tuple[str, ...], user: str | None, as_json: bool) -> None:
    """Show the counts and probabilities of tokens, such as free, "free money" or subject:free."""
    found = [spam_filter.token(word, user) for word in words]
    if as_json:
        for figures in found:
            print_json(asdict(figures))
    else:
        own = ("Own spam", "Own ham") if user else ()
        columns = ("Token", "Spam", "Ham", "P(W|S)", "P(W|H)", "P(S|W)", *own)
        rows = ([f"{x:.6f}" if isinstance(x, float) else x for x in astuple(y)] for y in found)
        print_table(columns, rows, right=columns[1:])
