"""What is kept about one user, and the rules."""

from bayesmilter.admin import answers, parameters
from bayesmilter.admin.call import Call, looking_up
from bayesmilter.records.people import Rule, Standing
from bayesmilter.reporting.warnings import authentication_advice

_MOST_ALIASES = 50


def user(call: Call, query: parameters.UserQuery) -> answers.UserAnswer:
    """How a user's mail is treated, and whom they know. Any name stands for some user."""
    users, name = call.filter.users, call.filter.user_of(query.user)
    treatment = users.treatment(name)
    standings = (x.standing for x in call.filter.reporters() if x.name == name)
    return answers.UserAnswer(
        user=name,
        aliases=users.aliases(name)[:_MOST_ALIASES],
        is_filtered=treatment.is_filtered,
        spam_threshold=treatment.spam_threshold or call.filter.threshold().probability,
        standing=next(standings, Standing.ORDINARY),
        known_senders=users.known_senders(name),
        contacts=users.count_contacts(name),
    )


def rules(call: Call, query: parameters.Owner) -> answers.Rules:
    """The rules of one user or domain, or else all of them, oldest first."""
    found = call.filter.rules.find(query.user, query.domain)
    return answers.Rules(items=found, warning=_warning(call, found))


def add_rule(call: Call, query: parameters.NewRule) -> answers.RuleAnswer:
    """Allow or block a sender for a user, a domain or the site, in place of any earlier rule."""
    rule = call.filter.rules.add(query.action, query.sender, query.user, query.domain)
    return answers.RuleAnswer(rule=rule, replaced=rule.replaced, warning=_warning(call, [rule]))


def remove_rule(call: Call, query: parameters.RuleId) -> Rule:
    """Remove a rule."""
    with looking_up():
        return call.filter.rules.remove(query.id)


def _warning(call: Call, found: list[Rule]) -> str:
    allows = any(rule.action == "allow" for rule in found)
    return authentication_advice(call.filter.settings) if allows else ""
