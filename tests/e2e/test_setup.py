"""`bayesmilter setup` on private servers that look like real sites."""

import poplib
import subprocess
import sys
import venv

import pytest

from bayesmilter.judging.reading import GTUBE
from tests.support.command import environment, json_lines, refusal
from tests.support.dovecot import PASSWORD, Dovecot, Dovecot24
from tests.support.mail import forward, message, verdict_of
from tests.support.needs import eventually, free_port
from tests.support.opendkim import OpenDkim
from tests.support.rspamd import Rspamd
from tests.support.site import ALICE, BOB, OUTSIDE, MailSite
from tests.support.smtp_client import SmtpClient

pytestmark = pytest.mark.slow

RSPAMD_MOVES = """
protocol imap {
  mail_plugins = $mail_plugins imap_sieve
}
plugin {
  sieve_plugins = sieve_imapsieve sieve_extprograms
  sieve_global_extensions = +vnd.dovecot.pipe
  sieve_pipe_bin_dir = FOLDER/sieve
  imapsieve_mailbox1_name = Junk
  imapsieve_mailbox1_causes = COPY
  imapsieve_mailbox1_before = file:FOLDER/sieve/report-spam.sieve
}
"""
# Each has filing in a late script, shared mailboxes and POP3.
BUSY_23 = """
protocols = $protocols pop3
protocol imap {
  mail_plugins = acl imap_acl
}
plugin {
  acl = vfile
  sieve = FOLDER/home/%u/own.sieve
  sieve_after = FOLDER/sieve/late.sieve
}
namespace others {
  location = maildir:%%h/Maildir
  prefix = Team/%%u/
"""
BUSY_24 = """
protocols {
  pop3 = yes
}
protocol imap {
  mail_plugins = acl imap_acl
}
acl_driver = vfile
sieve_script personal {
  path = FOLDER/home/%{user}/own.sieve
}
sieve_script late {
  type = after
  path = FOLDER/sieve/late.sieve
}
namespace others {
  mail_driver = maildir
  mail_path = FOLDER/home/%{owner_user}/Maildir
  prefix = Team/$user/
"""
BUSY = """\
  type = shared
  separator = /
  subscriptions = no
}
namespace inbox {
  separator = /
}
service pop3-login {
  chroot =
  inet_listener pop3 {
    port = PORT
  }
  inet_listener pop3s {
    port = 0
  }
}
"""
HAM = message("ham", 100)
TEST_SPAM = message("ham", 101) + GTUBE + b"\r\n"


def folders(site, raw, *recipients):
    return [folder for folder, _ in site.receive(raw, *recipients)]


def reporters(site):
    """Who taught what, apart from the training."""
    lessons = json_lines(site.bayesmilter("lessons", "list", "--json"))
    return sorted((x["reporter"], x["label"]) for x in lessons if x["route"] != "train")


@pytest.mark.parametrize("kind", [Dovecot, Dovecot24])
def test_from_a_working_server_to_filing_junk_and_back(hop, kind):
    with (
        OpenDkim() as dkim,
        MailSite(
            hop,
            kind,
            main=[f"smtpd_milters={dkim.milter}"],
            submission=f"  -o {{ smtpd_milters = {{ {dkim.milter}, default_action = tempfail }} }}",
        ) as site,
    ):
        site.fill_mailboxes()
        before = site.configuration()
        said = site.setup("--apply").stdout
        assert "Mode: personal" in said
        assert "The GTUBE message reached Junk" in said
        assert [len(site.dovecot.messages(ALICE, x)) for x in ("INBOX", "Junk")] == [40, 40]

        assert folders(site, message("spam", 100), "team@example.org") == ["Junk", "Junk"]
        assert folders(site, b"List-Id: <a.example.com>\r\n" + HAM, BOB) == ["Lists"]
        ((folder, raw),) = site.receive(message("ham", 102, subject="unwanted"), BOB)
        assert (folder, verdict_of(raw).label) == ("INBOX", "ham")
        assert b"dkim=none" in raw
        assert b"X-Spam-Status: No" in raw

        outgoing = message("spam", 103).replace(b"@example.net", b"@example.org")
        site.submit(ALICE, outgoing, "friend@example.net", BOB)
        (sent,) = eventually(lambda: hop.deliveries)
        assert b"DKIM-Signature" in sent.data
        assert b"X-Bayesmilter:" not in sent.data
        eventually(lambda: len(site.dovecot.messages(BOB)) == 42)
        assert b"X-Bayesmilter" not in site.dovecot.messages(BOB)[-1]

        site.move(BOB, "unwanted", "INBOX", "Junk")
        site.submit(ALICE, forward(message("spam", 104), sender=ALICE), "spam@example.org")
        assert reporters(site) == [(ALICE, "spam"), (BOB, "spam")]
        assert "Error" not in site.dovecot.log()
        assert "warning: " not in site.postfix.log()
        doctor = site.doctor()
        assert doctor.returncode == 0, doctor.stdout
        assert "ok      postfix" in doctor.stdout
        assert "ok      dovecot" in doctor.stdout
        assert "warning config" not in doctor.stdout
        assert "ok      setup" in doctor.stdout
        assert "ok      tend" in doctor.stdout

        applied, pid = site.configuration(), site.daemon_pid()
        assert "Every file is as it should be" in site.setup("--apply").stdout
        assert (site.configuration(), site.daemon_pid()) == (applied, pid)

        with site.settings_file.open("a") as file:
            file.write('policy:\n  subject_tag: "[Edited]"\n')
        assert "other settings" in site.doctor().stdout
        site.setup("--apply")
        assert b"[Edited]" in site.receive(TEST_SPAM, ALICE)[0][1]

        site.setup("--undo")
        assert site.daemon_pid("bayesmilter-tend") is None
        assert "Edited" in site.settings_file.read_text()
        site.settings_file.write_bytes(before[site.settings_file])
        assert (site.configuration(), site.daemon_pid()) == (before, None)
        ((folder, raw),) = site.receive(TEST_SPAM, ALICE)
        assert (folder, b"X-Bayesmilter" in raw) == ("INBOX", False)
        assert (site.prefix / "var/lib/bayesmilter/store.db").exists()


@pytest.mark.parametrize(
    ("kind", "config"), [(Dovecot, BUSY_23), (Dovecot24, BUSY_24)], ids=["2.3", "2.4"]
)
def test_allow_lists_shared_mailboxes_and_pop3(hop, kind, config):
    pop3_port = free_port()
    site = MailSite(hop, kind, dovecot=config + BUSY.replace("PORT", str(pop3_port)))
    late = site.folder / "sieve/late.sieve"
    late.write_text('require "fileinto"; if exists "X-Spam-Flag" { fileinto "Junk"; }')
    subprocess.run([site.dovecot.program("sievec"), "-c", site.dovecot.config, late], check=True)
    (site.folder / "home" / ALICE / "own.sieve").write_text(
        'require "fileinto"; if exists "X-Friend" { fileinto "INBOX"; }'
    )

    def fetch_by_pop3():
        client = poplib.POP3("127.0.0.1", pop3_port)
        client.user(BOB)
        client.pass_(PASSWORD)
        fetched = [client.retr(number + 1)[1] for number in range(client.stat()[0])]
        client.quit()
        return fetched

    with site:
        before = site.configuration()
        assert "Spam is filed after" in site.setup("--apply", "--no-train").stdout
        assert folders(site, b"X-Friend: yes\r\n" + TEST_SPAM, ALICE, BOB) == ["INBOX", "Junk"]

        assert fetch_by_pop3() == []
        site.bayesmilter("train", "--site", f"doveadm:{site.dovecot.config}", check=False)
        spam = message("spam", 100, subject="=?utf-8?q?Pills=0D=0AX-Forged:_1?=") + GTUBE + b"\r\n"
        assert folders(site, TEST_SPAM, ALICE, BOB) == ["Junk", "INBOX"]
        assert folders(site, spam, BOB) == ["INBOX"]
        for lines in fetch_by_pop3():
            (subject,) = (line for line in lines if line.startswith((b"Subject", b"X-Forged")))
            assert subject.startswith(b"Subject: [SPAM] ")
        assert "GTUBE message reached INBOX" in site.setup("--apply", "--test-user", BOB).stdout
        with site.dovecot.login(BOB) as client:
            client.append("INBOX", message("spam", 101, subject="shared"))
            for folder in ("INBOX", "Junk"):
                client.setacl(folder, ALICE, "lrwstipe")
        assert folders(site, TEST_SPAM, BOB) == ["Junk"]

        inbox, junk = f"Team/{BOB}/INBOX", f"Team/{BOB}/Junk"
        for source, target, label in ((inbox, junk, "spam"), (junk, inbox, "ham")):
            site.move(ALICE, "shared", source, target)
            assert (ALICE, label) in reporters(site)
        assert "Error" not in site.dovecot.log()
        site.setup("--undo")
        assert site.configuration() == before


@pytest.mark.parametrize("has_home", [True, False])
def test_logins_are_noted_only_if_every_user_has_a_home(hop, has_home):
    """Dovecot refuses the login of a user without one, if any plugin's setting names it."""
    pop3 = "protocols = $protocols pop3\n" + BUSY[BUSY.index("service pop3-login") :]
    location = "mail_location = maildir:FOLDER/home/%u/Maildir\n"
    site = MailSite(hop, dovecot=location + pop3.replace("PORT", str(free_port())))
    users = site.folder / "users"
    if not has_home:
        users.write_text(users.read_text().replace(str(site.folder / "home" / BOB), ""))
    with site:
        assert ("last_login_dict" in site.setup().stdout) == has_home


def test_three_domains_with_a_catch_all_and_aliases_that_forward_outside(hop):
    site = MailSite(hop, main=["virtual_alias_domains=second.example third.example"])
    with (site.postfix.config / "virtual").open("a") as aliases:
        aliases.write(
            f"away@second.example friend@example.net\nboth@second.example {BOB}, two@example.net\n"
            f"ham@second.example {BOB}\n@third.example {BOB}\n"
        )

    def from_outside(raw, recipient):
        with SmtpClient(site.postfix.port, source=OUTSIDE) as client:
            assert client.send(raw, f"<{recipient}>".encode()) == 250

    with site:
        assert "ham@second.example exists already" in site.setup("--apply", "--no-train").stdout
        for number, domain in enumerate(("example.org", "second.example", "third.example")):
            report = forward(message("spam", 100 + number), sender=ALICE)
            site.submit(ALICE, report, f"spam@{domain}")
        assert reporters(site) == [(ALICE, "spam")] * 3

        from_outside(HAM, "ham@second.example")
        for alias in ("away", "both"):
            from_outside(TEST_SPAM, f"{alias}@second.example")
        eventually(lambda: len(hop.deliveries) == 2 and not site.postfix.queued())
        (inbox,), (junk,) = (site.dovecot.messages(BOB, x) for x in ("INBOX", "Junk"))
        assert inbox.endswith(HAM)
        for copy in (junk, *(delivery.data for delivery in hop.deliveries)):
            assert (verdict_of(copy).label, copy.count(b"X-Spam-Flag: YES")) == ("spam", 1)

        def spam_seen():
            return json_lines(site.bayesmilter("stats", "--json"))[0]["scanned"]["spam"]

        assert eventually(lambda: (seen := spam_seen()) >= 3 and seen) == 3  # with setup's own


def test_a_python_that_the_daemon_cannot_reach_is_refused_first(hop, tmp_path):
    """pytest's folders are for root alone, as root's home is."""
    venv.create(tmp_path)
    env = environment({"PYTHONPATH": ":".join(sys.path), "BAYESMILTER_CONFIG": ""})
    with MailSite(hop) as site:
        before = site.configuration()
        command = [tmp_path / "bin/python", "-m", "bayesmilter", "setup", "--apply"]
        command += [*site.whereabouts(), "--account", "daemon:mail"]
        done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert "nothing was changed" in refusal(done)
        assert "is closed to the user daemon" in refusal(done)
        assert (site.configuration(), site.daemon_pid()) == (before, None)
        assert not (site.prefix / "var").exists()


def test_a_trial_beside_rspamd_then_filing(hop):
    with Rspamd() as rspamd:
        site = MailSite(hop, main=[f"smtpd_milters={rspamd.milter}"], dovecot=RSPAMD_MOVES)
        script, learn = (site.folder / "sieve" / name for name in ("report-spam.sieve", "learn"))
        script.write_text('require ["vnd.dovecot.pipe", "copy"];\npipe :copy "learn";\n')
        learn.write_text(
            f"#!/bin/sh\n/usr/bin/rspamc -h 127.0.0.1:{rspamd.controller_port} learn_spam"
        )
        learn.chmod(0o755)
        subprocess.run([site.dovecot.program("sievec"), "-c", site.dovecot.config, script])
        with site:
            before = site.configuration()
            said = site.setup("--apply", "--trial", "--no-train").stdout
            assert "Another of your filters stopped the GTUBE message" in said
            assert "The GTUBE message reached INBOX, tagged spam" in said

            theirs = b"X-Spam-Status: No, score=1.0\r\n"
            ((_, raw),) = site.receive(theirs + message("spam", 100, subject="one"), BOB)
            assert theirs.strip() in raw
            site.move(BOB, "one", "INBOX", "Junk")
            assert (reporters(site), rspamd.learned()) == ([(BOB, "spam")], (1, 0))

            assert "The GTUBE message reached Junk" in site.setup("--apply").stdout
            site.setup("--undo")
            assert site.configuration() == before


def test_a_site_with_a_content_filter_and_dovecot_lda_gets_the_milter(hop):
    """Postfix itself stands for the content filter, which gives mail straight back."""
    way_back = free_port()
    site = MailSite(
        hop,
        main=[f"content_filter=smtp:[127.0.0.1]:{way_back}"],
        master=f"127.0.0.1:{way_back} inet n - n - - smtpd -o content_filter= -o myhostname=back\n",
        dovecot="service stats {\n  unix_listener stats-writer {\n    mode = 0666\n  }\n}\n"
        "namespace inbox {\n  mailbox Junk {\n    auto = no\n  }\n}\n",
    )
    lda = f"/usr/lib/dovecot/dovecot-lda -c {site.dovecot.config} -d ${{recipient}}"
    site.postconf("-M", f"dovecot/unix=dovecot unix - n n - - pipe user=nobody argv={lda}")
    site.postconf("virtual_transport=dovecot", "dovecot_destination_recipient_limit=1")
    with site:
        (site.folder / "log").chmod(0o666)  # dovecot-lda writes it as the mail's owner
        said = site.setup("--apply", "--no-train").stdout
        assert "Mode: milter" in said
        assert "The GTUBE message reached Junk" in said
        site.dovecot.doveadm("mailbox", "create", "-u", BOB, "Pourriel")
        assert folders(site, TEST_SPAM, ALICE, BOB) == ["Junk", "Pourriel"]
        site.submit(ALICE, TEST_SPAM, "friend@example.net")
        assert b"X-Bayesmilter" not in eventually(lambda: hop.deliveries)[0].data


def test_a_failure_at_the_last_step_puts_everything_back(hop):
    """The mailbox is full, so the test message is put off."""
    quota = (
        "mail_plugins = quota\nprotocol lmtp {\n  mail_plugins = $mail_plugins quota\n}\n"
        "quota_full_tempfail = yes\nplugin {\n  quota = maildir\n  quota_rule = *:bytes=10\n}\n"
    )
    with MailSite(hop, dovecot=quota) as site:
        before = site.configuration()
        done = site.setup("--apply", "--no-train", check=False)
        assert "Postfix is reloaded" in done.stdout
        assert "Quota exceeded" in refusal(done)
        assert (site.configuration(), site.daemon_pid()) == (before, None)
        assert not site.postfix.queued()
        site.submit(ALICE, HAM, "friend@example.net")
        eventually(lambda: hop.deliveries)
