"""Prints bayesmilter(1), made from the commands' own help."""

import inspect
from collections.abc import Iterator

import click

from bayesmilter import __version__
from bayesmilter.cli.main import bayesmilter

_ENDING = r""".SH EXIT STATUS
0 when done, whatever the verdict; 1 on failure; 2 for wrong arguments;
75 when \fBfilter\fR should be tried again.
.SH ENVIRONMENT
.TP
.B BAYESMILTER_CONFIG
The settings file. Other variables that begin with BAYESMILTER_ override single settings.
.SH FILES
.TP
.I /etc/bayesmilter/bayesmilter.yaml
The settings. \fBbayesmilter config show \-\-defaults\fR describes them all.
.TP
.I /var/lib/bayesmilter/
The store.
.TP
.I /usr/share/doc/bayesmilter/
The manual."""


def man_page() -> Iterator[str]:
    top = click.Context(bayesmilter, info_name="bayesmilter")
    yield f'.TH BAYESMILTER 1 "" "bayesmilter {__version__}"'
    yield ".SH NAME\nbayesmilter \\- Bayesian spam filter for mail servers"
    yield ".SH SYNOPSIS\n.B bayesmilter\n[OPTIONS] COMMAND [ARGS]..."
    yield ".SH OPTIONS\nThese may also follow the command."
    yield from _options(top, leave_out=set())
    yield ".SH COMMANDS"
    yield from _commands(top, leave_out={"config", "database"})
    yield _ENDING


def _commands(parent: click.Context, leave_out: set[str]) -> Iterator[str]:
    group = parent.command
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command
        if command.hidden:
            continue
        context = click.Context(command, parent, info_name=name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f".SS {_roff(usage.removeprefix('bayesmilter ').strip())}"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            is_verbatim = paragraph.startswith("\b")  # click's mark for lines not to be wrapped
            text = _roff(paragraph.removeprefix("\b\n"))
            yield f".PP\n.nf\n{text}\n.fi" if is_verbatim else f".PP\n{text}"
        yield from _options(context, leave_out)
        yield from _commands(context, leave_out)


def _options(context: click.Context, leave_out: set[str]) -> Iterator[str]:
    for parameter in context.command.params:
        if parameter.name not in leave_out and (record := parameter.get_help_record(context)):
            yield f".TP\n\\fB{_roff(record[0])}\\fR\n{_roff(record[1])}"


def _roff(text: str) -> str:
    """A line that began with a dot or an apostrophe would be a request."""
    escaped = text.replace("\\", r"\e").replace("-", r"\-")
    return "\n".join(rf"\&{line}" for line in escaped.splitlines())


if __name__ == "__main__":
    print("\n".join(man_page()))
