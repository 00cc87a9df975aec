"""Each lesson says what kind it is and whether it is its user's last word. Rule ids stay unique.

It runs in one transaction, so an interruption changes nothing.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _lessons()
    _rules()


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


def _rules():
    op.add_column(
        "state", sa.Column("last_rule", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.execute("UPDATE state SET last_rule = (SELECT coalesce(max(id), 0) FROM rules)")
