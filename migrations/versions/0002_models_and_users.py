"""Models by token version, lessons as users' opinions, rules and correspondents.

One transaction, so an interruption changes nothing. The large tables are renamed, not copied.
"""

import time

import sqlalchemy as sa
from alembic import op

from bayesmilter.errors import WrongStore

revision = "0002"
down_revision = "0001"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    connection = op.get_bind()
    state = connection.exec_driver_sql("SELECT * FROM state").one()
    if state.tokenizer_version not in (0, 1):  # 0: nothing was ever taught
        raise WrongStore(
            f"the store holds tokens of version {state.tokenizer_version}, which this bayesmilter"
            " cannot read: upgrade it"
        )
    _tables_by_token_version()
    _models(state)
    _opinions()
    _senders()
    _journal()


def _key(name):
    return sa.Column(name, KEY, primary_key=True, autoincrement=False)


def _required(kind, *names):
    return [sa.Column(name, kind, nullable=False) for name in names]


def _add_texts(table, *names):
    for name in names:
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))


def _add_flag(table, name):
    op.add_column(table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))


def _tables_by_token_version():
    for name in ("tokens", "lesson_tokens", "journal_tokens"):
        op.rename_table(name, f"{name}_1")
    op.add_column("journal_tokens_1", sa.Column("opening_keys", sa.LargeBinary()))
    op.create_table("tokens_2", _key("key"), *_required(sa.Integer(), "spam", "ham"))
    op.create_table("lesson_tokens_2", _key("id"), *_required(sa.LargeBinary(), "token_keys"))
    op.create_table(
        "journal_tokens_2",
        sa.Column("id", sa.Text(), primary_key=True),
        *_required(sa.LargeBinary(), "token_keys"),
        sa.Column("opening_keys", sa.LargeBinary()),
    )


def _models(state):
    figures = ("spam", "ham", "spam_lessons", "ham_lessons", "weighed_lessons")
    models = op.create_table(
        "models",
        _key("token_version"),
        *_required(sa.BigInteger(), *figures),
        *_required(sa.Double(), "weighed_at"),
        *_required(sa.Text(), "weighed_with"),
        *_required(sa.BigInteger(), "unweighed"),
    )
    empty = dict.fromkeys(figures, 0) | {"weighed_at": 0.0, "weighed_with": "", "unweighed": 0}
    op.bulk_insert(models, [empty | {"token_version": 2}])
    count = op.get_bind().exec_driver_sql
    has_lessons = count("SELECT count(*) FROM lessons").scalar() > 0
    if has_lessons:
        is_weighed = state.spam and state.ham  # not if the first `train` was interrupted
        first = {name: getattr(state, name) for name in figures[:4]} | {
            "token_version": 1,
            "weighed_lessons": min(state.spam_lessons, state.ham_lessons) if is_weighed else 0,
            "weighed_at": time.time(),
            "weighed_with": "1.0.0",
            "unweighed": count("SELECT count(*) FROM lessons WHERE is_correction").scalar(),
        }
        op.bulk_insert(models, [first])
    op.execute(f"UPDATE state SET tokenizer_version = {1 if has_lessons else 2}")
    with op.batch_alter_table("state") as table:
        table.drop_column("spam")
        table.drop_column("ham")
    op.create_table(
        "personal_models",
        sa.Column("user", sa.Text(), primary_key=True),
        sa.Column("token_version", sa.Integer(), primary_key=True, autoincrement=False),
        *_required(sa.BigInteger(), "version"),
        *_required(sa.LargeBinary(), "packed"),
    )
    op.create_index("ix_personal_models_version", "personal_models", ["version"])
    op.create_table(
        "trainings",
        _key("first_lesson"),
        *_required(sa.BigInteger(), "last_lesson"),
        *_required(sa.Text(), "mail", "models"),
        *_required(sa.LargeBinary(), "weights"),
    )


def _opinions():
    op.create_table(
        "weights",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("token_version", sa.Integer(), primary_key=True, autoincrement=False),
        *_required(sa.Integer(), "weight"),
        *_required(sa.Boolean(), "is_fingerprinted"),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO weights SELECT id, 1, weight, false FROM lessons WHERE label IS NOT NULL"
    )
    op.execute(
        "DELETE FROM lesson_tokens_1 WHERE id IN (SELECT id FROM lessons WHERE label IS NULL)"
    )
    with op.batch_alter_table("lessons") as table:
        table.drop_column("weight")
    _add_texts("lessons", "user", "kept_personal")
    _add_flag("lessons", "is_counted")
    _add_texts("lessons", "sender")
    op.add_column("lessons", sa.Column("addresses", sa.LargeBinary()))
    op.execute("UPDATE lessons SET is_counted = true WHERE is_current AND label IS NOT NULL")
    op.create_index("ix_lessons_user", "lessons", ["user", "id"])
    op.create_index(
        "ix_lessons_source", "lessons", ["route", "reporter", "label", "is_current", "time"]
    )
    op.create_index(
        "ix_lessons_correction",
        "lessons",
        ["time"],
        sqlite_where=sa.text("is_correction = 1"),
        postgresql_where=sa.text("is_correction"),
    )
    op.create_table(
        "reporters",
        sa.Column("name", sa.Text(), primary_key=True),
        *_required(sa.Text(), "standing"),
        *_required(sa.Double(), "time"),
    )


def _senders():
    op.create_table(
        "rules",
        _key("id"),
        *_required(sa.Text(), "owner", "sender", "action"),
        *_required(sa.Double(), "time"),
        *_required(sa.Text(), "author"),
        sa.UniqueConstraint("owner", "sender", name="uq_rules_owner_sender"),
    )
    op.create_table(
        "contacts", _key("key"), *_required(sa.Text(), "user"), *_required(sa.Double(), "time")
    )
    op.create_index("ix_contacts_time", "contacts", ["time"])
    op.create_table("answers", _key("message_key"), *_required(sa.Double(), "time"))


def _journal():
    _add_texts("journal", "decided_by", "detail", "login")
    op.add_column("journal", sa.Column("message_id", sa.BigInteger()))
    _add_texts("journal", "message_id_text", "search", "sender_name")
    op.add_column("journal", sa.Column("addresses", sa.LargeBinary()))
    _add_flag("journal", "is_automatic")
    _add_texts("journal_recipients", "user", "decided_by", "detail")
    op.add_column("journal_recipients", sa.Column("log_odds", sa.Double()))
    for name, columns, condition in (
        ("alias", ["user", "address"], '"user" <> address AND "user" <> \'\''),
        ("outgoing", ["address", "hour"], "decided_by = 'outgoing'"),
    ):
        where = {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}
        op.create_index(f"ix_journal_recipients_{name}", "journal_recipients", columns, **where)
    op.create_table(
        "moves",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("user", sa.Text(), primary_key=True),
        *_required(sa.Double(), "time"),
        *_required(sa.Text(), "label", "source", "target", "guid"),
    )
