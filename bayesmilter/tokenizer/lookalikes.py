"""Words that are spelled with look-alike letters, as their reader takes them.

Only text in which scripts meet within a word is touched, so real Russian and Greek are not.
"""

import re

from bayesmilter.tokenizer.confusables import OF_LATIN, OF_OTHER_SCRIPTS

_TO_LATIN = {
    ord(twin): letter.upper() if twin.isupper() else letter
    for table in (OF_LATIN, OF_OTHER_SCRIPTS)
    for letter, twins in table.items()
    for twin in twins
}
_TO_CYRILLIC = str.maketrans("aceopxykABCEHKMOPTXY", "асеорхукАВСЕНКМОРТХУ")

_ORNATE = "".join(OF_LATIN.values())  # Latin letters that no everyday spelling uses
_FOREIGN = "\u0370-\u058f" + "".join(OF_OTHER_SCRIPTS.values())  # Greek, Cyrillic and Armenian
_MIXED = re.compile(
    f"[{_ORNATE}{_FOREIGN}](?:(?<=[{_ORNATE}])|(?<=[A-Za-z].)|(?=[A-Za-z]))",
)
_WORD = re.compile(f"[A-Za-z\u00c0-\u024f{_ORNATE}{_FOREIGN}]++")
_LATIN_LETTER = re.compile(f"[A-Za-z{_ORNATE}]")
_FOREIGN_LETTER = re.compile(f"[{_FOREIGN}]")


def unmasked(text: str) -> str:
    if not _MIXED.search(text):
        return text
    # Letters with no Latin twin tell real Russian from English in disguise.
    real_foreign = len(_FOREIGN_LETTER.findall(text.translate(_TO_LATIN)))
    is_latin_text = 50 * real_foreign < len(text)

    def spelled(found: re.Match[str]) -> str:
        word = found[0]
        if word.isascii() or not (is_latin_text or _LATIN_LETTER.search(word)):
            return word
        latin, cyrillic = word.translate(_TO_LATIN), word.translate(_TO_CYRILLIC)
        as_latin = "" if _FOREIGN_LETTER.search(latin) else latin
        as_cyrillic = "" if _LATIN_LETTER.search(cyrillic) else cyrillic
        if not _LATIN_LETTER.search(word):
            return as_latin if as_latin and not real_foreign else word
        return (as_latin or as_cyrillic if is_latin_text else as_cyrillic or as_latin) or word

    return _WORD.sub(spelled, text)
