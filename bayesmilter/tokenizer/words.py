"""Text to words, so that every spelling of the same text gives the same ones."""

import operator
import re
import string
import unicodedata

# Characters that show nothing: soft hyphen, joiners, direction marks, fillers, variation selectors.
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef]"
)
# Normalising is quadratic in a run of combining marks. A stretch keeps its last letter's marks.
_STRETCH = re.compile(r"(?s).{1,1000}[^\x00-\x7f]{0,100}")
_NOT_ASCII = re.compile(r"([^\x00-\x7f][^\x00-\x7f]*+)")  # so written, it is found sooner
_BETWEEN_RUNS = "\0"
_MOST_FOLDED = 20_000
# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces to split at, or too few.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U0003ffff]+"
)
_BLANK_BRAILLE = "\u2800"
_BLANKS = re.compile(f"[\\s\0-\x1f\x7f-\x9f{_BLANK_BRAILLE}]++")
_REVERSED = re.compile("\u202e([^\u202c\n]*+)")  # from a right-to-left override to its end
_DECORATION = re.compile("[\u0300-\u036f]++")  # accents and strokes that belong to no letter
# The tatweel that stretches an Arabic word, and the vowel signs of Hebrew and Arabic.
_OPTIONAL_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]++")
# The blocks of all the look-alikes, of decorations and of Braille.
_MAY_BE_DISGUISED = re.compile(
    "[\u0250-\u058f\u13a0-\u167f\u1d00-\u1fff\u2800\u2c60-\u2cff\ua4d0-\uabbf\U0001f150-\U0001f189]"
)
_WORD_BYTES = re.compile(rb"[A-Za-z0-9$%'\x80-\xff-]")
_KEEP_CASE = bytes(c if _WORD_BYTES.match(bytes([c])) else 32 for c in range(256))
_LOWER_CASE = _KEEP_CASE.lower()
_PUNCTUATION = bytes(c if chr(c) in string.punctuation else 32 for c in range(256))
_CAPITALS = bytes(c if chr(c) in string.ascii_uppercase else 32 for c in range(256))


def plain(text: str) -> bytes:
    """UTF-8 with disguises undone, and everything beyond ASCII already folded and split."""
    if text.isascii():
        return text.encode()
    pieces = _NOT_ASCII.split(_normalised(text))
    return _with_folded(pieces, _BETWEEN_RUNS.join(pieces[1::2]))


def as_read(text: str) -> bytes:
    """Does what `plain` does, and undoes look-alikes, stray accents and reversed text."""
    text = text.replace("\xa0", " ")
    if text.isascii():
        return text.encode()
    if "\u202e" in text:
        text = _REVERSED.sub(lambda run: run[1][::-1], text)
    # Most text is nearly all ASCII, and the rest can be dealt with apart from it.
    pieces = _NOT_ASCII.split(text)
    runs = _respelled(_BETWEEN_RUNS.join(pieces[1::2]))
    if not _MAY_BE_DISGUISED.search(runs):
        return _with_folded(pieces, runs)
    from bayesmilter.tokenizer.lookalikes import unmasked  # most mail needs none of its tables

    return plain(unmasked(_DECORATION.sub("", _respelled(text)).replace(_BLANK_BRAILLE, " ")))


def without_blanks(text: str) -> str:
    """Puts one space for each run of characters that show nothing."""
    return _BLANKS.sub(" ", text if text.isascii() else _INVISIBLE.sub("", text))


def words_of(plain_text: bytes) -> list[bytes]:
    return plain_text.translate(_LOWER_CASE).split()


def shouted_words(plain_text: bytes) -> list[bytes]:
    """Returns each run of three or more capitals, once."""
    return [run for run in dict.fromkeys(plain_text.translate(_CAPITALS).split()) if len(run) > 2]


def punctuation(plain_text: bytes) -> set[bytes]:
    """Returns the start of each run of it, such as !!! or ==>."""
    return {run[:3] for run in set(plain_text.translate(_PUNCTUATION).split())}


def _normalised(text: str) -> str:
    stretches = _STRETCH.findall(_INVISIBLE.sub("", text))
    return "".join([unicodedata.normalize("NFKC", stretch) for stretch in stretches])


def _respelled(text: str) -> str:
    """Turkish has two letters i, which capitals do not tell apart, so both become one."""
    return _OPTIONAL_MARKS.sub("", _normalised(text)).replace("İ", "I").replace("ı", "i")


def _with_folded(pieces: list[str], runs: str) -> bytes:
    """`pieces` are ASCII and other text in turns; `runs` is that other text, joined."""
    if len(pieces) > 1:
        folded = _UNSPACED.sub(_character_pairs, runs.translate(_FOLDED))
        pieces[1::2] = folded.split(_BETWEEN_RUNS)
    return "".join(pieces).encode()


def _character_pairs(run: re.Match[str]) -> str:
    text = run[0]
    return f" {' '.join(map(operator.add, text, text[1:])) or text} "


class _Folded(dict[int, str]):
    """A table for str.translate, which is filled as characters are met."""

    def __missing__(self, code: int) -> str:
        if len(self) > _MOST_FOLDED:
            self.clear()
        folded = self[code] = _folded(chr(code))
        return folded


_FOLDED = _Folded()


def _folded(character: str) -> str:
    if character.isascii():
        return character
    category = unicodedata.category(character)
    if category[0] in "LMN" or category == "Sc":
        return character.casefold()
    if category == "So" and character != "\ufffd":  # an emoji or a star is a word by itself
        return f" {character} "
    return "'" if character == "\u2019" else " "
