"""`rules`: always allow or block a sender."""

import codecs
from typing import IO

import click

from bayesmilter.cli.options import Command, json_option, with_filter
from bayesmilter.cli.output import print_json, print_table, warn
from bayesmilter.filter import Filter
from bayesmilter.people.rules import authentication_warning
from bayesmilter.records.people import Rule
from bayesmilter.times import local_time

_action_argument = click.argument(
    "action", type=click.Choice(["allow", "block"], case_sensitive=False)
)


def _owner_options(command: Command) -> Command:
    user = click.option("--user", metavar="ADDRESS", help="For one user.")
    domain = click.option("--domain", metavar="NAME", help="For the users of one domain.")
    return user(domain(command))


@click.group()
def rules() -> None:
    """Always allow or block a sender, for a user, a domain or the site.

    The most specific rule wins: a user's, then a domain's, then the site's; and of one owner's, an
    address before a list, and a list before a domain.
    """


@rules.command()
@_action_argument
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
    """Add a rule for SENDER: an address, @domain for a domain and all below it, or list:ID.

    Without --user or --domain it is the site's. Allowing applies only to mail that is proven
    to be from SENDER.
    """
    rule = spam_filter.rules.add(action, sender, user, domain)
    if as_json:
        print_json(rule.as_json())
    else:
        replaced = f" It replaced the rule to {rule.replaced.action} them." if rule.replaced else ""
        print(f"Added {rule}.{replaced}")
    _warn_of_gaps(rule, spam_filter)


@rules.command("import")
@_action_argument
@click.argument("file", type=click.File("rb"))
@_owner_options
@json_option
@with_filter
def import_(
    spam_filter: Filter,
    action: str,
    file: IO[bytes],
    user: str | None,
    domain: str | None,
    as_json: bool,
) -> None:
    """Add a rule for each sender in FILE, one a line, or none if a line is at fault.

    Comments begin with #. SpamAssassin's lines, such as `blocklist_from *@shop.example`, are read.
    """
    data = file.read()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace")
    added = spam_filter.rules.add_list(action, text, user, domain)
    replaced = sum(bool(rule.replaced) for rule in added)
    if as_json:
        print_json({"imported": len(added), "replaced": replaced})
    else:
        whose = f" for {added[0].owner or 'the site'}" if added else ""
        print(f"Imported {len(added):,} rule(s){whose}; {replaced:,} replaced the opposite.")
    if added:
        _warn_of_gaps(added[0], spam_filter)


@rules.command()
@_action_argument
@_owner_options
@with_filter
def export(spam_filter: Filter, action: str, user: str | None, domain: str | None) -> None:
    """Print the senders of the site's rules, or of another owner's, one a line."""
    for sender in spam_filter.rules.as_list(action, user, domain):
        print(sender)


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


def _warn_of_gaps(rule: Rule, spam_filter: Filter) -> None:
    if rule.action == "allow" and (warning := authentication_warning(spam_filter.settings)):
        warn(f"Warning: {warning}.")
    if rule.owner and "@" not in rule.owner:
        warn(f"Warning: mail to {rule.owner}@DOMAIN is not covered; set feedback.login_domain.")
