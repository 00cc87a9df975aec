"""What is kept about one user, and the rules."""

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up
from bayesmilter.admin.rows import rule_json
from bayesmilter.admin.warnings import authentication_advice
from bayesmilter.people import rules as rule_book
from bayesmilter.people.directory import Directory
from bayesmilter.people.known_senders import known_senders
from bayesmilter.store import rules as stored
from bayesmilter.store.contacts import count_contacts
from bayesmilter.store.recipients import aliases_of

_MOST_ALIASES = 50


def user(call: Call, query: parameters.UserQuery) -> answers.User:
    """How a user's mail is treated, and whom they know. Any name stands for some user."""
    name = call.filter.user_of(query.user)
    treatment = Directory(call.settings).treatment_of(name)
    standings = (x.standing.value for x in call.filter.reporters() if x.name == name)
    return answers.User(
        user=name,
        aliases=sorted(aliases_of(call.database, name))[:_MOST_ALIASES],
        is_filtered=treatment.is_filtered,
        spam_threshold=treatment.spam_threshold,
        standing=next(standings, "ordinary"),
        known_senders=known_senders(call.database, call.settings, name),
        contacts=count_contacts(call.database, name),
    )


def rules(call: Call, query: parameters.Owner) -> answers.Rules:
    """The rules of one user or domain, or else all of them, oldest first."""
    owner = rule_book.owner_of(call.settings, query.user, query.domain)
    found = stored.find_rules(call.database, owner)
    return answers.Rules(items=[_rule(rule) for rule in found], warning=_warning(call, found))


def add_rule(call: Call, query: parameters.NewRule) -> answers.AddedRule:
    """Allow or block a sender for a user, a domain or the site, in place of any earlier rule."""
    rule = rule_book.add_rule(
        call.database,
        call.settings,
        query.action,
        query.sender,
        user=query.user,
        domain=query.domain,
    )
    return answers.AddedRule(rule=_rule(rule), warning=_warning(call, [rule]))


def remove_rule(call: Call, query: parameters.RuleId) -> answers.Rule:
    """Remove a rule."""
    with looking_up():
        return _rule(stored.remove_rule(call.database, query.id))


def _rule(rule: stored.Rule) -> answers.Rule:
    return answers.Rule(**rule_json(rule))


def _warning(call: Call, found: list[stored.Rule]) -> str:
    allows = any(rule.action == "allow" for rule in found)
    return authentication_advice(call.settings) if allows else ""
