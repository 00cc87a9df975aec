import gzip
import json
import os
import time
from collections import Counter

import pytest
from click.testing import CliRunner

import bayesmilter
from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.main import bayesmilter as command
from bayesmilter.mail.marks import Mark
from bayesmilter.site_training.choice import Candidate, Choice
from bayesmilter.site_training.folders import Listed, Maildir
from tests.support.dovecot import Dovecot
from tests.support.mail import message
from tests.support.mailboxes import mbox, report_safe, write

SPAM, HAM = message("spam", 900), message("ham", 900)
READ = b"Status: RO\n"


@pytest.fixture
def url(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/store.db"


@pytest.fixture
def train(url):
    def invoke(*arguments, code=0):
        words = ["--config", os.devnull, "--database", url, "train", *map(str, arguments)]
        done = CliRunner().invoke(command, words, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout) if "--json" in arguments else done.output

    return invoke


def taken(report):
    return {(x["user"], x["folder"]): (x["spam"], x["ham"]) for x in report["folders"]}


def left(report):
    return dict(sum((Counter(x["left"]) for x in report["folders"]), Counter()))


def site(top, count=60):
    files = {}
    for n in range(count):
        files[f"example.org/user{n % 3}/Maildir/cur/{n}:2,S"] = message("ham", n)
        files[f"example.org/user{n % 3}/Maildir/.Junk/new/{n}"] = message("spam", n)
    return write(top, files)


LAYOUTS = {  # the inbox's file, Junk's file, and the user
    "virtual": ("example.org/ann/Maildir/cur/1:2,S", "../.Junk/new/2", "ann@example.org"),
    "no Maildir": ("example.org/mail/cur/1:2,S", "../.INBOX.Spam/cur/2", "mail@example.org"),
    "address": ("ann@example.org/cur/1:2,S", "../.&V4NXPpCuTvY-/cur/2", "ann@example.org"),
    "hashed": ("v/example.org/a/n/ann/Maildir/cur/1:2,S", "../.Junk/cur/2", "ann@example.org"),
    "home": ("home/ann.lee/.maildir/cur/1:2,S", "../.Junk/cur/2", "ann.lee"),
    "fs": ("ann/Maildir/cur/1:2,S", "../Courrier indésirable/cur/2", "ann"),
    "fs with INBOX": ("ann/mail/INBOX/cur/1:2,S", "../../Junk/cur/2", "ann"),
    "mbox": ("ann/mail/inbox", "Junk", "ann"),
}


@pytest.mark.parametrize(("inbox", "junk", "user"), LAYOUTS.values(), ids=list(LAYOUTS))
def test_layouts(tmp_path, train, inbox, junk, user):
    junk = os.path.normpath(f"{os.path.dirname(inbox)}/{junk}")
    is_mbox = inbox.endswith("inbox")
    write(tmp_path, {inbox: mbox(READ + HAM), junk: mbox(SPAM)} if is_mbox else {})
    write(tmp_path, {} if is_mbox else {inbox: HAM, junk: SPAM})
    found = taken(train("--site", tmp_path, "--dry-run", "--json"))
    assert found.pop((user, "INBOX")) == (0, 1)
    assert [(owner, counts) for (owner, _), counts in found.items()] == [(user, (1, 0))]


def test_homes_a_spool_and_one_maildir(tmp_path, train):
    files = {
        "home/ann/Maildir/.Junk/cur/1": gzip.compress(report_safe(SPAM)),
        "home/ann/backup/Maildir/cur/1:2,S": message("ham", 1),
        "home/ann/notes.eml": message("ham", 2),
        "home/spam/Maildir/cur/1:2,S": message("ham", 3),
        "home/bob/project/new/1": message("ham", 4),
        "mail/ann": mbox(READ + HAM, message("spam", 1), READ + b"X-Status: D\n" + SPAM),
    }
    write(tmp_path, files)
    report = train("--site", tmp_path / "home", "--site", tmp_path / "mail", "--json")
    assert taken(report) == {
        ("ann", "Junk"): (1, 0),
        ("spam", "INBOX"): (0, 1),
        ("ann", "INBOX"): (0, 1),
    }
    assert left(report) == {"unread": 1, "deleted": 1}
    (tmp_path / "original").write_bytes(SPAM)
    assert train("--spam", tmp_path / "original", "--json")["learned"] == 0
    for path in ("home/ann/Maildir", "home/ann/Maildir/.Junk"):
        assert taken(train("--site", tmp_path / path, "--all", "--json")) == {
            ("ann", "Junk"): (1, 0)
        }


PLACES = {
    "cur/1:2,S": "ham",
    "cur/1:2,F": "ham",
    "cur/1:2,R": "ham",
    ".Archiv.2020/cur/1:2,": "ham",
    ".Work/cur/1:2,Sb": "ham",
    ".Junk/new/1": "spam",
    ".Junk.2024/cur/1:2,S": "spam",
    ".Werbung/cur/1:2,S": "spam",
    "new/1": "unread",
    "cur/1:2,ST": "deleted",
    ".Junk/cur/1:2,T": "deleted",
    ".Junk/cur/1:2,RS": "cared_for",
    "cur/1:2,DS": "draft",
    ".Work/cur/1:2,Sa": "spam",
    ".Work/cur/1:2,Sab": "not_junk",
    ".Junk/cur/1:2,Sa": "not_junk",
    ".Corbeille.Junk/cur/1:2,S": "trash",
    ".Brouillons/cur/1:2,S": "draft",
    ".Sent Items/cur/1:2,S": "sent",
    ".Junk.Not spam/cur/1:2,S": "unclear_folder",
    ".Learned-spam/cur/1:2,S": "unclear_folder",
}


def test_what_a_place_and_its_flags_teach(tmp_path, train):
    for number, place in enumerate(PLACES):
        files = {place: message("ham", number), ".Work/dovecot-keywords": b"0 $Junk\n1 NonJunk\n"}
        write(tmp_path / f"u{number}/Maildir", files | {".Junk/dovecot-keywords": b"0 $NotJunk\n"})
    report = train("--site", tmp_path, "--junk-folder", "werbung", "--dry-run", "--json")
    found = {x["user"]: [*x["left"], *(y for y in Label if x[y])] for x in report["folders"]}
    assert {place: found[f"u{n}"] for n, place in enumerate(PLACES)} == {
        place: [outcome] for place, outcome in PLACES.items()
    }


def test_a_dry_run_shows_all_and_makes_no_store(tmp_path, train, url):
    write(site(tmp_path), {"example.org/user0/Maildir/.\x1b[31m/new/1": HAM})
    text = train("--site", tmp_path, "--dry-run")
    assert "Would take 60 spam and 60 ham" in text and "expect 0.0% of spam to be missed" in text
    assert "1 unread" in text and "\x1b" not in text
    assert not os.path.exists(url.removeprefix("sqlite:///"))


def test_misfiled_mail_is_set_aside_unless_it_was_answered(tmp_path, train):
    misfiled = {"cur/a:2,S": SPAM, ".Junk/cur/b": HAM, "cur/c:2,RS": message("spam", 901)}
    write(site(tmp_path) / "example.org/user0/Maildir", misfiled)
    report = train("--site", tmp_path, "--json")
    assert (report["store"], left(report)) == ({"spam": 60, "ham": 61}, {"contradicted": 2})
    lost = report["expected"]["ham_lost"]
    assert (lost["taken"]["mistakes"], lost["with_set_aside"]["mistakes"]) == (1, 2)


def test_copies_count_once_and_most_holders_decide(tmp_path, train):
    files = {"a/.Junk/cur/1": SPAM, "b/.Junk/cur/1": SPAM, "c/cur/1:2,S": SPAM}
    write(tmp_path, files | {"a/.Junk/cur/2": HAM, "c/cur/2:2,S": HAM, "c/.Work/cur/2:2,S": HAM})
    report = train("--site", tmp_path, "--json")
    assert (report["store"], left(report)) == ({"spam": 1, "ham": 0}, {"copy": 1, "disputed": 4})


def test_it_can_run_again_and_follows_the_mail_but_overturns_no_report(tmp_path, train, url):
    inbox = site(tmp_path, 5) / "example.org/user0/Maildir/cur"
    write(inbox, {"a:2,S": SPAM, "b:2,S": message("spam", 901), "c:2,S": HAM})
    with bayesmilter.open(config=os.devnull, database=url) as spam_filter:
        spam_filter.learn(HAM, "spam")
    first = train("--site", tmp_path, "--json")
    assert (first["learned"], first["left_alone"]) == (12, 1)
    (inbox / "a:2,S").rename(inbox / "../.Junk/new/a")
    second = train("--site", site(tmp_path), "--all", "--json")
    assert [second[x] for x in ("learned", "moved", "taken_back")] == [110, 1, 1]
    third = train("--site", tmp_path, "--json")
    assert (third["learned"], third["store"]) == (0, {"spam": 62, "ham": 60})
    assert left(third) == {"unchanged": 123}


def test_a_users_links_pipes_and_bad_files_do_no_harm(tmp_path, train):
    files = {"ann/Maildir/cur/1:2,S": HAM, "eve/Maildir/cur/1:2,S": b"CRYPTED\x03\x07"}
    write(tmp_path, files | {"eve/Maildir/cur/2:2,S": b"", "eve/Maildir/.Spam/tmp/1": b""})
    os.mkfifo(tmp_path / "eve/Maildir/cur/3:2,S")
    (tmp_path / "eve/Maildir/.Spam/cur").symlink_to(tmp_path / "ann/Maildir/cur")
    (tmp_path / "eve/Maildir/.Loop").symlink_to(tmp_path / "eve/Maildir")
    report = train("--site", tmp_path, "--json")
    assert (report["store"], left(report)) == ({"spam": 0, "ham": 1}, {"unreadable": 2})
    assert any("--site doveadm" in reason for reason in report["skipped"])


def test_an_unreadable_folder_is_named_and_the_rest_is_learned(tmp_path, train, monkeypatch):
    def scandir(path, real=os.scandir):
        if "user1" in str(path):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)  # root can read anything
    text = train("--site", site(tmp_path, 6))
    assert "user1: Permission denied" in text and "Took 4 spam and 4 ham" in text


def test_a_takeout_mbox_teaches_both_classes(tmp_path, train):
    labelled = {b"Inbox": HAM, b"Spam,Unread": SPAM, b"Trash": message("spam", 1)}
    file = write(tmp_path, {"All.mbox": b""}) / "All.mbox"
    file.write_bytes(mbox(*(b"X-Gmail-Labels: %b\n%b" % pair for pair in labelled.items())))
    assert train("--site", file, "--json")["store"] == {"spam": 1, "ham": 1}
    assert train("--spam", file, "--ham", file, "--json")["store"] == {"spam": 1, "ham": 1}


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (("--site", "."), 1, "for loose files use --spam"),
        (("--site", "typo"), 1, "No such file"),
        (("--site", ".", "--ham", "."), 2, "cannot go with"),
        (("--ham", ".", "--dry-run"), 2, "are for --site"),
        (("--site", ".", "--login", "ann"), 2, "is for --site doveadm"),
    ],
)
def test_refusals(tmp_path, train, monkeypatch, arguments, code, cause):
    monkeypatch.chdir(write(tmp_path, {"loose/1.eml": HAM}))
    assert cause in train(*arguments, code=code)


@pytest.mark.parametrize("kind", ["mdbox", pytest.param("sdbox", marks=pytest.mark.slow)])
def test_dbox_is_refused_by_name_and_read_through_doveadm(train, kind):
    flagged = "namespace inbox {\n mailbox Werbung {\n auto = create\n special_use = \\Junk\n}\n}"
    with Dovecot(f"mail_location = {kind}:~/{kind}\n{flagged}") as dovecot:
        with dovecot.login("ann") as client:
            client.append("INBOX", HAM, ["\\Seen"])
            client.append("INBOX", message("spam", 1))
            client.append("Werbung", SPAM)
            for number, name in enumerate(("2024", 'Büro "A"')):
                client.create_folder(name)
                client.append(name, message("ham", number), ["\\Flagged"])
        assert "--site doveadm" in train("--site", dovecot.folder / "home", code=1)
        served = ("--site", f"doveadm:{dovecot.config}")
        assert "name each with --login" in train(*served, code=1)
        for _ in range(2):  # reading marks nothing as read
            report = train(*served, "--login", "ann", "--all", "--json")
            assert (report["store"], left(report)) == ({"spam": 1, "ham": 3}, {"unread": 1})
        assert taken(report)["ann", 'Büro "A"'] == (0, 1)
        assert left(train(*served, "--login", "ann", "--json")) == {"unread": 1, "unchanged": 4}


def chosen(**mail_of_users):
    """Each user has so many (spam, ham, ham of long ago)."""
    now, choice = time.time(), Choice(time.time())
    for user, counts in mail_of_users.items():
        folder = Maildir(user, "", None, 0)
        kinds = zip((Label.SPAM, Label.HAM, Label.HAM), (now, now, 1e9), counts, strict=True)
        choice.offer(
            Candidate(folder, Listed(str(age), newest - age, Mark.READ), label)
            for label, newest, count in kinds
            for age in range(count)
        )
    return choice.chosen()


@pytest.mark.parametrize(
    ("offered", "ham"),
    [
        ({"a": (5000, 30_000, 0), "b": (5000, 30_000, 0)}, {"a": 5000, "b": 5000}),
        (
            {"a": (900, 9000, 0), "b": (900, 700, 0), "c": (0, 700, 0)},
            {"a": 1400, "b": 700, "c": 700},
        ),
        ({"a": (500, 9000, 0)}, {"a": 2000}),
        ({"a": (0, 9000, 0)}, {"a": 1000}),
        ({"a": (5000, 2000, 0), "dormant": (0, 0, 9000)}, {"a": 2000, "dormant": 1000}),
    ],
    ids=["a limit", "a large user", "little spam", "no spam", "old mail"],
)
def test_recent_mail_is_preferred_and_no_user_or_class_swamps_the_rest(offered, ham):
    found = [x for x in chosen(**offered) if x.label == Label.HAM]
    assert Counter(x.folder.user for x in found) == ham
    assert all(int(x.listed.key) < ham[x.folder.user] for x in found)


def test_recent_sent_mail_lets_its_answers_through_for_that_user(tmp_path, train, url):
    now, sent = int(time.time()), "example.org/user0/Maildir/.Sent/cur"
    letter = b"From: user0@example.org\nTo: a@client.example\nMessage-ID: <%b@example.org>\n\nHi\n"
    files = {
        f"{sent}/{now - 3600}.a:2,S": letter % b"recent",
        f"{sent}/{now - 200 * 86_400}.b:2,S": letter % b"old",
    }
    assert train("--site", write(site(tmp_path), files), "--json")["sent"] == 1

    def verdict(user, answered):
        raw = message("spam", 901, headers=f"In-Reply-To: <{answered}@example.org>\n")
        raw = raw.replace(b"From: sender5@example.net", b"From: a@client.example")
        with bayesmilter.open(database=url) as spam_filter:
            return spam_filter.classify(raw, f"{user}@example.org").label

    assert verdict("user0", "recent") == "ham"
    assert verdict("user0", "old") == verdict("user1", "recent") == "spam"
