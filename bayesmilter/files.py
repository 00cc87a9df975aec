"""Writing a file so that a failure leaves the earlier one as it was, and reading it back."""

import gzip
import io
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bayesmilter.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def replaced_when_done(path: Path) -> Iterator[IO[bytes]]:
    """Only the owner may read the new file."""
    if path.exists() and not path.is_file():  # a pipe or a device is written, never replaced
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    try:
        descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(scratch, path)
    finally:
        Path(scratch).unlink(missing_ok=True)


def write_lines(path: Path, lines: Iterable[bytes]) -> None:
    """Writes all or nothing, and compresses it if the name ends in .gz."""
    with replaced_when_done(path) as file:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as compressed:
                compressed.writelines(lines)
        else:
            file.writelines(lines)


def read_lines(file: io.BufferedReader) -> Iterator[bytes]:
    """Reads a plain or a gzipped stream, whatever its name. Raises InputError."""
    if not file.peek(2).startswith(_GZIP_MAGIC):
        yield from file
        return
    try:
        yield from gzip.GzipFile(fileobj=file)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the compressed file is damaged or cut short") from None
