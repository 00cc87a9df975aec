"""Bytes to text, by the label that the sender declared. No guessing, and nothing raises."""

import codecs
import functools
from collections.abc import Callable

import webencodings

Decoder = Callable[[bytes, str], str]  # data and a charset label to text

_LONGEST_LABEL = 40
# Labels that mail uses and browsers refuse or do not know, with Python's codec for each.
_MAIL_CODECS = {
    **dict.fromkeys(("iso-2022-kr", "csiso2022kr"), "iso2022_kr"),
    **dict.fromkeys(("hz", "hz-gb-2312"), "hz"),
    **dict.fromkeys(("utf-7", "utf7", "unicode-1-1-utf-7", "csunicode11utf7"), "utf_7"),
    **dict.fromkeys(("cp949", "ms949", "uhc", "x-windows-949", "euckr"), "cp949"),
    **dict.fromkeys(("cp932", "windows-932", "x-ms-cp932"), "cp932"),
    **dict.fromkeys(("cp936", "ms936", "windows-936", "euc-cn", "gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("cp950", "ms950", "windows-950"), "cp950"),
    **dict.fromkeys(("cp874", "ms874"), "cp874"),
    **dict.fromkeys(("cp850", "ibm850"), "cp850"),
    **dict.fromkeys(("cp852", "ibm852"), "cp852"),
    **dict.fromkeys(("cp437", "ibm437"), "cp437"),
    **dict.fromkeys(("iso-2022-jp", "iso-2022-jp-1", "iso-2022-jp-2", "cp50220"), "iso2022_jp_ext"),
    **dict.fromkeys(("iso-2022-jp-3", "iso-2022-jp-2004"), "iso2022_jp_2004"),
    # Python has no codec for these. Their ASCII, such as links, can still be read.
    **dict.fromkeys(("iso-2022-cn", "iso-2022-cn-ext", "replacement"), "ascii"),
}


def decode_text(data: bytes, charset: str) -> str:
    """As a mail program would. No label, or an unknown one, means UTF-8."""
    encoding = _mail_encoding(charset.strip()[:_LONGEST_LABEL])
    text: str = webencodings.decode(data, encoding, errors="replace")[0]
    # UTF-7 alone can spell half of a surrogate pair, which no other code could encode.
    return text.encode(errors="replace").decode() if encoding.name == "utf_7" else text


@functools.lru_cache(maxsize=256)
def _mail_encoding(label: str) -> webencodings.Encoding:
    if codec := _MAIL_CODECS.get(label.lower()):
        return webencodings.Encoding(codec, codecs.lookup(codec))
    return webencodings.lookup(label) or webencodings.UTF8
