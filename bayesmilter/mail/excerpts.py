"""Cutting text that is too long to read whole, so that filler does not push out what is seen."""

import re

# Tags, comments and blanks with no word among them; or else text up to the next of those.
_PIECE = re.compile(rb"(?P<filler>(?:<[^<>]*+>|\s++|&nbsp;|\xc2\xa0)++)|<?[^<\s]*+")
_LONGEST_FILLER = 4096
_NEAR = 1000


def shares(sizes: list[int], budget: int) -> list[int]:
    """Returns the most that each may take: an equal share of what the smaller ones leave."""
    allowed = [budget] * len(sizes)
    if sum(sizes) > budget:
        for rank, place in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
            allowed[place] = budget // (len(sizes) - rank)
            budget -= min(sizes[place], allowed[place])
    return allowed


def excerpt(text: bytes, most_bytes: int) -> bytes:
    """Returns the start, with long runs of filler shortened, and then the end.

    A comment or a hidden element that is open where the start is cut closes within the end.
    """
    if len(text) <= most_bytes:
        return text
    kept, room, position = [], most_bytes // 2, 0
    for found in _PIECE.finditer(text):
        start, position = found.span()
        if position - start > _LONGEST_FILLER:
            half = _LONGEST_FILLER // 2
            piece = _joined(text[start : start + half], text[position - half : position])
        else:
            piece = found[0]
        kept.append(piece)
        room -= len(piece)
        if room <= 0:
            break
    end = text[max(position, len(text) - most_bytes // 2) :]
    start_of_text = b"".join(kept)
    is_whole = position + len(end) == len(text)
    return start_of_text + end if is_whole else _joined(start_of_text, end)


def _joined(start: bytes, end: bytes) -> bytes:
    """Between two tags if there are any near, lest half a quoted value swallow what follows.

    Failing that, between two entities or two words.
    """
    if start.endswith(b">") and (after := end.find(b"<", 0, _NEAR)) >= 0:
        return start + end[after:]
    for mark in (b"<", b"&", b" "):
        before, after = start.rfind(mark, -_NEAR), end.find(mark, 0, _NEAR)
        if before >= 0 and after >= 0 and start.find(b">", before) < 0:
            return start[:before] + end[after:]
    return start + end
