"""Rules, known senders, replies and outgoing mail, through the pipeline and the store."""

import time

import pytest

from bayesmilter.config.settings import Settings, merged
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.learning.integrity import import_lines
from bayesmilter.learning.upkeep import Upkeep
from bayesmilter.mail.envelope import Envelope
from bayesmilter.people.outgoing import suspect_accounts
from bayesmilter.store.backup.transfer import export_lines
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import EntryFilter, find_entries, require_entry
from bayesmilter.store.people.rules import find_rules, remove_rule
from tests.support.command import json_lines, refusal, run
from tests.support.daemon import train
from tests.support.mail import message, sent_by, verdict_of
from tests.support.next_hop import NextHop
from tests.support.smtp_client import SmtpClient

ALICE, DIRK, ERIN = "alice@example.org", "dirk@example.org", "erin@other.example"
SHOP, CLIENT = "orders@shop.example", "buyer@client.example"
CONFIG = {
    "tokenizer": {"authserv_ids": ["mx.example.org"]},
    "feedback": {"trust_received_login": True, "login_domain": "example.org"},
    "users": {"aliases": {"sales@example.org": [ALICE], "all@example.org": [ALICE, DIRK]}},
}
LOGGED_IN = (
    "Received: from laptop (unknown [192.0.2.7])\n\t(Authenticated sender: alice)\n"
    "\tby mx.example.org (Postfix) with ESMTPSA id 4F1A; Mon, 4 Jan 2027 10:00:00 +0000\n"
)


class Site:
    """A worker's wiring, without its threads."""

    def __init__(self, url):
        self.database = Database(url)
        settings = Settings(database=url, **CONFIG)
        self.worker = Filter(settings, self.database).from_memory()
        self.filter = Filter(settings, self.database)

    def configure(self, **sections):
        self.worker.settings = self.filter.settings = Settings(**merged(CONFIG, sections))

    def rule(self, action, sender, **owner):
        return self.filter.rules.add(action, sender, **owner)

    def deliver(self, raw, *to, sender="someone@example.net"):
        self.worker.flush_journal()
        self.worker.refresh()
        decision = self.worker.check(Envelope("smtp", sender, to), raw)
        self.worker.flush_journal()
        assert (decision.points >= 5) == (decision.verdict.label == "spam")
        return decision

    def verdict(self, raw, to):
        """Which must be the same at delivery and when asked."""
        delivered, asked = self.deliver(raw, to).verdict, self.filter.classify(raw, to)
        assert (delivered.label, delivered.decided_by) == (asked.label, asked.decided_by)
        return f"{delivered.label} by {delivered.decided_by}"


@pytest.fixture
def site(sqlite_url):
    site = Site(train(sqlite_url))
    with site.database:
        yield site


def spam_from(sender, number=900, **options):
    return sent_by(sender, "spam", number, **options)


def test_the_most_specific_rule_wins(site):
    site.rule("block", "@shop.example")
    site.rule("allow", "*@Shop.example", domain="example.org")
    site.rule("block", SHOP, user="Dirk")
    order = sent_by(SHOP, "ham")
    found = [site.verdict(order, to) for to in (ERIN, "Sales+x@example.org", DIRK)]
    assert found == ["spam by rule", "ham by rule", "spam by rule"]
    assert site.verdict(sent_by("a@mail.shop.example", "ham"), ERIN) == "spam by rule"
    assert site.verdict(sent_by("a@workshop.example", "ham"), ERIN) == "ham by tokens"
    remove_rule(site.database, 1)
    assert site.verdict(order, ERIN) == "ham by tokens"


@pytest.mark.parametrize("proof", ["fail", "none", "untrusted", "unaligned"])
def test_allowing_a_sender_does_not_let_a_forger_in(site, proof):
    site.rule("allow", SHOP)
    assert site.verdict(spam_from(SHOP), ALICE) == "ham by rule"
    assert site.verdict(spam_from(SHOP, proof=proof), ALICE) == "spam by tokens"
    site.filter.learn(spam_from(CLIENT, 1), "ham", ALICE)
    assert site.verdict(spam_from(CLIENT, proof=proof), ALICE).endswith("by tokens")


def test_one_rescue_and_two_junkings_make_a_sender_known_to_that_user_alone(site):
    rescue = site.filter.learn(spam_from(SHOP, 1), "ham", "alice")
    assert site.verdict(spam_from(SHOP), "sales@example.org") == "ham by known-sender"
    assert site.verdict(spam_from(SHOP), DIRK) == "spam by tokens"
    issue = sent_by(CLIENT, "ham", 800)
    for number, expected in ((801, "ham by tokens"), (802, "spam by known-sender")):
        site.filter.learn(sent_by(CLIENT, "ham", number), "spam", DIRK)
        assert site.verdict(issue, DIRK) == expected
    assert site.verdict(issue, ALICE) == "ham by tokens"
    (known,) = site.filter.users.known_senders(DIRK)
    assert (known.address, known.effect) == (CLIENT, "block")
    site.filter.undo(rescue.lesson_id)
    assert site.verdict(spam_from(SHOP), ALICE) == "spam by tokens"


def test_junking_forgeries_does_not_junk_the_sender_whom_they_imitate(site):
    for number in (1, 2):
        site.filter.learn(spam_from(SHOP, number, proof="none"), "spam", ALICE)
    assert site.verdict(sent_by(SHOP, "ham"), ALICE) == "ham by tokens"
    assert site.verdict(sent_by(SHOP, "ham", proof="none"), ALICE) == "ham by tokens"


def test_outgoing_mail_is_not_tagged_and_lets_its_answers_in(site):
    question = sent_by(CLIENT, "ham", 700)
    site.deliver(question, ALICE)
    headers = f"{LOGGED_IN}In-Reply-To: <ham.700@client.example>\nX-Spam-Flag: YES\n"
    sent = site.deliver(spam_from(ALICE, headers=headers), CLIENT, sender=ALICE)
    assert sent.edits.add == () and "X-Spam-Flag" in sent.edits.remove
    reply, guess = (f"In-Reply-To: <spam.{n}@example.org>\n" for n in (900, 901))
    colleague = "other@client.example"
    assert site.verdict(spam_from(colleague, 2, headers=reply), ALICE) == "ham by reply"
    assert site.verdict(spam_from(colleague, 2, headers=reply), DIRK) == "spam by tokens"
    assert site.verdict(spam_from(colleague, 2, headers=guess), ALICE) == "spam by tokens"
    assert site.verdict(spam_from(CLIENT), ALICE) == "ham by correspondent"
    assert site.verdict(spam_from(CLIENT, proof="none"), ALICE) == "spam by tokens"
    assert site.filter.maintain().answered == 1
    Upkeep(site.database, site.filter.settings).trim(time.time() + 200 * 86_400)
    assert site.filter.classify(spam_from(CLIENT), ALICE).label == "spam"


def test_an_automatic_reply_makes_no_correspondent(site):
    away = sent_by(ALICE, "ham", headers=f"{LOGGED_IN}Auto-Submitted: auto-replied\n")
    site.deliver(away, CLIENT, sender=ALICE)
    assert site.verdict(spam_from(CLIENT), ALICE) == "spam by tokens"


def test_a_login_counts_only_in_the_topmost_header_and_only_if_trusted(site):
    below = spam_from(ALICE, headers=f"Received: from x (x [192.0.2.9])\n\tby mx\n{LOGGED_IN}")
    assert site.verdict(below, DIRK) == "spam by tokens"
    site.configure(feedback={"trust_received_login": False})
    assert site.verdict(spam_from(ALICE, headers=LOGGED_IN), DIRK) == "spam by tokens"


def test_an_account_that_sends_much_spam_is_named(site):
    for number in range(12):
        site.deliver(spam_from(ALICE, number, headers=LOGGED_IN), CLIENT, sender=ALICE)
    (suspect,) = suspect_accounts(site.database, site.filter.settings, time.time())
    assert (suspect.login, suspect.spam) == (ALICE, 12)
    assert site.filter.stats().scanned.ham == 0


def test_own_thresholds_and_unfiltered_users(site):
    users = {"unfiltered": ["@other.example"], "spam_thresholds": {DIRK: 1 - 1e-15}}
    site.configure(users=users)
    mild = message("spam", 900, subject="note", body="cheap pills")
    found = [site.verdict(mild, to) for to in (ALICE, DIRK, ERIN)]
    assert found == ["spam by tokens", "unsure by tokens", "ham by unfiltered"]


def test_one_copy_is_spam_only_if_it_is_for_each_and_shows_nobodys_verdict(site):
    site.rule("block", SHOP, user=DIRK)
    order = sent_by(SHOP, "ham")
    alone, plain = site.deliver(order, DIRK), site.deliver(order, ALICE)
    assert alone.edits.add[0][1].endswith(f"; decided_by=rule; user={DIRK}")
    for to in ((ALICE, DIRK), ("all@example.org",)):
        shared = site.deliver(order, *to)
        assert str(shared.edits).replace(shared.id, plain.id) == str(plain.edits)
    deliveries = require_entry(site.database, site.deliver(order, ALICE, DIRK).id).deliveries
    assert [(x.user, x.verdict.label) for x in deliveries] == [(ALICE, "ham"), (DIRK, "spam")]
    site.rule("block", SHOP, user=ALICE)
    assert site.deliver(order, ALICE, DIRK).verdict.label == "spam"


def test_rules_hold_while_the_store_is_away(site, tmp_path):
    site.rule("allow", SHOP, user=ALICE)
    site.deliver(spam_from(SHOP), ALICE)
    site.database.close()
    (tmp_path / "store.db").unlink()
    decision = site.worker.check(Envelope("smtp", "", (ALICE,)), spam_from(SHOP))
    assert (decision.verdict.label, decision.verdict.decided_by) == ("ham", "rule")


def test_export_and_erase_cover_rules_and_correspondents(database_url, tmp_path):
    first, second = Site(train(f"sqlite:///{tmp_path}/first.db")), Site(database_url)
    with first.database, second.database:
        first.rule("allow", SHOP, user=ALICE)
        first.deliver(sent_by(ALICE, "ham", headers=LOGGED_IN), CLIENT, sender=ALICE)
        import_lines(second.database, export_lines(first.database))
        assert second.rule("block", "@junk.example").id == 2
        found = [second.verdict(spam_from(sender), ALICE) for sender in (SHOP, CLIENT)]
        assert found == ["ham by rule", "ham by correspondent"]
        second.filter.users.erase([ALICE])
        assert find_entries(second.database, EntryFilter(), 9) == []
        assert b"alice" not in b"".join(export_lines(second.database))
        assert second.verdict(spam_from(CLIENT), ALICE) == "spam by tokens"


@pytest.mark.parametrize(
    ("action", "sender", "owner"),
    [("allow", "@com", {}), ("block", "two words", {}), ("block", SHOP, {"user": ""})],
)
def test_a_rule_that_cannot_be_meant_is_refused(site, action, sender, owner):
    with pytest.raises(InputError):
        site.rule(action, sender, **owner)
    assert find_rules(site.database) == []


def test_the_rules_command(sqlite_url):
    def rules(*arguments, **options):
        return run("--database", sqlite_url, "rules", *arguments, **options)

    assert "no sender can be proven" in rules("add", "allow", SHOP).stderr
    assert [x["sender"] for x in json_lines(rules("list", "--json"))] == [SHOP]
    assert "Removed rule 1" in rules("remove", "1").stdout
    assert "no such rule: 1" in refusal(rules("remove", "1", check=False))


def test_with_lmtp_each_recipient_gets_their_own_verdict(site, serve):
    site.rule("block", SHOP, user=DIRK)
    to = [f"<{name}>".encode() for name in (ALICE, DIRK, ERIN)]
    with NextHop(lmtp=True) as hop:
        config = {"smtp": {"protocol": "lmtp"}, "relay": {"protocol": "lmtp"}, **CONFIG}
        daemon = serve(hop, database=site.filter.settings.database, **config)
        client = SmtpClient(daemon.port, lmtp=True)
        assert client.send(sent_by(SHOP, "ham"), *to) == [250, 250, 250]
        copies = [(x.recipients, verdict_of(x.data).label) for x in hop.deliveries]
        assert copies == [([ALICE], "ham"), ([ERIN], "ham"), ([DIRK], "spam")]
        assert hop.commands.count(b"DATA") == 2
        assert b"dirk" not in hop.deliveries[0].data
        hop.faults["dot"] = lambda line: b"452 4.2.2 Full" if b"dirk" in line else None
        assert client.send(sent_by(SHOP, "ham"), *to) == [250, 452, 250]
        hop.faults["DATA"] = b"421 Closing"
        assert client.send(sent_by(SHOP, "ham"), *to) == [451, 451, 451]


def test_a_rules_id_is_never_used_again(site, tmp_path):
    first = site.filter.rules.remove(site.rule("block", "@old.example").id)
    with Database(f"sqlite:///{tmp_path}/copy.db") as copy:
        import_lines(copy, export_lines(site.database))
        for rules in (site.filter.rules, Filter(Settings(), copy).rules):
            second = rules.add("block", "@new.example")
            with pytest.raises(InputError, match="no such rule"):
                rules.remove(first.id)
            assert [rule.id for rule in rules.find()] == [second.id]


@pytest.mark.parametrize("alias", [ALICE, "desk@example.org"])
def test_a_copy_that_is_forwarded_outside_leaves_the_local_user_their_verdict(site, alias):
    site.filter.learn(message("ham", 500), "spam", ALICE)
    site.configure(users={"aliases": {alias: [ALICE, "alice@webmail.example"]}})
    assert site.verdict(message("ham", 500), alias) == "spam by tokens"
    site.configure(users={"aliases": {alias: [ALICE, ERIN]}, "domains": ["other.example"]})
    assert site.deliver(message("ham", 500), alias).verdict.label == "ham"
