"""A name decides only where it is proven, the latest act wins, and in doubt the tokens decide."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.splice import splice
from bayesmilter.recheck.listing import Selection, find_differences
from tests.people.test_verdicts import ALICE, DIRK, LOGGED_IN, Site
from tests.support.command import json_lines, refusal, run
from tests.support.daemon import train
from tests.support.mail import message, verdict_of
from tests.support.name_server import silent_name_server
from tests.support.smtp_client import SmtpClient
from tests.support.spamd_client import ask_spamd
from tests.support.store import record_scans

BANK, BOB, LIST = "notices@bank.example", "bob@partner.example", "garden@lists.example"
THROUGH_THE_LIST = f"List-Id: <garden.lists.example>\nList-Post: <mailto:{LIST}>\n"
CITING = "References: <ham.700@example.org>\n"


@pytest.fixture
def site(sqlite_url, signers):
    """As `setup` leaves it: no Authentication-Results are trusted."""
    site = Site(train(sqlite_url))
    site.configure(dkim=signers.settings, tokenizer={"authserv_ids": []})
    with site.database:
        yield site


def claiming(sender, label="spam", number=900, headers=""):
    raw = message(label, number, headers=headers)
    raw = re.sub(rb"(?m)^From: .*\r", f"From: {sender}\r".encode(), raw)
    return re.sub(rb"(?m)^(Message-ID: <.*)@.*>", rb"\1@%b>" % sender.split("@")[1].encode(), raw)


@pytest.fixture
def signed(signers):
    def signed(sender, *arguments, **options):
        return signers.signed(claiming(sender, *arguments, **options), sender.partition("@")[2])

    return signed


def alice_writes(site, *to):
    site.deliver(claiming(ALICE, "ham", 700, LOGGED_IN), *to, sender=ALICE)


@pytest.fixture
def block(site, signed):
    def block(sender, user=ALICE, numbers=(801, 802), **options):
        for number in numbers:
            site.filter.learn(signed(sender, "ham", number, **options), "spam", user)

    return block


def test_a_signature_proves_an_allowed_sender_and_all_say_so(site, signed):
    rule = site.rule("allow", "@bank.example")
    genuine, forged = site.deliver(signed(BANK), ALICE), site.deliver(claiming(BANK), ALICE)
    assert "; decided_by=rule; proof=dkim:bank.example;" in genuine.edits.add[0][1]
    assert (genuine.verdict.label, genuine.verdict.rule_id) == ("ham", rule.id)
    assert re.fullmatch("spam; .*; proof=unsigned", forged.edits.add[0][1])
    kept = [site.filter.journal.entry(x.id).verdict for x in (genuine, forged)]
    assert [x.proof for x in kept] == ["dkim:bank.example", "unsigned"]
    assert kept[0].detail == f"{rule} (proven by DKIM for bank.example)"
    assert kept[1].detail.endswith("not authenticated: it has no DKIM signature")
    assert site.filter.explain(signed(BANK), ALICE).detail == kept[0].detail
    assert site.verdict(signed(BANK) + b"more\r\n", ALICE) == "spam by tokens"


def test_mail_costs_no_look_up_unless_a_proof_would_change_its_verdict(site, signed, signers):
    site.rule("allow", "@bank.example", user=ALICE)
    asked = signers.questions()
    assert site.verdict(signed(BANK, "ham"), ALICE) == "ham by tokens"
    assert site.verdict(signed(BANK), DIRK) == "spam by tokens"
    site.filter.learn(signed(BOB), "ham", ALICE)
    probe = signers.signed(claiming(BANK, "spam", 9, THROUGH_THE_LIST), "lists.example")
    assert site.verdict(probe, ALICE) == "spam by tokens"
    assert signers.questions() == asked


def test_recheck_uses_the_journals_proof_and_junks_nothing_for_want_of_one(site, signed):
    rule = site.rule("allow", BANK)
    proven = site.deliver(signed(BANK), ALICE)
    site.deliver(signed(BANK, "ham"), ALICE)
    site.configure(policy={"spam_threshold": 1e-300, "ham_threshold": 1e-300})
    assert find_differences(site.filter, Selection()).differences == []
    site.filter.rules.remove(rule.id)
    assert proven.id in [x.id for x in find_differences(site.filter, Selection()).differences]


def test_only_proven_junkings_block(site, signed, block):
    for number in (1, 2):
        site.filter.learn(claiming(BANK, "spam", number), "spam", ALICE)
    assert site.verdict(claiming(BANK, "ham"), ALICE) == "ham by tokens"
    assert [(x.junked, x.effect) for x in site.filter.users.known_senders(ALICE)] == [(2, "")]
    block(BANK)
    assert site.verdict(claiming(BANK, "ham"), ALICE) == "spam by known-sender"
    site.filter.train([("spam", signed(BOB, "ham", n)) for n in range(810, 822)], DIRK)
    assert site.verdict(signed(BOB, "ham"), DIRK) == "spam by known-sender"


def test_junked_forgeries_do_not_end_a_rescue(site, signed):
    site.filter.learn(claiming(BANK, "ham", 1), "ham", ALICE)
    site.filter.learn(claiming(BANK, "spam", 2), "spam", ALICE)
    assert site.verdict(signed(BANK), ALICE) == "ham by known-sender"


def test_an_address_that_many_share_is_neither_blocked_nor_a_correspondent(site, signed, block):
    alice_writes(site, LIST)
    assert site.verdict(signed(LIST, headers=THROUGH_THE_LIST + CITING), ALICE) == "spam by tokens"
    block(LIST, headers=THROUGH_THE_LIST)
    assert site.verdict(signed(LIST, "ham", headers=THROUGH_THE_LIST), ALICE) == "ham by tokens"
    assert site.filter.users.blocks_since(0) == []


def the_admin_says_ham(site):
    site.filter.learn_scanned(site.deliver(claiming(BOB, "ham", 5), ALICE).id, "ham")


@pytest.mark.parametrize(
    "act",
    [
        lambda site: alice_writes(site, BOB),
        lambda site: site.filter.learn(claiming(BOB, "ham", 5), "ham", ALICE),
        lambda site: site.rule("allow", "@partner.example", user=ALICE),
        lambda site: site.filter.users.unblock("alice", BOB.upper()),
        lambda site: site.filter.users.note_sent_mail(
            ALICE, [(f"To: {BOB}\n\n".encode(), time.time())]
        ),
        the_admin_says_ham,
    ],
)
def test_a_later_act_lifts_a_block_for_that_user(site, block, act):
    block(BOB)
    block(BOB, DIRK)
    act(site)
    assert site.verdict(claiming(BOB, "ham"), ALICE) == "ham by tokens"
    assert site.verdict(claiming(BOB, "ham"), DIRK) == "spam by known-sender"
    assert [(x.user, x.sender) for x in site.filter.users.blocks_since(0)] == [(DIRK, BOB)]
    assert site.filter.users.blocks_since(time.time()) == []
    assert site.filter.users.known_senders(ALICE)[0].effect != "block"


def test_junking_outranks_an_earlier_letter(database_url, signers, signed):
    site = Site(train(database_url))
    site.configure(dkim=signers.settings)
    with site.database:
        alice_writes(site, BOB)
        for number, expected in enumerate(["ham by corr", "spam by tokens", "spam by known"]):
            assert site.verdict(signed(BOB), ALICE).startswith(expected)
            site.filter.learn(signed(BOB, "spam", 800 + number), "spam", ALICE)
        site.filter.users.note_sent_mail(ALICE, [(f"To: {BOB}\n\n".encode(), time.time() - 60)])
        assert len(site.filter.users.blocks_since(0)) == 1
        alice_writes(site, BOB)
        assert site.verdict(signed(BOB), ALICE) == "ham by correspondent"
    run("--database", database_url, "db", "verify")


def test_a_reply_comes_from_someone_whom_the_message_was_sent_to(site, signed):
    site.deliver(claiming(ALICE, "ham", 701, LOGGED_IN), BANK, sender=ALICE)
    alice_writes(site, "Bob+x@partner.example")
    found = [
        site.verdict(make(sender, headers=CITING), ALICE)
        for make, sender in (
            (claiming, BOB),
            (signed, "boss@partner.example"),
            (claiming, "boss@partner.example"),
            (signed, "x@stranger.example"),
            (claiming, BANK),
        )
    ]
    assert found == ["ham by reply"] * 2 + ["spam by tokens"] * 3
    shared_copy = site.deliver(claiming("x@stranger.example", headers=CITING), ALICE, DIRK)
    assert shared_copy.verdict.label == "spam"


def test_answering_spam_that_a_step_let_in_does_not_teach_it_as_ham(site):
    alice_writes(site, BOB)
    assert site.deliver(claiming(BOB, headers=CITING), ALICE).verdict.decided_by == "reply"
    answering = f"{LOGGED_IN}In-Reply-To: <spam.900@partner.example>\n"
    site.deliver(claiming(ALICE, "ham", 701, answering), BOB, sender=ALICE)
    assert site.filter.maintain().answered == 0


def bounce(message_id):
    quoted = f"Message-ID: {message_id}\r\n".encode()
    return claiming("MAILER-DAEMON@far.example") + quoted


@pytest.mark.parametrize(
    "exposure",
    [
        lambda site: site.filter.learn(claiming(BOB, "ham", 5, CITING), "spam", ALICE),
        lambda site: site.filter.learn_scanned(
            site.deliver(claiming(BOB, "ham", 5, CITING), ALICE).id, "spam", ALICE
        ),
        lambda site: site.deliver(claiming(ALICE, "ham", 700, THROUGH_THE_LIST), ALICE),
        lambda site: site.deliver(claiming(BANK, "ham", 5, THROUGH_THE_LIST + CITING), ALICE),
    ],
)
def test_a_message_id_that_strangers_know_stops_counting(site, exposure):
    alice_writes(site, LIST, BOB)
    citing = [claiming(BOB, headers=CITING), claiming(LIST, headers=CITING)]
    citing.append(bounce("<ham.700@example.org>"))
    assert [site.verdict(raw, ALICE) for raw in citing] == ["ham by reply"] * 3
    assert site.verdict(bounce("<guess@example.org>"), ALICE) == "spam by tokens"
    exposure(site)
    assert [site.verdict(raw, ALICE) for raw in citing] == ["spam by tokens"] * 3


def test_rules_by_list_id(site, signers):
    post = claiming(BOB, headers=THROUGH_THE_LIST)
    site.rule("block", "@partner.example")
    site.rule("allow", "List-Id: Gardening <Garden.lists.example>")
    assert site.verdict(signers.signed(post, "lists.example"), ALICE) == "ham by rule"
    assert site.verdict(signers.signed(post, "partner.example"), ALICE) == "spam by rule"
    assert site.rule("block", "list:garden.lists.example").replaced.action == "allow"
    assert site.verdict(claiming(BANK, "ham", 1, THROUGH_THE_LIST), ALICE) == "spam by rule"


@pytest.mark.parametrize(
    ("typed", "owner"),
    [
        ("Example.org", "@example.org"),
        ("@shop.co.uk", "@shop.co.uk"),
        ("other.example", "@other.example"),
        ("john.doe", "john.doe@example.org"),
    ],
)
def test_a_bare_domain_as_the_owner_is_that_domain(site, typed, owner):
    assert site.rule("block", BANK, user=typed).owner == owner


def test_a_login_that_looks_like_a_domain_is_the_user_who_gets_mail(sqlite_url):
    with Filter(Settings(database=sqlite_url, feedback={"login_domain": "example.org"})) as site:
        record_scans(site.database, message("ham"), to=("anna.li@example.org",))
        assert site.rules.add("block", BANK, "Anna.Li").owner == "anna.li@example.org"


@pytest.mark.slow
def test_a_plain_list_is_imported_whole_or_not_at_all(database_url):
    def rules(*arguments, **options):
        return run("--database", database_url, "rules", *arguments, **options)

    text = (
        "# From the old server\r\n\r\nBob@Partner.example  # Bob\r\n*@*.bank.example\r\n"
        "whitelist_from *@one.example a#b@two.example\r\nbücher.example\r\n<g.lists.example>\r\n"
        "bob@partner.example"
    )
    rules("add", "block", BOB)
    done = rules("import", "allow", "-", "--json", stdin=text.encode("utf-16"))
    assert json_lines(done) == [{"imported": 6, "replaced": 1}]
    exported = f"{BOB} @bank.example @one.example a#b@two.example @xn--bcher-kva.example"
    assert rules("export", "allow").stdout.split() == [*exported.split(), "list:g.lists.example"]
    wrong = rules("import", "block", "-", stdin=text.encode("utf-8-sig"), check=False)
    assert "line 5: whitelist_from is not for a list to block" in refusal(wrong)
    assert "It replaced the rule to allow them" in rules("add", "block", BOB).stdout


@pytest.mark.parametrize("line", ["/.*@x/i", "a*@x.example", "a@x.example b@x.example", "@com"])
def test_a_line_that_cannot_be_meant_is_named(site, line):
    with pytest.raises(InputError, match="line 2: "):
        site.filter.rules.add_list("allow", f"{BOB}\n{line}")
    assert site.filter.rules.find() == []


def test_the_milters_seal_carries_a_login_to_delivery_and_fits_no_other_mail(site):
    site.configure(milter={"listen": 1, "score_incoming": False})
    site.worker.refresh()
    raw = claiming(ALICE)

    def submitted(*to):
        return splice(raw, site.worker.check(Envelope("milter", ALICE, to, login=ALICE), raw).edits)

    sealed = submitted(DIRK, BOB)
    assert submitted(BOB) == raw
    delivered = site.deliver(sealed, DIRK)
    assert (delivered.verdict.decided_by, splice(sealed, delivered.edits)) == ("outgoing", raw)
    assert site.verdict(sealed + b"casino\r\n", DIRK) == "spam by tokens"


@pytest.mark.slow
def test_a_dead_name_server_holds_up_only_the_message_that_needs_it(
    site, signed, serve, hop, sqlite_url
):
    site.rule("allow", BANK)
    with silent_name_server() as (dead, server), ThreadPoolExecutor() as pool:
        daemon = serve(hop, database=sqlite_url, dkim=dead, policy={"reject_above": 0.9999})
        waiting = pool.submit(SmtpClient(daemon.port).send, signed(BANK))
        server.recv(512)
        assert SmtpClient(daemon.port).send(claiming(BOB, "ham")) == 250
        assert waiting.result() == 250
    assert [verdict_of(x.data).label for x in hop.deliveries] == ["ham", "spam"]
    assert b"; proof=no-answer" in hop.deliveries[1].data


def test_spamds_clients_name_no_login(serve, tmp_path):
    serve(spamd={"listen": f"unix:{tmp_path}/spamd"}, feedback={"trust_received_login": True})
    forged = b"From x Mon Jan  4 10:00:00 2027\r\n" + claiming(ALICE, headers=LOGGED_IN)
    assert ask_spamd(tmp_path / "spamd", b"REPORT", forged)[1].startswith(b"spam;")
