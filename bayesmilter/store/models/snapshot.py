"""All the models at one version of the store, in a form that several workers can share.

A worker publishes it as one file, by rename. The others map that file, so the operating system
keeps a single copy, and only as much of it in memory as is in use.
"""

import json
import mmap
import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import sqlalchemy as sa

from bayesmilter.bayes.counts import IndexedRun
from bayesmilter.store.models.counts import read_all_counts, read_state
from bayesmilter.store.models.personal import changed_personal

_ALIGNMENT = 8
_TRAILER = struct.Struct("<Q")  # the length of the JSON contents, which come before it

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Snapshot:
    store_id: int
    version: int
    site: IndexedRun
    users: Mapping[str, Span]  # where in `data` each one's packed model lies
    data: memoryview
    inode: int = 0  # of its file, which is not used again while it is mapped

    def packed_model(self, user: str) -> memoryview | None:
        span = self.users.get(user)
        return self.data[span[0] : span[1]] if span else None


def write_snapshot(connection: sa.Connection, file: IO[bytes]) -> None:
    def append(data: bytes | memoryview) -> Span:
        start = file.tell()
        end = start + file.write(data)
        file.write(bytes(-end % _ALIGNMENT))
        return start, end

    now, site = read_state(connection), read_all_counts(connection).as_one_run()
    personal = changed_personal(connection, now.token_version)
    contents = {
        "store_id": now.id,
        "version": now.version,
        "site": [append(x.view(np.uint8).data) for x in (site.keys, site.pairs, site.starts)],
        "users": {user: append(packed) for user, packed in personal},
    }
    file.write(_TRAILER.pack(file.write(json.dumps(contents).encode())))


def read_snapshot(data: memoryview, inode: int = 0) -> Snapshot:
    end = len(data) - _TRAILER.size
    (length,) = _TRAILER.unpack(data[end:])
    contents: dict[str, Any] = json.loads(bytes(data[end - length : end]))
    keys, pairs, starts = (data[start:stop] for start, stop in contents["site"])
    site = IndexedRun(
        np.frombuffer(keys, np.int64),
        np.frombuffer(pairs, np.int64),
        np.frombuffer(starts, np.int32),
    )
    return Snapshot(contents["store_id"], contents["version"], site, contents["users"], data, inode)


def publish_snapshot(connection: sa.Connection, path: Path) -> Snapshot:
    """Raises OSError. One process at a time may call it for one path."""
    scratch = path.with_suffix(".new")
    try:
        with scratch.open("wb") as file:
            write_snapshot(connection, file)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
    return map_snapshot(path)


def map_snapshot(path: Path) -> Snapshot:
    """Raises OSError."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return read_snapshot(memoryview(mapped), os.fstat(file.fileno()).st_ino)
