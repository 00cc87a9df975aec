"""Small files in the formats that wrap mail, written from their specifications."""

import base64
import struct
import zlib

from asn1crypto import cms

_SECTOR, _FREE, _END = 4096, 0xFFFFFFFF, 0xFFFFFFFE


def file_part(media_type, name, content):
    fields = b"Content-Type: %b; name=%b\nContent-Transfer-Encoding: base64\n\n"
    return fields % (media_type, name) + base64.encodebytes(content)


def pdf(action, is_compressed=False, filler=b""):
    """One page with one link, whose `action` may lie in an object stream after `filler`."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/Annots[<</Subtype/Link/A 4 0 R>>]>>",
        action,
    ]
    if is_compressed:
        packed = zlib.compress(b"4 %d " % len(filler) + filler + action)
        head = b"<</Type/ObjStm/N 1/First %d/Filter/FlateDecode/Length %d>>"
        head %= len(b"4 %d " % len(filler)), len(packed)
        objects[3:] = [b"", head + b"stream\n" + packed + b"\nendstream"]
    data, rows = b"%PDF-1.5\n", [struct.pack(">BIB", 0, 0, 0)]
    for number, content in enumerate(objects, 1):
        rows.append(struct.pack(">BIB", *((1, len(data), 0) if content else (2, 5, 0))))
        data += b"%d 0 obj\n%b\nendobj\n" % (number, content) if content else b""
    table = b"9 0 obj\n<</Type/XRef/W[1 4 1]/Size %d/Root 1 0 R/Length %d>>stream\n"
    table = table % (len(rows), 6 * len(rows)) + b"".join(rows) + b"\nendstream\nendobj\n"
    return data + table + b"startxref\n%d\n%%%%EOF\n" % len(data)


def signed(entity):
    content = {"content_type": "data", "content": entity}
    data = {"version": 1, "digest_algorithms": [], "encap_content_info": content}
    return cms.ContentInfo(
        {"content_type": "signed_data", "content": data | {"signer_infos": []}}
    ).dump()


def signed_in_chunks(chunks):
    """As a program writes it that does not know the length beforehand."""
    signed_data, data = (bytes.fromhex("06092a864886f70d0107" + x) for x in ("02", "01"))
    content = b"".join(b"\x04%c%b" % (len(chunk), chunk) for chunk in chunks)
    start = b"\x30\x80%b\xa0\x80\x30\x80\x02\x01\x01\x31\x00\x30\x80%b\xa0\x80\x24\x80"
    return start % (signed_data, data) + content + bytes(6) + b"\x31\x00" + bytes(6)


def tnef(properties, files=()):
    """`properties` are binary values by number, and `files` are names with their contents."""

    def attribute(level, number, value):
        checksum = struct.pack("<H", sum(value) % 65536)
        return struct.pack("<BHHI", level, number, 6, len(value)) + value + checksum

    named = struct.pack("<HH16sII4sI", 3, 0x8001, b"", 1, 4, "a\0".encode("utf-16-le"), 7)
    listed = b"".join(
        struct.pack("<HHII", 0x0102, number, 1, len(value)) + value + bytes(-len(value) % 4)
        for number, value in properties.items()
    )
    data = b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x9007, struct.pack("<Q", 1251))
    data += attribute(1, 0x9003, struct.pack("<I", len(properties) + 1) + named + listed)
    return data + b"".join(
        attribute(2, 0x9002, bytes(14)) + attribute(2, 0x8010, name) + attribute(2, 0x800F, content)
        for name, content in files
    )


def msg(texts):
    """`texts` are by property number. Each stream takes one sector, so none is a "mini stream"."""

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        links = _FREE, right, child
        return struct.pack("<64sHBB3I36xIQ", name, len(name), kind, 1, *links, start, size)

    count = len(texts)
    directory = entry("Root Entry", 5, _FREE, 1, _END, 0) + b"".join(
        entry(f"__substg1.0_{x:04X}001F", 2, n + 1 if n < count else _FREE, _FREE, n + 1, _SECTOR)
        for n, x in enumerate(texts, 1)
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 0x3E, 4, 0xFFFE, 12, 6, 1, 1, 1, 0, _SECTOR, _END, 0, _END, 0, 0
    )
    table = struct.pack(f"<{count + 2}I", 0xFFFFFFFD, *[_END] * (count + 1))
    sectors = [header.ljust(512, b"\xff"), table.ljust(_SECTOR, b"\xff"), directory]
    sectors += [text.encode("utf-16-le") for text in texts.values()]
    return b"".join(sector.ljust(_SECTOR, b"\0") for sector in sectors)
