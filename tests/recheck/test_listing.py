import time

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.recheck.campaigns import watch_for_campaigns
from bayesmilter.recheck.listing import Selection, find_differences
from bayesmilter.records.journal import Move
from bayesmilter.store.db.database import Database
from bayesmilter.store.journal import entries
from bayesmilter.store.journal.trimming import trim_journal
from bayesmilter.store.people.rules import remove_rule
from tests.support.campaign import ANN, BOB, CAT, DAN, Site, phish
from tests.support.mail import message, mixed_message, verdict_of


def test_one_report_finds_the_other_copies_and_nothing_else(database_url, monkeypatch):
    monkeypatch.setattr(entries, "_PAGE", 2)
    with Site(database_url) as site:
        site.scan(phish(1), ANN)
        site.scan(phish(2), BOB, "Cat+shop@example.org")
        for label in ("spam", "ham", "ham"):
            site.scan(message(label, 900), BOB)
        assert site.differences() == []
        site.filter.learn(phish(1), "spam", ANN)
        listing = site.listing()
        assert (listing.checked, listing.unchecked, listing.warning) == (5, 0, "")
        assert [(x.recipient, x.user, x.message_id, x.now.label) for x in listing.differences] == [
            (BOB, BOB, "<phish.2@portal.example>", "spam"),
            ("cat+shop@example.org", CAT, "<phish.2@portal.example>", "spam"),
        ]
        assert listing.differences[0].now.log_odds == site.filter.classify(phish(2), BOB).log_odds
        assert find_differences(site.filter, Selection(time.time() + 1)).checked == 0


def test_good_mail_in_junk_is_listed_once_the_wrong_report_is_undone(site):
    lesson = site.filter.learn(phish(1), "spam", ANN).lesson_id
    site.scan(phish(2), BOB)
    assert site.differences() == []
    site.filter.undo(lesson)
    (found,) = site.listing().differences
    assert (found.user, found.was) == (BOB, "spam")


def test_each_user_is_judged_by_their_own_model_and_settings(site):
    site.scan(phish(2), BOB, CAT, DAN)
    site.filter.learn(phish(1), "spam")
    site.filter.learn(phish(3), "ham", BOB)
    site.filter.set_standing(BOB, "muted")
    site.configure(users={"unfiltered": [CAT]})
    assert site.differences() == [(DAN, "spam")]


def test_a_lower_threshold_counts_only_for_its_user(site):
    site.scan(phish(1), ANN, BOB)
    own = site.filter.classify(phish(1)).probability / 2
    site.configure(users={"spam_thresholds": {BOB: own}}, policy={"ham_threshold": own / 2})
    assert site.differences() == [(BOB, "spam")]


def test_a_users_own_report_is_never_overruled(site):
    site.scan(phish(1), ANN, BOB)
    site.filter.learn(phish(1), "ham", ANN)
    site.filter.learn(phish(1), "spam")
    site.filter.learn(phish(2), "spam", ANN)
    site.filter.learn(phish(3), "spam", ANN)
    assert site.filter.classify(phish(4), ANN).label == "spam"
    assert site.differences() == [(BOB, "spam")]


def test_an_alias_stands_for_each_of_its_readers_once(site):
    site.configure(users={"aliases": {"sales@example.org": [ANN, BOB]}})
    site.scan(phish(2), "sales@example.org", BOB)
    site.filter.learn(phish(1), "spam")
    assert site.differences() == [(ANN, "spam"), (BOB, "spam")]


def signed(domain):
    return f"Authentication-Results: mx.example.org; dkim=pass header.d={domain}\r\n"


def test_an_allow_rule_keeps_the_real_sender_out_of_junk_but_no_forger(site):
    site.configure(tokenizer={"authserv_ids": ["mx.example.org"]})
    site.scan(phish(2, headers=signed("portal.example")), ANN, BOB)
    site.scan(phish(3), CAT)
    site.filter.learn(phish(1), "spam")
    for user in (ANN, CAT):
        site.add_rule("allow", "@portal.example", user)
    assert site.differences() == [(BOB, "spam"), (CAT, "spam")]


def test_a_new_rule_reaches_mail_that_is_already_delivered(site):
    site.configure(tokenizer={"authserv_ids": ["mx.example.org"]})
    site.scan(message("ham", 900), ANN, BOB)
    site.scan(message("spam", 900, headers=signed("example.net")), CAT, DAN)
    site.add_rule("block", "@example.com", ANN)
    site.add_rule("allow", "@example.net", CAT)
    assert site.differences() == [(ANN, "spam"), (CAT, "ham")]
    assert {x.now.decided_by for x in site.listing().differences} == {"rule"}


def test_without_proof_nothing_leaves_junk_by_a_rule(site):
    site.scan(message("spam", 900), ANN)
    site.add_rule("allow", "@example.net")
    assert site.differences() == []


def test_what_a_removed_rule_decided_is_left_to_the_tokens(site):
    rule = site.add_rule("block", "@example.com")
    site.scan(message("ham", 900), ANN)
    assert site.differences() == []
    remove_rule(site.database, rule.id)
    assert site.differences() == [(ANN, "ham")]


def test_replies_and_outgoing_mail_stay_where_they_are(site):
    site.scan(phish(2, "<question@example.org>"), "helpdesk@portal.example", login=ANN)
    site.scan(phish(3, headers="In-Reply-To: <question@example.org>\r\n"), ANN, BOB)
    site.filter.learn(phish(1), "spam")
    assert site.differences() == [(BOB, "spam")]
    assert site.listing().checked == 1


@pytest.mark.parametrize(("route", "expected"), [("lmtp", []), ("milter", [(ANN, "spam")])])
def test_a_copy_for_several_users_was_filed_by_the_tag_that_it_bore(site, route, expected):
    site.add_rule("block", "@example.com", ANN)
    site.scan(message("ham", 900), ANN, BOB, route=route)
    assert site.differences() == expected


def test_a_campaign_is_found_however_old_and_without_other_mail(site):
    site.clock = lambda: time.time() - 30 * 3600
    users = [f"user{number}@example.org" for number in range(12)]
    ids = [verdict_of(site.scan(phish(number), user)).id for number, user in enumerate(users)]
    site.scan(message("ham", 900), ANN)
    site.add_rule("block", "@example.com", ANN)
    site.filter.learn_scanned(ids[0], "spam")
    assert find_differences(site.filter, Selection()).differences == []
    found = find_differences(site.filter, Selection(like=ids[0])).differences
    assert [x.user for x in reversed(found)] == users
    assert site.differences(like=ids[0], text="user7@example.org") == [(users[7], "spam")]


def test_mail_leaves_junk_only_if_it_is_clearly_ham(site):
    doubtful = next(
        raw
        for raw in map(mixed_message, range(99))
        if 0.2 < site.filter.classify(raw).probability < 0.99
    )
    site.configure(policy={"spam_threshold": 0.15, "ham_threshold": 0.15})
    assert verdict_of(site.scan(doubtful, ANN)).label == "spam"
    site.configure(policy={"spam_threshold": 0.999, "ham_threshold": 0.999})
    assert site.filter.classify(doubtful).label == "ham"
    assert site.differences() == []


def test_a_campaign_in_many_inboxes_is_a_warning_that_leads_to_it(site):
    def warnings():
        watch_for_campaigns(site.filter)
        return [x for x in site.filter.figures.warnings() if x.code == "campaign"]

    users = [f"user{number}@example.org" for number in range(7)]
    ids = [verdict_of(site.scan(phish(number), user)).id for number, user in enumerate(users)]
    site.scan(message("ham", 900), *users)
    site.filter.learn(message("ham", 900), "spam", users[0])  # one user is tired of a newsletter
    assert warnings() == []
    for number in (0, 1):
        site.filter.learn(phish(number), "spam", users[number])
    (warning,) = warnings()
    assert ("5 inboxes" in warning.message, warning.link) == (True, f"recheck?like={ids[0]}")
    assert [user for user, _ in site.differences(like=ids[0])] == users[2:]
    site.filter.journal.save_moves(
        [Move(ids[2], users[2], time.time(), "spam", "INBOX", "Junk", "g")]
    )
    assert warnings() == []


def test_it_says_what_it_could_not_check(site):
    site.configure(journal={"max_token_entries": 1})
    for number in (1, 2, 3):
        site.scan(phish(number), ANN)
    trim_journal(site.database, site.settings.journal, time.time())
    listing = site.listing()
    assert (listing.checked, listing.unchecked) == (1, 2)
    assert "2 message(s) could not be checked" in listing.warning
    assert "journal.max_token_entries" in listing.warning


def test_the_defaults_keep_a_day_of_a_hundred_thousand_messages():
    journal = Settings().journal
    assert min(journal.max_token_entries, journal.max_entries) > 100_000
    assert journal.token_days > 1


def test_an_untrained_filter_does_not_call_all_junk_good(sqlite_url):
    with Database(sqlite_url) as database, pytest.raises(InputError, match="untrained"):
        find_differences(Filter(Settings(), database), Selection())


def test_the_console_is_no_user(site):
    site.configure(feedback={"login_domain": "example.org"})
    site.scan(phish(1), "admin@example.org")
    site.filter.learn(phish(1), "spam", reporter="admin", route="api")
    assert site.differences() == [("admin@example.org", "spam")]
    assert [x.reports for x in site.filter.figures.groups("user")] == [0]
