"""The steps that answer a digest, as its links spell them and as a user's mail is read for them.

A step names a digest and a line's number, and carries no right: the login that sends it decides.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize
from urllib.parse import quote

from bayesmilter.mail.message import Message

MARK = "digest"  # stands in our header in the place of a verdict

_ID = "[0-9a-f]{16}"
_LINK = re.compile(rf"\b(?:(?:rescue|unblock)-(\d\d?)|stop)-({_ID})\b")
_MESSAGE_ID = re.compile(rf"<{MARK}\.({_ID})@")
_SWITCH = re.compile(r"(stop|start) digests?\.?")
_NUMBERS = re.compile(r"(?:rescue |unblock )?(?:#?\d\d?(?:(?:[ ,;.、]|and )++|$))++")
_LONGEST_ANSWER = 100  # characters


@dataclass(frozen=True, slots=True)
class Step:
    """With neither numbers nor a switch, it is an answer that could not be understood."""

    digest_id: str = ""  # a switch needs none
    numbers: tuple[int, ...] = ()
    switch: Literal["stop", "start", ""] = ""


def link(address: str, verb: str, digest_id: str, number: int | None = None) -> str:
    """The subject is one word, as mail programs differ in how they decode a link's spaces."""
    subject = f"{verb}-{number}-{digest_id}" if number else f"{verb}-{digest_id}"
    return f"mailto:{quote(address, safe='@')}?subject={subject}"


def message_id(digest_id: str, domain: str) -> str:
    return f"<{MARK}.{digest_id}@{domain}>"


def is_digest(message: Message, verdict_header: str) -> bool:
    """A sender cannot forge this: incoming mail loses its copies of our header."""
    return message.header(verdict_header.lower().encode()).startswith(f"{MARK};")


def read_step(message: Message, texts: Iterable[str]) -> Step | None:
    """Returns None if the mail is not about a digest. `texts` are its parts, as a reader sees them.

    They are read only for a reply.
    """
    subject = message.subject.strip().lower()
    if replied_to := _MESSAGE_ID.search(message.header(b"in-reply-to")):
        return _read_reply(replied_to[1], next(iter(texts), ""))
    if followed := _LINK.fullmatch(subject):
        number, digest_id = followed.groups()
        return Step(digest_id, (int(number),)) if number else Step(digest_id, switch="stop")
    if switch := _SWITCH.fullmatch(subject):
        return Step(switch="stop" if switch[1] == "stop" else "start")
    return None


def _read_reply(digest_id: str, text: str) -> Step:
    """Only what the user typed counts, as spammers wrote much of what the reply quotes."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    quoted = [place for place, line in enumerate(lines) if line.startswith(">")]
    for typed in (lines, lines[quoted[-1] + 1 :] if quoted else []):
        numbers: list[int] = []
        for line in typed:
            answer = normalize("NFKC", line[:_LONGEST_ANSWER]).lower().strip("\"'“”.! ")
            if answer in ("stop", "unsubscribe") and not numbers:
                return Step(digest_id, switch="stop")
            if not _NUMBERS.fullmatch(answer):
                break
            numbers += map(int, re.findall(r"\d+", answer))
        if numbers:
            return Step(digest_id, tuple(dict.fromkeys(numbers)))
    return Step(digest_id)
