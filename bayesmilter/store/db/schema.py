"""The tables. A change here needs a migration, and a new REVISION."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TextClause,
    UniqueConstraint,
    false,
    text,
)

REVISION = "0003"
TOKEN_VERSIONS = (1, 2)  # each has its own tables of keys, as hashes cannot be converted

metadata = MetaData()
_Key = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER becomes SQLite's rowid


def _text(name: str) -> Column[str]:
    """Such a column is empty in the rows that an earlier release wrote."""
    return Column(name, Text, nullable=False, server_default="")


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


def _partial_index(name: str, condition: TextClause, *columns: str) -> Index:
    """The migration makes it on PostgreSQL too. Saying so here would slow every command's start."""
    return Index(name, *columns, sqlite_where=condition)


def _number_key(name: str) -> Column[Any]:
    return Column(name, _Key, primary_key=True, autoincrement=False)


# One row. Every change to the ledger updates it first, which puts writers in one order.
state = Table(
    "state",
    metadata,
    _number_key("id"),  # random: tells stores apart
    Column("version", BigInteger, nullable=False),
    Column("last_lesson", BigInteger, nullable=False),
    _text("secret"),  # for seals; it is not exported
    Column("last_rule", BigInteger, nullable=False, server_default="0"),  # No id is used twice.
    Column("spam_lessons", BigInteger, nullable=False),  # messages taught, by anyone
    Column("ham_lessons", BigInteger, nullable=False),
    Column("features", Text, nullable=False),
    Column("tokenizer_version", Integer, nullable=False),  # of the model that gives the verdicts
)

# The site's models: one, or two during a changeover of tokenizer.
models = Table(
    "models",
    metadata,
    _number_key("token_version"),
    Column("spam", BigInteger, nullable=False),
    Column("ham", BigInteger, nullable=False),
    Column("spam_lessons", BigInteger, nullable=False),
    Column("ham_lessons", BigInteger, nullable=False),
    Column("weighed_lessons", BigInteger, nullable=False),  # the smaller class, at that time
    Column("weighed_at", Double, nullable=False),
    Column("weighed_with", Text, nullable=False),  # a digest of the settings, or FIRST_WEIGHTS
    Column("unweighed", BigInteger, nullable=False),  # lessons that came or went since
    Column("threshold", Double),  # the fitted probability; null until there are verdicts
)
FIRST_WEIGHTS = "1.0.0"

# Each user's model, packed. It is made again from their lessons whenever those change.
personal_models = Table(
    "personal_models",
    metadata,
    Column("user", Text, primary_key=True),
    Column("token_version", Integer, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False, index=True),  # the state's, when it was made
    Column("packed", LargeBinary, nullable=False),
)

# By token version: the weighted sum of the counted lessons.
tokens = {
    version: Table(
        f"tokens_{version}",
        metadata,
        _number_key("key"),
        Column("spam", Integer, nullable=False),
        Column("ham", Integer, nullable=False),
    )
    for version in TOKEN_VERSIONS
}

# The text of common tokens only, so that a rare word (a password, say) is not kept readable.
token_names = Table(
    "token_names", metadata, _number_key("key"), Column("text", Text, nullable=False)
)

# What each recent version added to the counts in use, for daemons to catch up from.
changes = Table(
    "changes",
    metadata,
    _number_key("version"),
    Column("time", Double, nullable=False),
    Column("token_keys", LargeBinary, nullable=False),
    Column("counts", LargeBinary, nullable=False),
)

# The ledger. The three flags follow from all of a message's lessons, by learning/opinions.py.
lessons = Table(
    "lessons",
    metadata,
    _number_key("id"),
    Column("identity", Text, nullable=False, index=True),
    Column("label", Text),  # null: "forget this message"
    Column("is_current", Boolean, nullable=False),
    _text("kind"),
    Column("verdict", Text, nullable=False),  # of a correction: what the filter had said
    Column("reporter", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("subject", Text, nullable=False),
    _text("user"),  # whose opinion it is; empty if it was taught to the site
    Column("log_odds", Double),  # of an opinion: the score of the message, before it
    _text("kept_personal"),  # why it alone does not teach the site
    _flag("is_counted"),  # in the site's models
    _flag("is_last_word"),  # in its user's model
    _text("sender"),  # as `Imprint.sender_name` gives it
    Column("addresses", LargeBinary),  # hashed, for erasure; null in release 1.0.0's lessons
    Index("ix_lessons_reporter", "reporter", "time"),
    Index("ix_lessons_user", "user", "id"),
    Index("ix_lessons_source", "route", "reporter", "label", "is_current", "time"),  # for `stats`
    Index("ix_lessons_kind", "kind", "time"),
)

# One row for each token version that a lesson was read under.
weights = Table(
    "weights",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("token_version", Integer, primary_key=True, autoincrement=False),
    Column("weight", Integer, nullable=False),
    Column("is_fingerprinted", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

lesson_tokens = {
    version: Table(
        f"lesson_tokens_{version}",
        metadata,
        _number_key("id"),
        Column("token_keys", LargeBinary, nullable=False),
    )
    for version in TOKEN_VERSIONS
}

# The latest bulk trainings, each with the weights from before it, so that it can be taken back.
trainings = Table(
    "trainings",
    metadata,
    _number_key("first_lesson"),
    Column("last_lesson", BigInteger, nullable=False),
    Column("mail", Text, nullable=False),  # a digest of the messages that it was given
    Column("models", Text, nullable=False),  # JSON
    Column("weights", LargeBinary, nullable=False),
)

# Those whom the admin has muted or trusted.
reporters = Table(
    "reporters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("standing", Text, nullable=False),
    Column("time", Double, nullable=False),
)

rules = Table(
    "rules",
    metadata,
    Column("id", _Key, primary_key=True, autoincrement=False),
    Column("owner", Text, nullable=False),  # a user, "@domain", or empty for the site
    Column("sender", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("author", Text, nullable=False),
    UniqueConstraint("owner", "sender", name="uq_rules_owner_sender"),
)

# Hashes of whom users wrote to, and of the Message-IDs that they sent.
contacts = Table(
    "contacts",
    metadata,
    _number_key("key"),
    Column("user", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
)

# Hashes of the Message-IDs that users answered.
answers = Table(
    "answers", metadata, _number_key("message_key"), Column("time", Double, nullable=False)
)

journal = Table(
    "journal",
    metadata,
    Column("id", Text, primary_key=True),  # sorts by time
    Column("time", Double, nullable=False),
    Column("identity", Text, nullable=False, index=True),
    Column("route", Text, nullable=False),
    Column("queue_id", Text, nullable=False),
    Column("sender", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("log_odds", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("clues", Text, nullable=False),  # JSON: [[token, spam, ham, probability], ...]
    _text("decided_by"),
    _text("detail"),
    _text("proof"),
    _text("login"),  # of outgoing mail
    Column("message_id", BigInteger),  # hashed
    _text("message_id_text"),  # as it stands, to find the delivered copy by
    _text("search"),  # sender, author and subject, as text.searchable gives them
    _text("sender_name"),  # as `Imprint.sender_name` gives it
    Column("addresses", LargeBinary),  # hashed, for erasure
    _text("other_verdict"),  # another filter's, during a trial
    _flag("is_automatic"),  # a bounce or an automatic reply
)

# These few rows have indexes of their own. A query must repeat the condition to the letter.
IS_ALIAS = text('"user" <> address AND "user" <> \'\'')
IS_OUTGOING = text("decided_by = 'outgoing'")

# Addresses are in lower case. The verdict is repeated so that an index alone answers `stats`.
journal_recipients = Table(
    "journal_recipients",
    metadata,
    Column("id", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    Column("domain", Text, nullable=False),
    Column("hour", Integer, nullable=False),
    Column("verdict", Text, nullable=False),
    _text("user"),
    _text("decided_by"),
    _text("detail"),
    _text("proof"),
    Column("log_odds", Double),
    _text("fate"),  # empty if it was passed on
    Index("ix_journal_recipients_address", "address", "hour", "verdict", "id"),
    Index("ix_journal_recipients_domain", "domain", "hour", "verdict", "id"),
    _partial_index("ix_journal_recipients_alias", IS_ALIAS, "user", "address"),
    _partial_index("ix_journal_recipients_outgoing", IS_OUTGOING, "address", "hour"),
)

journal_tokens = {
    version: Table(
        f"journal_tokens_{version}",
        metadata,
        Column("id", Text, primary_key=True),
        Column("token_keys", LargeBinary, nullable=False),
        Column("opening_keys", LargeBinary),
        _text("claims"),  # JSON: the Claims and the Proof
    )
    for version in TOKEN_VERSIONS
}

# The delivered copies that a clean-up moved, so that it can be undone.
moves = Table(
    "moves",
    metadata,
    Column("id", Text, primary_key=True),  # in the journal
    Column("user", Text, primary_key=True),
    Column("time", Double, nullable=False),  # the same for all the moves of one run
    Column("label", Text, nullable=False),  # the new verdict
    Column("source", Text, nullable=False),  # folders
    Column("target", Text, nullable=False),
    Column("guid", Text, nullable=False),  # Dovecot's, of the copy
)

# The moves that `tend` is asked for, with their outcomes.
orders = Table(
    "orders",
    metadata,
    Column("id", Text, primary_key=True),  # in the journal
    Column("user", Text, primary_key=True),
    Column("run", Text, primary_key=True, index=True),
    Column("label", Text, nullable=False),
    Column("errand", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("asked", Double, nullable=False, index=True),
    Column("host", Text, nullable=False),  # the last to take it, at the time `tried`
    Column("tried", Double, nullable=False),
    Column("answered_by", Text, nullable=False),  # hosts, each between spaces
)

# What each digest listed, one item a line, so that an answer need give only numbers.
digests = Table(
    "digests",
    metadata,
    Column("id", Text, primary_key=True),
    Column("user", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("day", Integer, nullable=False),
    Column("entry_ids", Text, nullable=False),
    Column("senders", Text, nullable=False),
    Column("sending_host", Text, nullable=False),  # empty once it is known to be in the inbox
    UniqueConstraint("user", "day", name="uq_digests_user_day"),
)

digest_stops = Table("digest_stops", metadata, Column("user", Text, primary_key=True))

# All that is kept of a scanned message, each by its `id`. Expiry and erasure go by this list.
JOURNAL_TABLES = (journal, journal_recipients, moves, orders, *journal_tokens.values())

# Anonymous counters by the hour since 1970. Hour 0 holds the totals of all time.
tallies = Table(
    "tallies",
    metadata,
    Column("hour", Integer, primary_key=True, autoincrement=False),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("amount", BigInteger, nullable=False),
)

# Reports that taught nothing, kept for the admin to see or accept.
held_reports = Table(
    "held_reports",
    metadata,
    Column("id", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("reason", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("label", Text),
    Column("route", Text, nullable=False),
    Column("reporter", Text, nullable=False),
    Column("sender", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("raw", LargeBinary, nullable=False),
)

# What `train --site` has read, so that it reads it only once. No name can be told from it.
mailboxes = Table(
    "mailboxes",
    metadata,
    _number_key("key"),  # a hash of the folder's owner and name
    Column("time", Double, nullable=False),  # when the folder was last listed
    Column("seen", LargeBinary, nullable=False),  # a hash of each message's name and marks
)

# When something last happened, such as a failed poll.
marks = Table(
    "marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("note", Text, nullable=False),
)
