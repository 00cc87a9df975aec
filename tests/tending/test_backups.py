import gzip
from datetime import date

import pytest

from bayesmilter.errors import InputError
from bayesmilter.tending.backups import StoreShrank, back_up


def count(lines):
    lines = list(lines)
    if lines[-1:] != [b"end\n"]:
        raise InputError("the export is cut short")
    return len(lines) - 1


def night(folder, day, lessons=10, end=b"end\n"):
    return back_up(folder, date(2026, 3, day), [b"lesson\n"] * lessons + [end], count)


def names(folder):
    return [
        path.name.removeprefix("store-2026-03-").split(".")[0] for path in sorted(folder.iterdir())
    ]


def test_seven_days_are_kept_however_often_it_runs(tmp_path):
    (tmp_path / "own.gz").touch()
    for day in [*range(1, 10), *[9] * 8]:
        night(tmp_path, day)
    assert names(tmp_path) == ["own", "03", "04", "05", "06", "07", "08", "09"]
    assert night(tmp_path, 9).stat().st_mode & 0o777 == 0o600


def test_a_failure_costs_no_backup(tmp_path):
    def failing():
        yield b"lesson\n"
        raise OSError("No space left on device")

    good = night(tmp_path, 1)
    (tmp_path / "..unchecked.jsonl.gz.killed").touch()
    with pytest.raises(OSError, match="No space"):
        back_up(tmp_path, date(2026, 3, 1), failing(), count)
    with pytest.raises(InputError):
        night(tmp_path, 1, end=b"damaged")
    assert names(tmp_path) == ["01"]
    assert count(gzip.decompress(good.read_bytes()).splitlines(keepends=True)) == 10


def test_an_emptied_store_does_not_push_out_its_last_good_backup(tmp_path):
    night(tmp_path, 1)
    night(tmp_path, 2).write_bytes(b"damaged since")
    with pytest.raises(StoreShrank, match="01-10-lessons"):
        night(tmp_path, 3, lessons=0)
    for day in range(4, 12):
        night(tmp_path, day, lessons=2)
    assert names(tmp_path) == ["01-10-lessons", "05", "06", "07", "08", "09", "10", "11"]


def test_a_clock_that_was_ahead_does_not_cost_the_new_backup(tmp_path):
    for day in range(20, 28):
        night(tmp_path, day)
    assert night(tmp_path, 1).exists()
