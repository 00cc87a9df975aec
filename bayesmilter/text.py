"""Text that a stranger wrote, made safe to print, log or store."""

import re
import unicodedata

# Release 1.0.0 stored every space but the plain one as an escape.
ESCAPED_SPACE = r"\\xa0|\\u(?:1680|200[0-9a]|202f|205f|3000)"

# Persian, the Indic scripts and emoji are written with these. In ASCII text they are a disguise.
_JOINER = re.compile(r"(?<=[^\x00-\x7f])[\u200c\u200d](?=[^\x00-\x7f])")


def printable(text: str, limit: int = 500) -> str:
    """One line, with controls, direction overrides, NULs and lone surrogates as visible escapes.

    Every kind of space becomes a plain one.
    """
    text = text[:limit]
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else _shown(c) for c in _JOINER.sub("", text))


def searchable(text: str) -> str:
    """One spelling for every letter case, width and kind of space, in any script."""
    text = text[:1000]
    if not text.isascii():
        visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
        text = unicodedata.normalize("NFKC", visible)
    return printable(" ".join(text.casefold().split()), 1000)


def with_plain_spaces(stored: str) -> str:
    return re.sub(ESCAPED_SPACE, " ", stored)


def _shown(character: str) -> str:
    return " " if unicodedata.category(character) == "Zs" else ascii(character)[1:-1]
