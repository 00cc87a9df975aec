"""Rules that always allow or block a sender, for a user, a domain or the site."""

import time
from dataclasses import fields

import sqlalchemy as sa

from bayesmilter.errors import InputError
from bayesmilter.records.people import Rule, RuleAction
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import rules, state
from bayesmilter.store.db.values import insert
from bayesmilter.text import printable

SITE = ""  # The owner of the site's rules is stored as this.
MOST_RULES = 100_000  # every worker holds them all


_ALL = sa.select(*(rules.c[field.name] for field in fields(Rule))).order_by(rules.c.id)


def save_rule(database: Database, action: RuleAction, sender: str, owner: str, author: str) -> Rule:
    """Takes the place of this owner's earlier rule for the sender, and keeps its id."""
    with database.write() as connection:
        new_id = 1 + connection.execute(sa.select(state.c.last_rule).with_for_update()).scalar_one()
        latest = rules_version(connection)[1] or 0.0
        now = max(time.time(), latest + 0.001)  # another host's clock may be ahead
        values = {"action": action, "time": now, "author": printable(author, 254)}
        statement = insert(connection, rules).values(
            id=new_id, owner=owner, sender=sender, **values
        )
        connection.execute(
            statement.on_conflict_do_update(index_elements=["owner", "sender"], set_=values)
        )
        if rules_version(connection)[0] > MOST_RULES:
            raise InputError(f"the store holds {MOST_RULES:,} rules, which is the most it can")
        saved = _ALL.where(rules.c.owner == owner, rules.c.sender == sender)
        rule = Rule(*connection.execute(saved).one())
        if rule.id == new_id:
            connection.execute(sa.update(state).values(last_rule=new_id))
        return rule


def remove_rule(database: Database, rule_id: int) -> Rule:
    """Raises InputError if there is none."""
    with database.write() as connection:
        is_it = rules.c.id == sa.literal(rule_id, sa.BigInteger)
        if not (0 < rule_id < 2**63 and (row := connection.execute(_ALL.where(is_it)).first())):
            raise InputError(f"no such rule: {rule_id}; `rules list` shows them")
        connection.execute(sa.delete(rules).where(is_it))
    return Rule(*row)


def find_rules(database: Database, owner: str | None = None) -> list[Rule]:
    """Oldest first. Of one owner, or else all."""
    with database.read() as connection:
        return read_rules(connection, owner)


def read_rules(connection: sa.Connection, owner: str | None = None) -> list[Rule]:
    query = _ALL if owner is None else _ALL.where(rules.c.owner == owner)
    return [Rule(*row) for row in connection.execute(query)]


def rules_version(connection: sa.Connection) -> tuple[int, float | None]:
    """Their number and the time of the latest, one of which changes whenever the rules do."""
    query = sa.select(sa.func.count(), sa.func.max(rules.c.time))
    count, latest = connection.execute(query).one()
    return count, latest
