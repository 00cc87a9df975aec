"""Text that a stranger wrote, made safe to print, log or store."""

import re
import unicodedata

# Earlier releases stored direction marks, and every space but the plain one, as escapes.
_ESCAPED_SPACE = re.compile(r"\\xa0|\\u(?:1680|200[0-9a]|202f|205f|3000)")
_ESCAPED_MARK = re.compile(r"\\u(?:061c|200[ef]|202[abc]|206[6-9])")

# Hebrew and Arabic mail is full of these. The two overrides, which reverse letters, are not here.
_DIRECTION_MARK = re.compile(r"[\u061c\u200e\u200f\u202a-\u202c\u2066-\u2069]")

# Persian, the Indic scripts and emoji are written with these. In ASCII text they are a disguise.
_JOINER = re.compile(r"(?<=[^\x00-\x7f])[\u200c\u200d](?=[^\x00-\x7f])")


def printable(text: str, limit: int = 500) -> str:
    """Returns one line, with controls, NULs and lone surrogates as visible escapes.

    Every kind of space becomes a plain one, and direction marks are dropped.
    """
    text = text[:limit]
    if text.isprintable():
        return text
    text = _JOINER.sub("", _DIRECTION_MARK.sub("", text))
    return "".join(c if c.isprintable() else _shown(c) for c in text)


def searchable(text: str) -> str:
    """Returns one spelling for every letter case, width and kind of space, in any script."""
    text = text[:1000]
    if not text.isascii():
        visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
        text = unicodedata.normalize("NFKC", visible)
    return printable(" ".join(text.casefold().split()), 1000)


def without_old_escapes(stored: str) -> str:
    return _ESCAPED_MARK.sub("", _ESCAPED_SPACE.sub(" ", stored))


def _shown(character: str) -> str:
    return " " if unicodedata.category(character) == "Zs" else ascii(character)[1:-1]
