"""What a nightly `train --site` learns from mail that the filter has judged."""

import os
import time
from functools import partial

import pytest
import sqlalchemy as sa

from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.filter import Filter
from bayesmilter.learning import ordinary_mail
from bayesmilter.site_training.labels import Left
from bayesmilter.site_training.learning import carry_out
from bayesmilter.site_training.plan import Planner
from bayesmilter.site_training.tree import Tree
from bayesmilter.store.db import schema
from tests.support.mail import message, mixed_message
from tests.support.mailboxes import write
from tests.support.store import labelled_mail, record_scans

ANN = "ann@example.org"
SPAM, HAM, ODD = message("spam", 900), message("ham", 900), mixed_message(1, spam_share=1)


def tagged(verdict, raw):
    return f"X-Bayesmilter: {verdict}; probability=0.5; id=1\r\n".encode() + raw


@pytest.fixture
def maildir(tmp_path, monkeypatch):
    """Its owner reads her mail."""
    monkeypatch.setattr(ordinary_mail, "_BEYOND_THE_MARGIN", 100)  # Made-up mail is too easy.
    return write(tmp_path / "mail/example.org/ann/Maildir", {"cur/0:2,S": message("ham", 899)})


@pytest.fixture
def night(site, tmp_path):
    def run(site=site):
        planner = Planner(site.settings, site, on_skip=lambda skipped: None)
        planner.make(Tree(10**6).folders(str(tmp_path / "mail")))
        carry_out(planner, site)
        return planner.plan

    return run


@pytest.fixture
def sqlite_or_postgres(site, database_url):
    with Filter(Settings(database=database_url)) as spam_filter:
        spam_filter.train(labelled_mail())
        yield spam_filter


def lessons_about(site, raw):
    identity = site.read(raw).identity
    return [(x.kind, x.label) for x in site.lessons(None) if x.identity == identity]


CASES = {
    "passed and opened": ("cur/1:2,S", "ham", HAM, ("automatic", "ham")),
    "passed and answered": ("cur/1:2,RS", "ham", ODD, ("training", "ham")),
    "missed spam that was opened": ("cur/1:2,S", "ham", SPAM, None),
    "passed and junked": (".Junk/cur/1:2,S", "ham", ODD, ("opinion", "spam")),
    "tagged and opened": ("cur/1:2,S", "spam", SPAM, None),
    "tagged and flagged": ("cur/1:2,FS", "spam", SPAM, ("opinion", "ham")),
    "tagged and filed": (".Work/cur/1:2,S", "spam", SPAM, ("opinion", "ham")),
    "sure spam in Junk": (".Junk/new/1", "spam", SPAM, ("automatic", "spam")),
    "lost ham in Junk": (".Junk/new/1", "spam", HAM, None),
    "a digest": ("cur/1:2,FS", "digest", HAM, None),
    "never judged, and misfiled": ("cur/1:2,S", "", SPAM, None),
}


@pytest.mark.parametrize(("place", "said", "raw", "lesson"), CASES.values(), ids=list(CASES))
def test_what_its_place_teaches_depends_on_what_we_said(
    site, maildir, night, place, said, raw, lesson
):
    write(maildir, {place: tagged(said, raw) if said else raw})
    night()
    assert lessons_about(site, raw) == ([lesson] if lesson else [])


def test_the_junk_of_an_unread_address_teaches_nothing(site, maildir, night):
    write(maildir / "../../info/Maildir", {".Junk/new/1": tagged("spam", SPAM), "new/2": HAM})
    assert night().total(Left.OUR_VERDICT) == 1 and not lessons_about(site, SPAM)


def test_lost_ham_counts_as_a_mistake_though_only_the_journal_knows_our_verdict(
    site, maildir, night
):
    record_scans(site.database, SPAM, to=(ANN,))
    write(maildir, {"cur/1:2,RS": SPAM})
    night()
    (report,) = site.lessons(user=ANN)
    assert (report.label, report.verdict, report.route) == ("ham", "spam", "filed")


def test_mail_that_is_taken_out_of_junk_is_rescued(site, maildir, night):
    write(maildir, {".Junk/new/1": tagged("spam", SPAM)})
    night()
    (maildir / ".Junk/new/1").rename(maildir / "cur/1:2,S")
    night()
    assert lessons_about(site, SPAM)[0] == ("opinion", "ham")


def test_what_a_clean_up_moved_is_no_report(site, maildir, night):
    (entry_id,) = record_scans(site.database, HAM, to=(ANN,))
    move = {"user": ANN, "time": 1, "label": "spam", "source": "", "target": "", "guid": ""}
    with site.database.write() as connection:
        connection.execute(sa.insert(schema.moves), {"id": entry_id, **move})
    write(maildir, {".Junk/new/1": tagged("ham", HAM)})
    night()
    assert not lessons_about(site, HAM)


def test_in_a_trial_junk_is_another_filters_doing(site, maildir, night):
    site.settings = Settings(database=site.settings.database, policy={"trial": True})
    write(maildir, {".Junk/new/1": tagged("ham", ODD)})
    night()
    assert lessons_about(site, ODD) == [("training", "spam")]


def test_a_muted_users_folders_teach_nothing(site, maildir, night):
    site.set_standing(ANN, "muted")
    assert night().total(Left.MUTED) == 1 and not site.lessons(reporter="train-site")


def test_a_second_run_reads_only_what_has_changed(sqlite_or_postgres, maildir, night):
    site, night = sqlite_or_postgres, partial(night, sqlite_or_postgres)
    write(
        maildir, {"new/1": tagged("ham", HAM), "cur/2:2,S": b"", "cur/3:2,S": tagged("spam", SPAM)}
    )
    night()
    assert night().total(Left.UNCHANGED) == 2  # The unreadable one is tried again.
    (maildir / "new/1").rename(maildir / "cur/1:2,S")
    (maildir / "cur/3:2,S").rename(maildir / "cur/3:2,FS")
    plan = night()
    assert (len(plan.guesses), len(plan.reports), plan.total(Left.UNCHANGED)) == (1, 1, 1)
    site.undo(reporter="train-site")
    assert night().total(Left.UNCHANGED) == 0


def test_an_old_filing_is_no_report_of_today(site, maildir, night):
    write(maildir, {".Junk/cur/1:2,S": tagged("ham", ODD)})
    os.utime(maildir / ".Junk/cur/1:2,S", (0, time.time() - 40 * 86_400))
    night()
    assert lessons_about(site, ODD) == [("training", "spam")]


def test_a_digest_is_learned_by_no_other_way(site):
    with pytest.raises(InputError, match="digest"):
        site.learn(tagged("digest", HAM), "spam", ANN)
    assert site.train([("ham", tagged("digest", HAM)), ("ham", ODD)]) == {"learned": 1}
