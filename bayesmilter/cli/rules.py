"""`rules`: always allow or block a sender."""

import click

from bayesmilter.admin.rows import rule_json
from bayesmilter.cli.options import Command, json_option, with_settings
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.config.settings import Settings
from bayesmilter.people.rules import add_rule, authentication_warning, owner_of
from bayesmilter.store.database import Database
from bayesmilter.store.rules import find_rules, remove_rule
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
@with_settings
def add(
    settings: Settings,
    action: str,
    sender: str,
    user: str | None,
    domain: str | None,
    as_json: bool,
) -> None:
    """Add a rule for SENDER: an address, or @domain for a domain and all below it.

    Without --user or --domain it is the site's. Allowing applies to authenticated mail only.
    """
    with Database(settings.database) as database:
        rule = add_rule(database, settings, action, sender, user=user, domain=domain)
    if as_json:
        print_json(rule_json(rule))
    else:
        print(f"Added {rule}.")
    if action == "allow" and (warning := authentication_warning(settings)):
        warn(f"Warning: {warning}.")
    if rule.owner and "@" not in rule.owner:
        warn(f"Warning: mail to {rule.owner}@DOMAIN is not covered; set feedback.login_domain.")


@rules.command("list")
@_owner_options
@json_option
@with_settings
def list_(settings: Settings, user: str | None, domain: str | None, as_json: bool) -> None:
    """List all the rules, or one owner's, oldest first."""
    with Database(settings.database) as database:
        found = find_rules(database, owner_of(settings, user, domain))
    if as_json:
        for rule in found:
            print_json(rule_json(rule))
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
@with_settings
def remove(settings: Settings, rule_id: int) -> None:
    """Remove the rule with this ID, as `rules list` shows it."""
    with Database(settings.database) as database:
        print(f"Removed {remove_rule(database, rule_id)}.")
