"""A token as someone types it to look it up."""

from bayesmilter.errors import InputError
from bayesmilter.text import printable
from bayesmilter.tokenizer.tokenize import VERSION
from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family, Keys, Tokens
from bayesmilter.tokenizer.words import as_read, plain, words_of

_FAMILIES = {
    b"subject": Family.SUBJECT,
    b"caps": Family.SHOUTED,
    **dict.fromkeys((b"sign", b"boundary"), Family.SIGN),
    b"marks": Family.MARKS,
    **dict.fromkeys((b"first", b"last"), Family.EDGE),
    **dict.fromkeys((b"url", b"path"), Family.LINK),
    **dict.fromkeys((b"type", b"tag", b"html", b"file", b"size"), Family.STRUCTURE),
}


def typed_token(typed: str, version: int = VERSION) -> tuple[str, Keys]:
    """Returns the token as `tokens` spells it, and its one key."""
    fold = plain if version == 1 else as_read
    text = fold(typed.strip().encode(errors="replace").decode())
    prefix, colon, value = text.partition(b":")
    if colon and value:
        family = _FAMILIES.get(prefix.lower(), Family.HEADER)
        value = value.strip().upper() if prefix.lower() == b"caps" else value.strip().lower()
        tokens = Tokens.of([], {family: [prefix.lower() + colon + value]}, pairs=False)
        keys = tokens.keys
    elif 1 <= len(words := words_of(text)) <= 2:
        tokens = Tokens.of(words, {}, pairs=True)
        family = Family.PAIR if len(words) == 2 else Family.WORD
        keys = tokens.keys[tokens.keys & FAMILY_MASK == family]
    else:
        raise InputError(
            f"{printable(typed, 60)!r} is not a token: give a word, two words, or prefix:value"
        )
    return tokens.spell(keys)[0], keys
