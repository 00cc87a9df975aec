"""`rules`: always allow or block a sender."""

import click

from bayesmilter.cli.options import Command, json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.filter import Filter
from bayesmilter.people.rules import authentication_warning
from bayesmilter.times import local_time


def _owner_options(command: Command) -> Command:
    user = click.option("--user", metavar="ADDRESS", help="For one user.")
    domain = click.option("--domain", metavar="NAME", help="For the users of one domain.")
    return user(domain(command))


@click.group()
def rules() -> None:
    """Always allow or block a sender, for a user, a domain or the site.

    The most specific rule wins: a user's, then a domain's, then the site's; and of one owner's, an
    address before its domain.
    """


@rules.command()
@click.argument("action", type=click.Choice(["allow", "block"], case_sensitive=False))
@click.argument("sender")
@_owner_options
@json_option
@with_filter
def add(
    spam_filter: Filter,
    action: str,
    sender: str,
    user: str | None,
    domain: str | None,
    as_json: bool,
) -> None:
    """Add a rule for SENDER: an address, or @domain for a domain and all below it.

    Without --user or --domain it is the site's. Allowing applies to authenticated mail only.
    """
    rule = spam_filter.rules.add(action, sender, user, domain)
    if as_json:
        print_json(rule.as_json())
    else:
        print(f"Added {rule}.")
    if action == "allow" and (warning := authentication_warning(spam_filter.settings)):
        warn(f"Warning: {warning}.")
    if rule.owner and "@" not in rule.owner:
        warn(f"Warning: mail to {rule.owner}@DOMAIN is not covered; set feedback.login_domain.")


@rules.command("list")
@_owner_options
@json_option
@with_filter
def list_(spam_filter: Filter, user: str | None, domain: str | None, as_json: bool) -> None:
    """List all the rules, or one owner's, oldest first."""
    found = spam_filter.rules.find(user, domain)
    if as_json:
        for rule in found:
            print_json(rule.as_json())
    elif found:
        rows = (
            (rule.id, rule.action, rule.sender, rule.owner or "the site", local_time(rule.time))
            for rule in found
        )
        print_table(("Id", "Action", "Sender", "For", "Added"), rows, right=("Id",))
    else:
        warn("There are no rules.")


@rules.command()
@click.argument("rule_id", type=int, metavar="ID")
@with_filter
def remove(spam_filter: Filter, rule_id: int) -> None:
    """Remove the rule with this ID, as `rules list` shows it."""
    print(f"Removed {spam_filter.rules.remove(rule_id)}.")
