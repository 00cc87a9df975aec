"""Each lesson says what kind it is and whether it is its user's last word. Rule ids stay unique.

`tend` gets its orders and digests.
It runs in one transaction, so an interruption changes nothing.
"""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _lessons()
    _rules()
    _tending()
    _proofs()
    _learning()


def _lessons():
    op.add_column("lessons", sa.Column("kind", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "lessons",
        sa.Column("is_last_word", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute(
        """UPDATE lessons SET kind = CASE
            WHEN "user" <> '' THEN 'opinion'
            WHEN is_correction AND route IN ('train', 'api', 'python') THEN 'admin'
            WHEN is_correction THEN 'old-report'
            WHEN route IN ('undisputed', 'answered', 'trap') THEN 'automatic'
            ELSE 'training' END"""
    )
    # The concatenations keep the planner off the index on user, where the site's lessons are many.
    op.execute(
        """UPDATE lessons SET is_last_word = true
        WHERE "user" <> '' AND label IS NOT NULL AND NOT EXISTS (
            SELECT 1 FROM lessons later
            WHERE later.identity = lessons.identity AND later.id > lessons.id AND (
                later."user" || '' = lessons."user"
                OR (later."user" || '' = '' AND later.label IS NULL)))"""
    )
    op.drop_index("ix_lessons_correction", "lessons")
    with op.batch_alter_table("lessons") as table:
        table.drop_column("is_correction")
    op.create_index("ix_lessons_kind", "lessons", ["kind", "time"])


def _learning():
    op.add_column("models", sa.Column("threshold", sa.Double()))
    op.add_column("lessons", sa.Column("log_odds", sa.Double()))
    key = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "mailboxes",
        sa.Column("key", key, primary_key=True, autoincrement=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("seen", sa.LargeBinary(), nullable=False),
    )


def _rules():
    op.add_column(
        "state", sa.Column("last_rule", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.execute("UPDATE state SET last_rule = (SELECT coalesce(max(id), 0) FROM rules)")


def _tending():
    def required(kind, *names):
        return [sa.Column(name, kind, nullable=False) for name in names]

    for table, name in (("journal", "other_verdict"), ("journal_recipients", "fate")):
        op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.create_table(
        "orders",
        *required(sa.Text(), "id", "user", "run", "label", "errand", "outcome", "detail"),
        *required(sa.Text(), "host", "answered_by"),
        *required(sa.Double(), "asked", "tried"),
        sa.PrimaryKeyConstraint("id", "user", "run"),
    )
    op.create_index("ix_orders_run", "orders", ["run"])
    op.create_index("ix_orders_asked", "orders", ["asked"])
    op.create_table(
        "digests",
        *required(sa.Text(), "id", "user", "entry_ids", "senders", "sending_host"),
        *required(sa.Double(), "time"),
        *required(sa.Integer(), "day"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("user", "day", name="uq_digests_user_day"),
    )
    op.create_index("ix_digests_time", "digests", ["time"])
    op.create_table("digest_stops", sa.Column("user", sa.Text(), primary_key=True))


def _proofs():
    for table, column in (
        ("state", "secret"),
        ("journal", "proof"),
        ("journal_recipients", "proof"),
        ("journal_tokens_1", "claims"),
        ("journal_tokens_2", "claims"),
    ):
        op.add_column(table, sa.Column(column, sa.Text(), nullable=False, server_default=""))
    op.execute(sa.text("UPDATE state SET secret = :secret").bindparams(secret=secrets.token_hex()))
