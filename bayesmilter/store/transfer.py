"""The export format: JSON Lines, written from one snapshot and read in small transactions.

    {"format": "bayesmilter", "version": 2, "export": ID, "state": {...}, "models": [...]}
    [TABLE, {COLUMN: VALUE, ...}]      one a row; bytes are base64
    {"rows": N}

A lesson's row also has `tokens`: its keys and weight under each token version. The counts and the
users' models are not in it: an import adds up the ledger, so they agree with it at every step.
"""

import base64
import codecs
import json
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from bayesmilter.batches import batches
from bayesmilter.bayes.counts import Totals
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import InputError
from bayesmilter.store import first_export, schema
from bayesmilter.store.change import changing
from bayesmilter.store.counting import settle
from bayesmilter.store.counts import current_state, read_state
from bayesmilter.store.database import Database, among, insert
from bayesmilter.store.imprint import pack, unpack
from bayesmilter.store.lessons import BATCH, keys_by_lesson, weights_by_lesson
from bayesmilter.store.opinions import Standing

FORMAT_VERSION = 2

Row = dict[str, Any]

_TABLES = {
    table.name: table
    for table in (
        schema.reporters,  # first, as their standing decides which lessons count
        schema.lessons,
        schema.rules,
        schema.contacts,
        schema.answers,
        schema.token_names,
        schema.journal,
        schema.journal_recipients,
        *schema.journal_tokens.values(),
        schema.moves,
        schema.tallies,
        schema.held_reports,
        schema.marks,
    )
}
_STATE = tuple(schema.state.c["last_lesson", "features", "tokenizer_version"])
_WEIGHING = tuple(
    schema.models.c["token_version", "weighed_lessons", "weighed_at", "weighed_with", "unweighed"]
)
_TOKENS = (
    *schema.weights.c["token_version", "weight", "is_fingerprinted"],
    schema.lesson_tokens[1].c.token_keys,
)
_MARK = "import"  # names the export that this store was filled from
_DAMAGE = (ValueError, TypeError, LookupError, RecursionError, AttributeError)


@dataclass(frozen=True, slots=True)
class _Header:
    version: int
    export_id: str
    state: Row
    models: list[Row]


def export_lines(database: Database) -> Iterator[bytes]:
    with database.read() as connection:
        read_state(connection)  # refuses tokens that we do not know
        yield _line(
            {
                "format": "bayesmilter",
                "version": FORMAT_VERSION,
                "export": secrets.token_hex(8),
                "state": connection.execute(sa.select(*_STATE)).one()._asdict(),
                "models": [row._asdict() for row in connection.execute(sa.select(*_WEIGHING))],
            }
        )
        count = 0
        for name, table in _TABLES.items():
            query = sa.select(table).order_by(*table.primary_key)
            size = 1 if table is schema.held_reports else BATCH
            for some in connection.execute(query.execution_options(yield_per=size)).partitions():
                rows = [row._asdict() for row in some]
                count += len(rows)
                for row in _with_tokens(connection, rows) if table is schema.lessons else rows:
                    yield _line([name, row])
        yield _line({"rows": count})


def import_lines(database: Database, lines: Iterable[bytes]) -> Totals:
    """Raises InputError for a damaged export. What came before the damage stays, consistent.

    Returns the totals of the model in use, with the number of messages taught.
    """
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header = _header(next(numbered, (1, b""))[1])
    _claim(database, header)
    for name, group in groupby(_rows(numbered, header), key=lambda pair: pair[0]):
        for rows in batches((row for _, row in group), BATCH):
            if name == "lessons":
                _add_lessons(database, rows)
                continue
            with database.write() as connection:
                connection.execute(insert(connection, _TABLES[name]).on_conflict_do_nothing(), rows)
    with changing(database) as change:  # only now do the weights give verdicts
        is_first = header.version == 1
        for row in first_export.weighing(change) if is_first else header.models:
            is_this = schema.models.c.token_version == row["token_version"]
            change.connection.execute(sa.update(schema.models).where(is_this).values(row))
    now = current_state(database)
    return Totals(now.totals.spam, now.totals.ham, now.spam_lessons, now.ham_lessons)


def _with_tokens(connection: sa.Connection, lessons: list[Row]) -> list[Row]:
    by_id: dict[int, Row] = {row["id"]: row | {"tokens": []} for row in lessons}
    for version in schema.TOKEN_VERSIONS:
        weights = weights_by_lesson(connection, version, list(by_id))
        for lesson_id, keys in keys_by_lesson(connection, version, list(weights)).items():
            values = version, *weights[lesson_id], pack(keys)
            by_id[lesson_id]["tokens"].append(
                dict(zip((c.name for c in _TOKENS), values, strict=True))
            )
    return list(by_id.values())


def _line(value: object) -> bytes:
    text = json.dumps(value, separators=(",", ":"), default=lambda b: base64.b64encode(b).decode())
    return text.encode() + b"\n"


def _header(line: bytes) -> _Header:
    try:
        header = json.loads(line.removeprefix(codecs.BOM_UTF8))
        if header["format"] != "bayesmilter":
            raise ValueError
        if header["version"] > FORMAT_VERSION:
            raise InputError("the export is from a newer bayesmilter: upgrade this one")
        if header["version"] == 1:
            header = first_export.header(header)
        state, models = _checked(header["state"], _STATE), header["models"]
        models = [_checked(row, _WEIGHING) for row in models]
        versions = [row["token_version"] for row in models]
        if not {state["tokenizer_version"], *versions}.issubset(schema.TOKEN_VERSIONS):
            raise InputError(
                "the export holds tokens that this bayesmilter cannot read: upgrade it"
            )
        if state["tokenizer_version"] not in versions or len(set(versions)) < len(versions):
            raise ValueError
        return _Header(header["version"], bytes.fromhex(header["export"]).hex(), state, models)
    except _DAMAGE:
        raise InputError("not a bayesmilter export") from None


def _rows(numbered: Iterator[tuple[int, bytes]], header: _Header) -> Iterator[tuple[str, Row]]:
    for count, (number, line) in enumerate(numbered):
        try:
            if (parsed := json.loads(line)) == {"rows": count}:
                return
            name, given = first_export.row(*parsed) if header.version == 1 else parsed
            row = _checked(given, _TABLES[name].columns)
            if name == "lessons":
                row["tokens"] = [_checked(each, _TOKENS) for each in given["tokens"]]
                _check_lesson(row, header.state["last_lesson"])
            elif name == "reporters":
                Standing(row["standing"])
        except _DAMAGE:
            raise InputError(f"the export is damaged or cut short at line {number}") from None
        yield name, row
    raise InputError("the export is cut short")


def _checked(row: Row, columns: Iterable[Any]) -> Row:
    """A column that an earlier release lacked takes its default."""
    checked = {}
    for column in columns:
        kind = column.type.python_type
        if column.name not in row and (column.server_default is not None or column.nullable):
            checked[column.name] = None if column.nullable else kind()
            continue
        value = row[column.name]
        if kind is bytes and value is not None:
            value = base64.b64decode(value, validate=True)
        elif kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind and not (value is None and column.nullable):
            raise TypeError(column.name)
        if (type(value) in (int, float) and not -(2**63) <= value < 2**63) or (
            type(value) is str and b"\0" in value.encode()
        ):
            raise ValueError(column.name)
        checked[column.name] = value
    return checked


def _check_lesson(row: Row, last_lesson: int) -> None:
    is_valid = row["label"] in (None, *Label) and 0 < row["id"] <= last_lesson
    for tokens in row["tokens"]:
        keys = unpack(tokens["token_keys"])
        is_valid &= tokens["token_version"] in schema.TOKEN_VERSIONS
        is_valid &= 0 <= tokens["weight"] <= 100 and bool((keys[1:] > keys[:-1]).all())
    if not is_valid:
        raise ValueError("not a lesson")


def _claim(database: Database, header: _Header) -> None:
    """Reserves the export's lesson ids, so that a running daemon can go on learning meanwhile."""
    with database.write() as connection:
        connection.execute(sa.select(schema.state).with_for_update())
        is_mark = schema.marks.c.name == _MARK
        if connection.scalar(sa.select(schema.marks.c.note).where(is_mark)) == header.export_id:
            return
        if connection.scalar(sa.select(schema.lessons.c.id).limit(1)):
            raise InputError(f"store {database.name} holds lessons; import into an empty one")
        now = read_state(connection)
        last_lesson = max(header.state["last_lesson"], now.last_lesson)
        # The gap in the versions makes daemons load the new models.
        state = header.state | {"last_lesson": last_lesson, "version": now.version + 1}
        connection.execute(sa.update(schema.state).values(state))
        for table in (schema.models, schema.trainings):
            connection.execute(sa.delete(table))
        empty = {column.name: column.type.python_type() for column in schema.models.columns}
        models = [empty | {"token_version": row["token_version"]} for row in header.models]
        connection.execute(sa.insert(schema.models), models)
        connection.execute(sa.delete(schema.marks).where(is_mark))
        mark = {"name": _MARK, "time": time.time(), "note": header.export_id}
        connection.execute(sa.insert(schema.marks), mark)


def _add_lessons(database: Database, rows: list[Row]) -> None:
    with changing(database) as change:
        connection, lessons = change.connection, schema.lessons
        is_given = among(connection, lessons.c.id, [row["id"] for row in rows])
        present = set(connection.scalars(sa.select(lessons.c.id).where(is_given)))
        new = list({row["id"]: row for row in rows if row["id"] not in present}.values())
        tokens = [{"id": row["id"], **each} for row in new for each in row.pop("tokens")]
        values = {
            lessons: [row | {"is_current": False, "is_counted": False} for row in new],
            schema.weights: tokens,
            **{
                table: [each for each in tokens if each["token_version"] == version]
                for version, table in schema.lesson_tokens.items()
            },
        }
        for table, some in values.items():
            if some:
                own = [{name: row[name] for name in table.columns.keys()} for row in some]  # noqa: SIM118
                connection.execute(insert(connection, table).on_conflict_do_nothing(), own)
        history_of = settle(change, [row["identity"] for row in new])
        change.users.update(x.user for history in history_of.values() for x in history)
