"""Compressed files: archives of an mbox, and the messages of a Maildir that Dovecot compresses.

Each is read as a stream. Damage raises OSError or EOFError.
"""

import io
import sys
from collections.abc import Callable, Iterator
from typing import Any

_DOVECOT_LZ4 = b"Dovecot-LZ4\x0d\x2a\x9b\xc5"
_CHUNK_BYTES = 65_536
_LARGEST_LZ4_CHUNK = 2 << 20  # Dovecot writes 64 kB, and refuses more than 1 MB


def decompressed(file: "io.BufferedReader[Any]") -> io.BufferedIOBase:
    """`file` itself, if it is not compressed."""
    start = file.peek(len(_DOVECOT_LZ4))
    for magic, chunks in _FORMATS.items():
        if start.startswith(magic):
            return io.BufferedReader(_Stream(chunks(file)))
    return file


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._rest or next(self._chunks, b"")
        taken, self._rest = chunk[: len(buffer)], chunk[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)


def _chunks(stream: io.BufferedIOBase, damage: type[Exception]) -> Iterator[bytes]:
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            yield chunk
    except damage as error:
        raise OSError(str(error)) from None


def _gzip(file: io.BufferedReader) -> Iterator[bytes]:
    import gzip
    import zlib

    return _chunks(gzip.GzipFile(fileobj=file), zlib.error)


def _bzip2(file: io.BufferedReader) -> Iterator[bytes]:
    import bz2

    return _chunks(bz2.BZ2File(file), OSError)


def _xz(file: io.BufferedReader) -> Iterator[bytes]:
    import lzma

    return _chunks(lzma.LZMAFile(file), lzma.LZMAError)


def _zstd(file: io.BufferedReader) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return _chunks(zstd.ZstdFile(file), zstd.ZstdError)


def _lz4(file: io.BufferedReader) -> Iterator[bytes]:
    from lz4 import frame

    return _chunks(frame.LZ4FrameFile(file), RuntimeError)


def _dovecot_lz4(file: io.BufferedReader) -> Iterator[bytes]:
    """It holds the magic, the largest chunk's size, then LZ4 blocks, each after its size."""
    from lz4 import block

    file.read(len(_DOVECOT_LZ4))
    largest = int.from_bytes(file.read(4))
    while prefix := file.read(4):
        size = int.from_bytes(prefix)
        if max(size, largest) > _LARGEST_LZ4_CHUNK:
            raise OSError("an lz4 chunk is too large")
        try:
            yield block.decompress(file.read(size), uncompressed_size=largest)
        except (block.LZ4BlockError, ValueError):
            raise OSError("an lz4 chunk cannot be unpacked") from None


_FORMATS: dict[bytes | tuple[bytes, ...], Callable[[io.BufferedReader], Iterator[bytes]]] = {
    b"\x1f\x8b": _gzip,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): _bzip2,
    b"\xfd7zXZ\0": _xz,
    b"\x28\xb5\x2f\xfd": _zstd,
    b"\x04\x22\x4d\x18": _lz4,
    _DOVECOT_LZ4: _dovecot_lz4,
}
