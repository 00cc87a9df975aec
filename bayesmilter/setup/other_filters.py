"""Which of a site's other milters and content filters judge spam."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# These sign, verify, rewrite or greylist. Any other filter is taken for a spam filter: writing the
# X-Spam headers would remove its own, and its spam would reach the inbox.
_JUDGES_NO_SPAM = re.compile(
    r"dkim|dmarc|openarc|spf|srs|greylist|clamav-milter|milter-regex|milterfrom|disclaimer", re.I
)
_USUAL_PORTS = {8891: "opendkim", 8892: "opendkim", 12301: "opendkim", 8893: "opendmarc"}
_PORT = re.compile(r":(\d+)(?![\w.:])")
_SOCKET_PATH = re.compile(r"(?:unix|local):([^\s,}]+)")
_LISTENING = "0A"  # the state's number in /proc/net/tcp


def is_spam_filter(entry: str) -> bool:
    """`entry` is as Postfix has it, such as inet:localhost:8891 or unix:opendkim/opendkim.sock."""
    ports = [int(port) for port in _PORT.findall(entry)]
    programs = [*_programs_with(set(_sockets(ports, _SOCKET_PATH.findall(entry))))]
    # A program that is stopped, or is on another host, is known only by its address.
    names = programs or [entry, *(_USUAL_PORTS.get(port, "") for port in ports)]
    return not any(map(_JUDGES_NO_SPAM.search, names))


def _sockets(ports: list[int], paths: list[str]) -> Iterator[str]:
    """Yields the inodes of the sockets that listen there."""
    for fields in (*_table("tcp"), *_table("tcp6")):
        if fields[3] == _LISTENING and int(fields[1].partition(":")[2], 16) in ports:
            yield fields[9]
    for fields in _table("unix"):
        if fields[-1].endswith(tuple(paths)):  # Postfix's path starts at its queue
            yield fields[6]


def _table(name: str) -> list[list[str]]:
    with suppress(OSError):
        lines = Path("/proc/net", name).read_text(errors="replace").splitlines()
        return [line.split() for line in lines[1:]]
    return []


def _programs_with(inodes: set[str]) -> Iterator[str]:
    links = {f"socket:[{inode}]" for inode in inodes}
    for process in Path("/proc").glob("[0-9]*") if links else ():
        with suppress(OSError):  # it has ended, or is not ours to look at
            if any(str(path.readlink()) in links for path in (process / "fd").iterdir()):
                yield (process / "comm").read_text(errors="replace")
