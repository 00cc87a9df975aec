import base64
from email import message_from_bytes, policy

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.filter import Filter
from bayesmilter.judging.reading import Reading
from bayesmilter.store.ledger.lessons import LessonFilter, find_lessons
from bayesmilter.store.models.copies import QueriedModel
from bayesmilter.tokenizer.typed import typed_token
from tests.support.command import json_lines, run
from tests.support.mail import forward, message, mixed_message
from tests.support.store import corrections, held_reasons, learned

ORIGINAL = message("spam", 100, subject="original")
LESSON = [("user@example.org", "spam", "original")]
BASE64 = "\r\nContent-Transfer-Encoding: base64"
LOGGED_IN = (
    b"Received: from a (b [198.51.100.1])\r\n\t(Authenticated sender: Login)\r\n"
    b"\tby mx.example.org (Postfix) with ESMTPSA id 1\r\n"
)
NOT_LOGGED_IN = b"Received: from a (b [198.51.100.1])\r\n\tby mx (Postfix) with ESMTP id 1\r\n"
STRANGER = {"client_address": "198.51.100.1"}
BY_HEADER = STRANGER | {"config": {"feedback": {"trust_received_login": True}}}


@pytest.mark.parametrize(
    "raw",
    [
        forward(ORIGINAL),
        forward(b"X-Bayesmilter: ham\nReceived: x\n" + ORIGINAL.replace(b"\r", b"")),
        forward(ORIGINAL.replace(b"Subject: ", b"Subject: [SPAM] ")),
        forward(ORIGINAL, part="Content-Type: message/rfc822" + BASE64, pack=base64.encodebytes),
        forward(
            ORIGINAL,
            part="Content-Type: application/octet-stream" + BASE64,
            pack=base64.encodebytes,
        ),
        forward(ORIGINAL, part='Content-Type: text/plain; name="a.EML"'),
        b"Resent-From: user@example.org\r\n" + ORIGINAL,
        ORIGINAL,
    ],
    ids=[
        "attached",
        "delivered",
        "tagged",
        "base64",
        "octet-stream",
        "eml",
        "resent",
        "redirected",
    ],
)
def test_the_original_is_learned_and_never_the_wrapper(report, database, raw):
    report(raw, to=("SPAM@Example.org",))
    report(raw)
    assert corrections(database) == LESSON
    assert (
        find_lessons(database, LessonFilter(), 1)[0].identity
        == Reading(ORIGINAL, Settings()).message.identity()
    )
    assert not QueriedModel(database, "full").look_up(typed_token("wrapperword")[1])[0].any()


def test_every_attachment_is_learned_and_the_latest_label_wins(report, database):
    report(forward(ORIGINAL, message("spam", 101)))
    assert learned(database) == (62, 60)
    report(forward(ORIGINAL), to=("ham@example.org",))
    assert learned(database) == (61, 61)
    report(forward(ORIGINAL), to=("forget@example.org",))
    assert learned(database) == (61, 60)


@pytest.mark.parametrize(
    ("received", "how", "reporter"),
    [
        (b"", STRANGER | {"login": "Login", "route": "milter"}, "login@example.org"),
        (LOGGED_IN, BY_HEADER, "login@example.org"),
        (b"", STRANGER, None),
        (b"", {"client_address": ""}, None),
        (b"", {"sender": ""}, None),
        (b"Auto-Submitted: auto-replied\r\n", {}, None),
        (LOGGED_IN, STRANGER, None),
        (NOT_LOGGED_IN + LOGGED_IN, BY_HEADER, None),
        (LOGGED_IN, BY_HEADER | {"route": "milter"}, None),
        (NOT_LOGGED_IN.replace(b"from a", b"from (Authenticated sender: x)"), BY_HEADER, None),
    ],
)
def test_who_may_teach(report, database, hop, received, how, reporter):
    report(received + forward(ORIGINAL), **how)
    assert corrections(database) == ([(reporter, "spam", "original")] if reporter else [])
    assert held_reasons(database) == ([] if reporter else ["untrusted"])
    assert hop.deliveries == []


def test_the_daily_cap_holds_the_rest(report, database):
    capped = {"feedback": {"daily_cap": 2}}
    report(forward(*(message("spam", n) for n in (100, 101, 102))), config=capped)
    report(
        forward(message("spam", 103), sender="b@example.org"), config=capped, sender="b@example.org"
    )
    assert (learned(database), held_reasons(database)) == ((63, 60), ["over-cap"])


def test_held_reports_are_bounded_for_each_reason(report, database):
    config = {"feedback": {"max_held": 2}}
    report(forward(), config=config)
    for number in range(5):
        report(forward(message("spam", number)), config=config, **STRANGER)
    assert held_reasons(database) == ["unusable", "untrusted", "untrusted"]


def test_the_admin_sees_and_accepts_a_held_report(report, database, sqlite_url):
    def feedback(*arguments):
        return run("feedback", *arguments, "--database", sqlite_url)

    report(forward(ORIGINAL), **STRANGER)
    report(forward(ORIGINAL), to=("spam@example.org", "ham@example.org"))
    both, untrusted = (held["id"] for held in json_lines(feedback("held", "--json")))
    assert "198.51.100.1 is not in feedback.trusted_networks" in feedback("held").stdout
    assert feedback("show", untrusted).output == forward(ORIGINAL)
    feedback("accept", untrusted)
    feedback("discard", both)
    assert (corrections(database), held_reasons(database)) == (LESSON, [])


def test_a_receipt_tells_the_scores_and_cannot_loop(report, hop):
    always = {"feedback": {"receipts": "always"}}
    subject = "=?utf-8?q?hi=0D=0ABcc:_victim@example.net?="
    report(forward(message("ham", 100, subject=subject)), config=always)
    (delivery,) = hop.deliveries
    receipt = message_from_bytes(delivery.data, policy=policy.default)
    assert (delivery.recipients, receipt["Bcc"]) == (["user@example.org"], None)
    assert delivery.commands[0].upper().startswith(b"MAIL FROM:<>")
    assert receipt["Auto-Submitted"] == "auto-replied"
    assert all(x in receipt.get_content() for x in ("Learned as spam", "before: ham", "now:"))
    report(delivery.data, config=always)
    assert len(hop.deliveries) == 1


def held_from_frank(report, database):
    """Returns a filter, and the id of a report by that login which went to two addresses."""
    both = "spam@example.org", "ham@example.org"
    report(forward(mixed_message(1)), to=both, route="milter", login="frank")
    site = Filter(Settings(feedback={"login_domain": "example.org"}), database)
    return site, site.held.find(reporter="frank")[0].id


def test_an_accepted_report_is_its_users_with_the_admins_weight(report, database):
    site, held = held_from_frank(report, database)
    site.learn(message("spam", 200), "spam", "frank")
    FeedbackDesk(site).accept(held, "spam")
    assert [(x.name, x.spam) for x in site.reporters()] == [("frank@example.org", 2)]
    assert len(site.lessons(user="frank")) == len(site.lessons(reporter="frank")) == 2
    site.learn(mixed_message(1), "ham", "dirk")
    assert site.classify(mixed_message(1)).label == "spam"
    assert site.set_standing("frank", "muted") == 2
    assert site.classify(mixed_message(1)).label == "ham"


def test_a_muted_users_report_is_not_said_to_be_learned(report, database):
    site, held = held_from_frank(report, database)
    site.set_standing("frank", "muted")
    with pytest.raises(InputError, match="is muted"):
        FeedbackDesk(site).accept(held, "spam")
    assert (corrections(database), held_reasons(database)) == ([], ["unusable"])


def test_a_report_by_a_login_that_names_nobody_is_held(report, database):
    report(forward(ORIGINAL), route="milter", login="Name <>")
    assert (corrections(database), held_reasons(database)) == ([], ["untrusted"])
