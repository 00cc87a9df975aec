"""The export format: JSON Lines, written from one snapshot and read in small transactions.

    {"format": "bayesmilter", "version": 3, "export": ID, "state": {...}, "models": [...]}
    [TABLE, {COLUMN: VALUE, ...}]      one a row; bytes are base64
    {"rows": N}

A lesson's row also has `tokens`: its keys and weight under each token version. The counts and the
users' models are not in it: they follow from the ledger, which is counted when it is all there.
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
from bayesmilter.bayes.verdict import Label
from bayesmilter.errors import InputError, StoreError
from bayesmilter.records.lessons import Kind
from bayesmilter.records.people import Standing
from bayesmilter.store.backup import old_exports
from bayesmilter.store.db import schema
from bayesmilter.store.db.database import Database, Readable
from bayesmilter.store.db.marks import delete_mark, read_marks, write_mark
from bayesmilter.store.db.turns import upkeep_turn
from bayesmilter.store.db.values import insert, pack, unpack
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.ledger.lessons import BATCH, keys_by_lesson, weights_by_lesson
from bayesmilter.store.models.counts import read_state

FORMAT_VERSION = 3

Row = dict[str, Any]

_TABLES = {
    table.name: table
    for table in (
        schema.reporters,
        schema.lessons,
        schema.rules,
        schema.contacts,
        schema.answers,
        schema.token_names,
        schema.journal,
        schema.journal_recipients,
        *schema.journal_tokens.values(),
        schema.moves,
        schema.orders,
        schema.digests,
        schema.digest_stops,
        schema.tallies,
        schema.held_reports,
        schema.marks,
    )
}
_STATE = tuple(schema.state.c["last_lesson", "last_rule", "features", "tokenizer_version"])
_WEIGHING = tuple(
    schema.models.c[
        "token_version", "weighed_lessons", "weighed_at", "weighed_with", "unweighed", "threshold"
    ]
)
_TOKENS = (
    *schema.weights.c["token_version", "weight", "is_fingerprinted"],
    schema.lesson_tokens[1].c.token_keys,
)
_MARK = "import"  # names the export that this store was filled from
UNFINISHED_IMPORT = "import-unfinished"  # This mark stands until all the rows are counted.
_DAMAGE = (ValueError, TypeError, LookupError, RecursionError, AttributeError)


@dataclass(frozen=True, slots=True)
class ExportHeader:
    version: int
    export_id: str
    state: Row
    models: list[Row]


def export_lines(database: Database, *, even_if_partial: bool = False) -> Iterator[bytes]:
    if not even_if_partial:  # Half a store would pass for a whole backup.
        require_no_import(database)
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


def count_lessons(lines: Iterable[bytes]) -> int:
    """Reads an export as an import would, and stores nothing. Raises InputError for damage."""
    numbered = enumerate(lines, 1)
    header = _header(next(numbered, (1, b""))[1])
    return sum(name == "lessons" for name, _ in _rows(numbered, header))


def load_lines(database: Database, lines: Iterable[bytes]) -> ExportHeader:
    """Stores an export's rows, but counts none of its lessons. It is safe to run again.

    Raises InputError for a damaged export. What came before the damage stays.
    """
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header = _header(next(numbered, (1, b""))[1])
    with upkeep_turn(database):
        _claim(database, header)
    for name, group in groupby(_rows(numbered, header), key=lambda pair: pair[0]):
        for rows in batches((row for _, row in group), BATCH):
            with database.write() as connection:
                if name == "rules":
                    _number_after_stored_rules(connection, rows)
                for table, some in _by_table(name, rows).items():
                    if some:
                        connection.execute(insert(connection, table).on_conflict_do_nothing(), some)
    return header


def note_imported(change: Change, header: ExportHeader) -> None:
    """Once the lessons are counted, says how they were weighed, which lets verdicts begin."""
    weighings = old_exports.first_weighing(change) if header.version == 1 else header.models
    for row in weighings:
        change.models[row["token_version"]].unweighed = 0
        is_this = schema.models.c.token_version == row["token_version"]
        change.connection.execute(sa.update(schema.models).where(is_this).values(row))


def end_import(change: Change) -> None:
    highest = sa.select(sa.func.max(schema.rules.c.id)).scalar_subquery()
    is_behind = schema.state.c.last_rule < highest
    change.connection.execute(sa.update(schema.state).where(is_behind).values(last_rule=highest))
    delete_mark(change.connection, UNFINISHED_IMPORT)


def is_importing(store: Readable) -> bool:
    return UNFINISHED_IMPORT in read_marks(store)


def require_no_import(store: Readable) -> None:
    """Work on the whole ledger must not be done on half of it."""
    if is_importing(store):
        raise StoreError(
            "an import is unfinished: wait for it, or run `bayesmilter db import` again;"
            " `bayesmilter db rebuild` makes do with what has been read"
        )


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


def _header(line: bytes) -> ExportHeader:
    try:
        header = json.loads(line.removeprefix(codecs.BOM_UTF8))
        if header["format"] != "bayesmilter":
            raise ValueError
        if header["version"] > FORMAT_VERSION:
            raise InputError("the export is from a newer bayesmilter: upgrade this one")
        header = old_exports.header(header)
        state, models = _checked(header["state"], _STATE), header["models"]
        models = [_checked(row, _WEIGHING) for row in models]
        versions = [row["token_version"] for row in models]
        if not {state["tokenizer_version"], *versions}.issubset(schema.TOKEN_VERSIONS):
            raise InputError(
                "the export holds tokens that this bayesmilter cannot read: upgrade it"
            )
        if not all(row["threshold"] is None or 0 < row["threshold"] < 1 for row in models):
            raise ValueError
        if state["tokenizer_version"] not in versions or len(set(versions)) < len(versions):
            raise ValueError
        return ExportHeader(header["version"], bytes.fromhex(header["export"]).hex(), state, models)
    except _DAMAGE:
        raise InputError("not a bayesmilter export") from None


def _rows(numbered: Iterator[tuple[int, bytes]], header: ExportHeader) -> Iterator[tuple[str, Row]]:
    for count, (number, line) in enumerate(numbered):
        try:
            if (parsed := json.loads(line)) == {"rows": count}:
                return
            name, given = old_exports.row(header.version, *parsed)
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
    is_valid = row["label"] in (None, *Label) and row["kind"] in tuple(Kind)
    is_valid &= 0 < row["id"] <= last_lesson
    for tokens in row["tokens"]:
        keys = unpack(tokens["token_keys"])
        is_valid &= tokens["token_version"] in schema.TOKEN_VERSIONS
        is_valid &= 0 <= tokens["weight"] <= 100 and bool((keys[1:] > keys[:-1]).all())
    if not is_valid:
        raise ValueError("not a lesson")


def _claim(database: Database, header: ExportHeader) -> None:
    """Reserves the export's lesson ids, so that a running daemon can go on learning meanwhile."""
    with database.write() as connection:
        last_rule = connection.execute(sa.select(schema.state).with_for_update()).one().last_rule
        is_mark = schema.marks.c.name == _MARK
        if connection.scalar(sa.select(schema.marks.c.note).where(is_mark)) == header.export_id:
            return
        if connection.scalar(sa.select(schema.lessons.c.id).limit(1)):
            raise InputError(f"store {database.name} holds lessons; import into an empty one")
        now = read_state(connection)
        last_lesson = max(header.state["last_lesson"], now.last_lesson)
        # The gap in the versions makes daemons load the new models.
        state = header.state | {"last_lesson": last_lesson, "version": now.version + 1}
        state["last_rule"] = max(state["last_rule"], last_rule)
        connection.execute(sa.update(schema.state).values(state))
        for table in (schema.models, schema.trainings):
            connection.execute(sa.delete(table))
        empty = {column.name: column.type.python_type() for column in schema.models.columns}
        empty["threshold"] = None
        models = [empty | {"token_version": row["token_version"]} for row in header.models]
        connection.execute(sa.insert(schema.models), models)
        for mark in (_MARK, UNFINISHED_IMPORT):
            write_mark(connection, mark, time.time(), header.export_id)


def _number_after_stored_rules(connection: sa.Connection, rules: list[Row]) -> None:
    """A store without lessons may have rules, and one of the same id would keep these out."""
    last = connection.scalar(sa.select(sa.func.max(schema.rules.c.id))) or 0
    for rule in rules:
        rule["id"] = last = max(rule["id"], last + 1)


def _by_table(name: str, rows: list[Row]) -> dict[sa.Table, list[Row]]:
    if name != "lessons":
        return {_TABLES[name]: rows}
    uncounted = {"is_current": False, "is_counted": False, "is_last_word": False}
    tokens = [{"id": row["id"], **each} for row in rows for each in row.pop("tokens")]
    keys = {
        table: [
            {"id": each["id"], "token_keys": each.pop("token_keys")}
            for each in tokens
            if each["token_version"] == version
        ]
        for version, table in schema.lesson_tokens.items()
    }
    return {schema.lessons: [row | uncounted for row in rows], schema.weights: tokens, **keys}
