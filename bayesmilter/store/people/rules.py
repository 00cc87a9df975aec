"""Rules that always allow or block a sender, for a user, a domain or the site."""

import time
from collections.abc import Iterable
from dataclasses import fields

import sqlalchemy as sa

from bayesmilter.errors import InputError
from bayesmilter.records.people import AddedRule, Rule, RuleAction
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import rules, state
from bayesmilter.store.db.values import among, insert
from bayesmilter.text import printable

SITE = ""  # The owner of the site's rules is stored as this.
MOST_RULES = 100_000  # every worker holds them all


_ALL = sa.select(*(rules.c[field.name] for field in fields(Rule))).order_by(rules.c.id)


def save_rules(
    database: Database, action: RuleAction, senders: Iterable[str], owner: str, author: str
) -> list[AddedRule]:
    """Saves all or none. Each takes the place and the id of the owner's rule for its sender."""
    wanted = list(dict.fromkeys(senders))
    with database.write() as connection:
        last_id = connection.execute(sa.select(state.c.last_rule).with_for_update()).scalar_one()
        count, latest = rules_version(connection)
        now = max(time.time(), (latest or 0.0) + 0.001)  # Another host's clock may be ahead.
        query = _ALL.where(rules.c.owner == owner, among(connection, rules.c.sender, wanted))
        earlier = {row.sender: Rule(*row) for row in connection.execute(query)}
        if count + len(wanted) - len(earlier) > MOST_RULES:
            raise InputError(f"the store cannot hold more than {MOST_RULES:,} rules")
        saved, author = [], printable(author, 254)
        for sender in wanted:
            old = earlier.get(sender)
            last_id += old is None
            row = old.id if old else last_id, owner, sender, action, now, author
            saved.append(AddedRule(*row, replaced=old if old and old.action != action else None))
        if saved:
            changes = {"action": action, "time": now, "author": author}
            statement = insert(connection, rules).values(owner=owner, **changes)
            connection.execute(
                statement.on_conflict_do_update(index_elements=["owner", "sender"], set_=changes),
                [{"id": rule.id, "sender": rule.sender} for rule in saved],
            )
            connection.execute(sa.update(state).values(last_rule=last_id))
        return saved


def remove_rule(database: Database, rule_id: int) -> Rule:
    """Raises InputError if there is none."""
    with database.write() as connection:
        is_it = rules.c.id == sa.literal(rule_id, sa.BigInteger)
        if not (0 < rule_id < 2**63 and (row := connection.execute(_ALL.where(is_it)).first())):
            raise InputError(f"no such rule: {rule_id}; `rules list` shows them")
        connection.execute(sa.delete(rules).where(is_it))
    return Rule(*row)


def find_rules(database: Database, owner: str | None = None) -> list[Rule]:
    """Returns one owner's, or else all, oldest first."""
    with database.read() as connection:
        return read_rules(connection, owner)


def read_rules(connection: sa.Connection, owner: str | None = None) -> list[Rule]:
    query = _ALL if owner is None else _ALL.where(rules.c.owner == owner)
    return [Rule(*row) for row in connection.execute(query)]


def rules_version(connection: sa.Connection) -> tuple[int, float | None]:
    """Returns their number and the latest's time, one of which changes when they do."""
    query = sa.select(sa.func.count(), sa.func.max(rules.c.time))
    count, latest = connection.execute(query).one()
    return count, latest
