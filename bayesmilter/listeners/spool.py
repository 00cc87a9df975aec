"""A message on its way in: small ones in memory, large ones in an unnamed temporary file."""

import re
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from bayesmilter.config.limits import Limits
from bayesmilter.mail.splice import HeaderEdits, edited_header, header_end

PIECE_BYTES = 262_144  # the most that is handled between two turns of the event loop
_MEMORY_BYTES = 2_097_152
_WHOLE_FIELDS = re.compile(rb"(?s).*\n(?=[^ \t])")
_END_OF_FIELD = re.compile(rb"\n(?=[^ \t])")


class Spool:
    """Bytes past `limits.message_bytes` are counted and dropped. A full disk is an OSError."""

    def __init__(self, limits: Limits) -> None:
        self.size = 0
        self._limit = limits.message_bytes
        self._scanned_bytes = limits.read_bytes
        self._file = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115

    @property
    def excess(self) -> int:
        return max(0, self.size - self._limit)

    def add(self, data: bytes, *, only_to_scan: bool = False) -> None:
        wanted = not only_to_scan or self.size < self._scanned_bytes
        self.size += len(data)
        if wanted and self.size <= self._limit:
            self._file.write(data)

    def prefix(self) -> bytes:
        """Returns as much as the pipeline reads."""
        return self._read(0, min(self.size, self._scanned_bytes))

    def whole(self) -> bytes:
        return self._read(0, self.size)

    def pieces(self, start: int = 0) -> Iterator[bytes]:
        for offset in range(start, self.size, PIECE_BYTES):
            yield self._read(offset)

    def edited(self, edits: HeaderEdits, newline: bytes, start: int = 0) -> Iterator[bytes]:
        """Yields the message from `start` on, with its header edited, in pieces."""
        # A header longer than a piece is edited a run of whole fields at a time.
        while header_end(text := self._read(start)) == PIECE_BYTES:
            fields = _WHOLE_FIELDS.match(text)
            run = fields[0] if fields else text
            yield edited_header(run, edits, newline)
            start, edits = start + len(run), HeaderEdits(remove=edits.remove)
            if not fields:
                is_kept = bool(edited_header(run, edits, newline))
                for piece in self._rest_of_field(start):
                    start += len(piece)
                    yield piece if is_kept else b""
        yield edited_header(text, edits, newline) + memoryview(text)[header_end(text) :]
        yield from self.pieces(start + len(text))

    def close(self) -> None:
        self._file.close()

    def _read(self, offset: int, size: int = PIECE_BYTES) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def _rest_of_field(self, start: int) -> Iterator[bytes]:
        for offset in range(start, self.size, PIECE_BYTES):
            text = self._read(offset - 1, PIECE_BYTES + 1)  # the line may have just ended
            if end := _END_OF_FIELD.search(text):
                yield text[1 : end.end()]
                return
            yield text[1:]
