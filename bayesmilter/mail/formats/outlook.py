"""Outlook's own formats as MIME: winmail.dat (MS-OXTNEF) and .msg (MS-OXMSG).

Both hold the same properties. The one library for TNEF is under the LGPL, so that reader is ours.
"""

import base64
import io
import mimetypes
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from bayesmilter.mail.charsets import decode_text
from bayesmilter.mail.formats.allowance import Allowance

TNEF_MAGIC, OLE_MAGIC = b"\x78\x9f\x3e\x22", b"\xd0\xcf\x11\xe0"

# Properties, by their numbers in MS-OXPROPS, and the types of their values.
_SUBJECT, _HEADERS, _SENDER_NAME, _SENDER, _SMTP_SENDER = 0x0037, 0x007D, 0x0C1A, 0x0C1F, 0x5D01
_PLAIN, _RTF, _HTML, _MESSAGE_ID, _CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x1035, 0x3FDE
_FILE_DATA, _SHORT_FILE_NAME, _FILE_NAME = 0x3701, 0x3704, 0x3707
_OBJECT, _TEXT, _UNICODE, _BINARY, _SEVERAL = 0x000D, 0x001E, 0x001F, 0x0102, 0x1000
_SIZES = {**dict.fromkeys((0x05, 0x06, 0x07, 0x14, 0x40), 8), 0x48: 16}  # the others take 4 bytes
_FIRST_NAMED = 0x8000
# TNEF's attributes.
_PROPERTIES, _FILE_PROPERTIES, _OEM_CODE_PAGE, _NEXT_FILE = 0x9003, 0x9005, 0x9007, 0x9002
_AS_PROPERTIES = {0x800C: _PLAIN, 0x800F: _FILE_DATA, 0x8010: _SHORT_FILE_NAME}
_OF_A_FILE = 2

_STREAM = re.compile(r"__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})")
_MIME_FIELD = re.compile(r"(?im)^(?:content-[\w-]++|mime-version)[ \t]*+:.*+(?:\n[ \t].*+)*+\n?")
_FIELD = re.compile(r"(?m)^[!-9;-~]++:.*+(?:\n[ \t].*+)*+")
_RTF_LINK = re.compile(r'(?i)(?:HYPERLINK\s++|href=)"([^"\s]{1,2000}+)"')
_RTF_SEARCHED = re.compile(r"(?i)\\(field|bin)")
_CHARSETS = {65001: "utf-8", 20866: "koi8-r", 50220: "iso-2022-jp", 51949: "euc-kr"}
_ISO_8859 = 28590  # plus the number of its part
_MOST_FILES = 20
_MOST_RTF_BYTES = 150_000
_MOST_COMPRESSED_RTF_BYTES = 24_000  # which hold about 100 kB

_Properties = dict[int, str | bytes]


@dataclass(slots=True)
class _Item:
    properties: _Properties = field(default_factory=dict)
    files: list[_Properties] = field(default_factory=list)
    code_page: int = 1252

    def text(self, number: int, of: _Properties | None = None) -> str:
        value = (self.properties if of is None else of).get(number, "")
        if isinstance(value, bytes):
            value = decode_text(value, _charset(self.code_page))
        return value.rstrip("\0")


def tnef_content(data: bytes, allowance: Allowance) -> bytes:
    """Returns a MIME entity of its text and files, or nothing if it has neither."""
    item = _Item()
    allowance.run(lambda: _read_tnef(data, item))
    return _entity(item, allowance)


def msg_as_mail(data: bytes, allowance: Allowance) -> bytes:
    """Returns the message with the header that it arrived with.

    It is empty for any other OLE file.
    """
    import olefile

    item = _Item()
    allowance.run(lambda: _read_msg(olefile.OleFileIO(io.BytesIO(data)), item))
    if not item.properties:
        return b""
    return _header(item).encode(errors="replace") + (_entity(item, allowance) or b"\n")


def _read_tnef(data: bytes, item: _Item) -> None:
    at = len(TNEF_MAGIC) + 2
    while at < len(data):
        level, attribute, _, size = struct.unpack_from("<BHHI", data, at)
        value, at = data[at + 9 : at + 9 + size], at + 9 + size + 2  # a checksum ends it
        if attribute == _NEXT_FILE:
            item.files.append({})
        properties = item.files[-1] if level == _OF_A_FILE and item.files else item.properties
        if attribute in (_PROPERTIES, _FILE_PROPERTIES):
            for number, kind, content in _tnef_properties(value):
                if number == _CODE_PAGE:
                    item.code_page = int.from_bytes(content[:4], "little")
                properties[number] = _value(kind, content)
        elif attribute == _OEM_CODE_PAGE:
            item.code_page = int.from_bytes(value[:4], "little")
        elif attribute in _AS_PROPERTIES:
            properties[_AS_PROPERTIES[attribute]] = value


def _tnef_properties(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Returns the number, type and value of each (MS-OXTNEF 2.1.3.4).

    Raises if the data ends early.
    """
    stream = io.BytesIO(data)

    def integer() -> int:
        return int(struct.unpack("<I", stream.read(4))[0])

    def padded(size: int) -> bytes:
        return stream.read(size + -size % 4)[:size]

    for _ in range(integer()):
        number, kind = divmod(integer(), 0x10000)
        if number >= _FIRST_NAMED:  # a GUID, and then a name or a number
            stream.read(16)
            padded(integer() if integer() else 4)
        has_sizes = kind & ~_SEVERAL in (_OBJECT, _TEXT, _UNICODE, _BINARY)
        for _ in range(integer() if has_sizes or kind & _SEVERAL else 1):
            yield number, kind, padded(integer() if has_sizes else _SIZES.get(kind & ~_SEVERAL, 4))


def _read_msg(storage: Any, item: _Item) -> None:
    files: dict[str, _Properties] = {}
    for *folders, name in sorted(storage.listdir(), key=len):  # the message's own come first
        if not folders and name == "__properties_version1.0":
            numbers = storage.openstream(name).read()
            for _, number, value in struct.iter_unpack("<HH4xI4x", numbers[32:]):
                item.code_page = value if number == _CODE_PAGE else item.code_page
        elif (found := _STREAM.fullmatch(name)) and len(folders) <= 1:
            if folders and not folders[0].startswith("__attach"):
                continue
            if folders and folders[0] not in files:
                item.files.append(files.setdefault(folders[0], {}))
            properties = files[folders[0]] if folders else item.properties
            content = storage.openstream([*folders, name]).read()
            properties[int(found[1], 16)] = _value(int(found[2], 16), content)


def _value(kind: int, content: bytes) -> str | bytes:
    return content.decode("utf-16-le", "replace") if kind == _UNICODE else content


def _charset(code_page: int) -> str:
    if 0 < code_page - _ISO_8859 <= 16:
        return f"iso-8859-{code_page - _ISO_8859}"
    return _CHARSETS.get(code_page, f"cp{code_page}")


def _header(item: _Item) -> str:
    """Mail from within one Exchange server has no header of its own."""
    received = _MIME_FIELD.sub("", item.text(_HEADERS).replace("\r\n", "\n"))
    if fields := _FIELD.findall(received):
        return "\n".join(fields) + "\n"
    name, address = item.text(_SENDER_NAME), item.text(_SMTP_SENDER) or item.text(_SENDER)
    made = {
        "From": '"{}" <{}>'.format(name.replace('"', ""), address) if address else "",
        "Message-ID": item.text(_MESSAGE_ID),
        "Subject": item.text(_SUBJECT) or " ",
    }
    return "".join(f"{key}: {' '.join(value.split())}\n" for key, value in made.items() if value)


def _entity(item: _Item, allowance: Allowance) -> bytes:
    parts = []
    if page := item.text(_HTML):
        parts.append(_part("text/html; charset=utf-8", page.encode()))
    elif text := item.text(_PLAIN) or _rtf_text(item.properties.get(_RTF), allowance):
        parts.append(_part("text/plain; charset=utf-8", text.encode(errors="replace")))
    for file in item.files[:_MOST_FILES]:
        if isinstance(data := file.get(_FILE_DATA), bytes):
            name = (item.text(_FILE_NAME, file) or item.text(_SHORT_FILE_NAME, file))[-200:]
            kind = mimetypes.types_map.get("." + name.rpartition(".")[2].lower())
            disposition = f"Content-Disposition: attachment; filename*=utf-8''{quote(name)}"
            parts.append(_part(f"{kind or 'application/octet-stream'}\n{disposition}", data))
    if len(parts) < 2:
        return b"".join(parts)
    body = b"".join(b"--=_part\n" + part for part in parts)
    return b'Content-Type: multipart/mixed; boundary="=_part"\n\n%b--=_part--\n' % body


def _part(content_type: str, content: bytes) -> bytes:
    fields = f"Content-Type: {content_type}\nContent-Transfer-Encoding: base64\n\n"
    return fields.encode() + base64.b64encode(content) + b"\n"


def _rtf_text(data: str | bytes | None, allowance: Allowance) -> str:
    """Returns its text, and then its links. The time is in step with the size, which is cut."""
    if not isinstance(data, bytes) or not allowance.admits_once():
        return ""
    from striprtf.striprtf import rtf_to_text

    source = _decompressed(data)[:_MOST_RTF_BYTES].decode("latin-1")
    # The library finds links and fonts by patterns that a hostile file could keep busy for hours.
    harmless = _RTF_SEARCHED.sub(r"\\\g<1>x", source.replace(r"\fonttbl", r"\*\fonts"))
    try:
        text = rtf_to_text(harmless, errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, TypeError, LookupError, OverflowError):  # a control word's number is wrong
        text = ""
    return " ".join([text, *_RTF_LINK.findall(source)])


def _decompressed(data: bytes) -> bytes:
    """Returns the start of it (MS-OXRTFCP).

    The library wants a header that fits what it is given.
    """
    from compressed_rtf import decompress

    if data[8:12] != b"LZFu":
        return data[16:]
    content = data[16 : 16 + _MOST_COMPRESSED_RTF_BYTES] + bytes(2)
    for cut in (content, content[:-1]):  # one of the two does not end within a reference
        checksum = zlib.crc32(cut, 0xFFFFFFFF) ^ 0xFFFFFFFF
        with suppress(struct.error):
            return bytes(
                decompress(struct.pack("<II4sI", len(cut) + 12, 0, b"LZFu", checksum) + cut)
            )
    return b""
