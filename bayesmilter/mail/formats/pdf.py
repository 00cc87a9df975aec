"""The links in a PDF. Its text is not read.

To follow a document's structure takes a tenth of a second for a few pages. So its links are sought
in its bytes, and the structure is followed only where they cannot be read there.
"""

import io
import logging
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from bayesmilter.mail.formats.allowance import Allowance

_MOST_PAGES, _MOST_LINKS, _LONGEST_LINK = 10, 20, 2000
_MOST_INFLATED_BYTES = 2 << 20
_MOST_STREAMS = 200
# A name may spell any of its letters as an escape.
_URI = re.compile(rb"/(?:U|#55)(?:R|#52)(?:I|#49)\s*+(?=[^/>\s])")
_OBJECT_STREAM = re.compile(rb"/ObjStm(?:[^s/]++|/(?!ObjStm)|s(?!tream)){0,100}+stream\r?\n")
_ENCRYPTED_OR_DISGUISED = re.compile(rb"/(?:Encrypt|Type\s*+/[ObjStm]{0,5}+#)")


def pdf_links(data: bytes, allowance: Allowance) -> list[str]:
    objects = None if _ENCRYPTED_OR_DISGUISED.search(data) else _with_object_streams(data)
    starts = [found.end() for found in islice(_URI.finditer(objects or b""), _MOST_LINKS)]
    if objects is not None and not starts:
        return []
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # or it quotes each damaged file
    if objects is not None and all(objects[start] in b"(<" for start in starts):
        targets = _strings([objects[start : start + _LONGEST_LINK] for start in starts])
    else:
        targets = _targets_by_structure(data)
    links: list[str] = []
    with pypdf.apply_configuration(
        zlib_maximum_output_length=_MOST_INFLATED_BYTES,
        lzw_maximum_output_length=_MOST_INFLATED_BYTES,
        run_length_maximum_output_length=_MOST_INFLATED_BYTES,
        jbig2dec_binary=None,
    ):
        # A list keeps what it was extended by before a fault.
        allowance.run(lambda: links.extend(islice(filter(None, map(_text, targets)), _MOST_LINKS)))
    return links


def _with_object_streams(data: bytes) -> bytes | None:
    """Returns the file and then its compressed objects.

    It is None if those are not plainly deflated.
    """
    pieces, room = [data], _MOST_INFLATED_BYTES
    for found in islice(_OBJECT_STREAM.finditer(data), _MOST_STREAMS):
        stream = memoryview(data)[found.end() : data.find(b"endstream", found.end())]
        try:
            pieces.append(zlib.decompressobj().decompress(stream, room))
        except zlib.error:
            return None
        if (room := room - len(pieces[-1]) - len(stream)) <= 0:
            break
    return b"\n".join(pieces)


def _strings(starts: list[bytes]) -> Iterator[object]:
    """Returns the string that each starts with. One that is too long is ended there."""
    from pypdf.generic import read_object

    return (read_object(io.BytesIO(start + b")>"), None) for start in starts)


def _targets_by_structure(data: bytes) -> Iterator[object]:
    """Finds the targets of its annotations, and of the action that it takes when opened."""
    from pypdf import PdfReader

    document = PdfReader(io.BytesIO(data))
    yield _entry(_entry(document.root_object, "/OpenAction"), "/URI")
    for page in islice(document.pages, _MOST_PAGES):
        for annotation in _entry(page, "/Annots") or ():
            yield _entry(_entry(annotation.get_object(), "/A"), "/URI")


def _entry(dictionary: Any, name: str) -> Any:
    """Only indexing follows a reference to another object."""
    return dictionary[name] if isinstance(dictionary, dict) and name in dictionary else None


def _text(target: object) -> str:
    data = target.encode(errors="replace") if isinstance(target, str) else target
    return data.decode(errors="replace") if isinstance(data, bytes) else ""
