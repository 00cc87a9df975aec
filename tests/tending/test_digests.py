"""The digest in a real Dovecot, and users' answers to it."""

import re
import time
from email import message_from_bytes
from email.policy import default
from string import ascii_lowercase

import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.feedback.desk import FeedbackDesk
from bayesmilter.mail.envelope import Envelope
from bayesmilter.recheck.mailboxes import Mailboxes
from bayesmilter.tending import digests as sending
from bayesmilter.tending.tender import Tender
from tests.support.campaign import phish
from tests.support.filing import deliver, ids_in, new_user, reading
from tests.support.mail import forward, message, newsletter, sent_by, verdict_of


def send(site):
    assert sending.send_digests(site.filter, Mailboxes(site.settings), "host") == []


def digests_of(dovecot, user):
    return [raw for raw in dovecot.messages(user) if raw.startswith(b"X-Bayesmilter: digest;")]


def text_of(raw):
    return message_from_bytes(raw, policy=default).get_body(["plain"]).get_content()


def follow(site, digest, verb, login, **envelope):
    subject = re.search(rf"subject=({verb}\S+)", text_of(digest))[1]
    answer(site, f"From: a@example.org\r\nSubject: {subject}\r\n\r\n", login, **envelope)


def reply(site, digest, text, login):
    cited = message_from_bytes(digest)["Message-ID"]
    head = f"From: a@example.org\r\nSubject: Re: Junk\r\nIn-Reply-To: {cited}\r\n"
    answer(site, f"{head}Content-Type: text/html\r\n\r\n<div>{text}</div><p>Ann", login)


def answer(site, text, login, to="ham@example.org", **envelope):
    envelope = Envelope("milter", recipients=(to,), login=login, **envelope)
    FeedbackDesk(site.filter).receive(envelope, text.encode())
    Tender(site.filter).move_mail()


def refusals(site):
    return [held.detail for held in site.filter.held.find()]


def lose(site, dovecot, user, number=1):
    entry = deliver(site, dovecot, newsletter(number), user)
    assert entry in ids_in(dovecot, user, "Junk")
    return entry


def fill_junk(site, count):
    """Only a fifth of the site's Junk is listed. This user is asked about none of it."""
    site.filter.digests.set_stopped("other@example.org", True)
    for number in range(count):
        site.scan(message("spam", 1000 + number), "other@example.org")


def tomorrow(monkeypatch):
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 86_400)


def test_lost_mail_is_listed_once_and_one_step_rescues_it(site_with, each_dovecot, monkeypatch):
    dovecot, site = each_dovecot, site_with(each_dovecot)
    ann, bob = new_user(), new_user()
    lost, _ = lose(site, dovecot, ann), lose(site, dovecot, ann, 2)
    with reading(dovecot, ann, "Junk") as (client, uids):
        client.add_flags(uids[1], ["\\Seen"])
    for number, user in enumerate([ann] * 3 + [bob] * 5):
        deliver(site, dovecot, message("spam", 900 + number), user)
    send(site)
    (digest,) = digests_of(dovecot, ann)
    assert re.findall(r"(?m)^\d+\. (.*?)\r?$", text_of(digest)) == ["Club news 1"]
    for words in ("news @ club·example", "3 more new messages", "common in spam: "):
        assert words in text_of(digest)
    assert digests_of(dovecot, bob) == []

    third = lose(site, dovecot, ann, 3)
    send(site)
    follow(site, digest, "rescue", ann)
    follow(site, digest, "rescue", ann)
    assert [verdict_of(raw).id for raw in dovecot.messages(ann)[1:]] == [lost]
    assert [x.label for x in site.filter.lessons(user=ann)] == ["ham"]
    later = sent_by("news@club.example", "spam")
    assert [site.filter.classify(later, user).label for user in (ann, bob)] == ["ham", "spam"]

    tomorrow(monkeypatch)
    send(site)
    _, second = digests_of(dovecot, ann)
    assert re.findall(r"(?m)^\d+\. (.*?)\r?$", text_of(second)) == ["Club news 3"]
    reply(site, second, "1", ann)
    assert third not in ids_in(dovecot, ann, "Junk")


@pytest.mark.slow
def test_it_has_ten_lines_at_most(site_with, dovecot, database_url):
    site, user = site_with(dovecot, database_url), new_user()
    fill_junk(site, 48)
    for number in range(12):
        deliver(site, dovecot, newsletter(number), user)
    send(site)
    (text,) = map(text_of, digests_of(dovecot, user))
    assert (text.count("Rescue: "), "2 more new" in text) == (10, True)


def test_a_forwarded_digest_gives_nobody_anything(site, dovecot):
    ann, bob = new_user(), new_user()
    lost = lose(site, dovecot, ann)
    send(site)
    (digest,) = digests_of(dovecot, ann)
    follow(site, digest, "rescue", bob)
    follow(site, digest, "stop", "", sender=ann, client_address="192.0.2.7")
    follow(site, digest, "rescue", "", sender=ann, client_address="198.51.100.7")
    follow(site, digest, "rescue", ann, to="spam@example.org")
    reply(site, digest, "1 2", ann)
    reply(site, digest, "What is this?", ann)
    assert (ids_in(dovecot, ann, "Junk"), site.filter.lessons(route="address")) == ([lost], [])
    causes = ["not sent to you", "your login", "no login", "only at", "no line 2", "the numbers"]
    assert all(x in said for x, said in zip(causes, reversed(refusals(site)), strict=True))


def test_a_user_stops_it_and_starts_it_again(site, dovecot, monkeypatch):
    lose(site, dovecot, user := new_user())
    send(site)
    follow(site, digests_of(dovecot, user)[0], "stop", user)
    lose(site, dovecot, user, 2)
    fill_junk(site, 4)
    tomorrow(monkeypatch)
    send(site)
    assert len(digests_of(dovecot, user)) == 1
    answer(site, "From: a@example.org\r\nSubject: start digest\r\n\r\n", user)
    send(site)
    assert len(digests_of(dovecot, user)) == 2


def test_a_new_block_is_told_once_and_can_be_lifted(site, dovecot, monkeypatch):
    user, letters = new_user(), [sent_by("shop@example.com", "ham", 900 + n) for n in range(3)]
    for raw in letters[:2]:
        site.filter.learn(site.scan(raw, user), "spam", user)
    deliver(site, dovecot, letters[2], user)
    send(site)
    tomorrow(monkeypatch)
    send(site)
    (digest,) = digests_of(dovecot, user)
    assert "1. shop @ example·com" in text_of(digest)
    assert site.filter.classify(letters[2], user).decided_by == "known-sender"
    follow(site, digest, "unblock", user)
    assert site.filter.classify(letters[2], user).decided_by == "tokens"


def test_the_nights_guess_that_it_is_spam_does_not_hide_it(site, dovecot):
    user, own_words = new_user(), " ".join(f"club{letter}" for letter in ascii_lowercase)
    deliver(site, dovecot, raw := newsletter(1) + own_words.encode(), user)
    for number in range(3):
        deliver(site, dovecot, message("spam", 900 + number, body="casino prize bonus offer"), user)
    site.filter.train([("spam", raw)], bulk=True)
    assert site.filter.lessons(1)[0].weight
    (draft,) = site.filter.digests.drafts(time.time())
    assert [entry.subject for entry in draft.entries] == ["Club news 1"]


def test_a_known_sender_without_proof_is_said_to_be_that(site, dovecot):
    site.add_rule("allow", "news@club.example", user := new_user())
    lose(site, dovecot, user)
    send(site)
    assert "could not be proven" in text_of(digests_of(dovecot, user)[0])


def test_a_reported_phish_is_offered_to_nobody(site, dovecot):
    site.filter.learn(phish(0), "spam")
    deliver(site, dovecot, phish(1), user := new_user())
    send(site)
    assert (len(ids_in(dovecot, user, "Junk")), digests_of(dovecot, user)) == (1, [])


@pytest.mark.parametrize("has_saved", [False, True])
def test_a_kill_neither_loses_nor_repeats_it(site_with, each_dovecot, monkeypatch, has_saved):
    def put_in_inbox(*arguments, real=Mailboxes.put_in_inbox):
        if has_saved:
            real(*arguments)
        raise SystemExit

    site = site_with(each_dovecot)
    lost = lose(site, each_dovecot, user := new_user())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Mailboxes, "put_in_inbox", put_in_inbox)
        send(site)
    send(site)
    (digest,) = digests_of(each_dovecot, user)
    follow(site, digest, "rescue", user)
    assert lost not in ids_in(each_dovecot, user, "Junk")


def test_it_is_never_learned_and_a_stranger_cannot_pass_for_one(site, dovecot):
    lose(site, dovecot, user := new_user())
    send(site)
    (digest,), learned = digests_of(dovecot, user), site.filter.learned()
    assert not FeedbackDesk(site.filter).tell(digest, Label.SPAM, user)
    answer(site, forward(digest, sender=user).decode(), user, to="spam@example.org")
    site.filter.train([("ham", digest)], bulk=True)
    assert (site.filter.learned(), site.filter.lessons(user=user)) == (learned, [])
    assert FeedbackDesk(site.filter).tell(site.scan(digest, user), Label.SPAM, user)


def test_erasing_a_user_takes_their_digests_and_orders(site, dovecot):
    lose(site, dovecot, user := new_user())
    send(site)
    for verb in ("rescue", "stop"):
        follow(site, digests_of(dovecot, user)[0], verb, user)

    def tables_naming_them():
        lines = site.filter.tending.export_lines()
        return {line.split(b'"')[1].decode() for line in lines if user.encode() in line}

    assert tables_naming_them() >= {"orders", "digests", "digest_stops"}
    site.filter.users.erase([user])
    assert tables_naming_them() == set()
