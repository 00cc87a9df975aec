import mailbox
import shutil
import signal

from bayesmilter.config.loading import load_settings
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.badge import runs_with_other
from bayesmilter.doctor.checks import examine
from tests.support.command import json_lines, run
from tests.support.daemon import train
from tests.support.name_server import silent_name_server
from tests.support.needs import eventually, free_port, root
from tests.support.next_hop import NextHop


def findings(daemon):
    done = run("doctor", "--json", "--config", daemon.config, check=False)
    return done.returncode, {(x["check"], x["status"]): x for x in json_lines(done)}


def test_a_healthy_installation(serve, hop, tmp_path):
    for name in ("cur", "new"):
        (tmp_path / name).mkdir()
    mailboxes = [{"label": "spam", "holds": "messages", "maildir": str(tmp_path)}]
    daemon = serve(
        hop,
        milter={"listen": f"unix:{tmp_path}/milter"},
        spamd={"listen": free_port()},
        admin={"listen": free_port(), "token": "t"},
        feedback={"mailboxes": mailboxes},
    )
    assert "never run" in findings(daemon)[1]["tend", "warning"]["detail"]
    run("tend", "--once", "--only-due", "--config", daemon.config)
    code, found = findings(daemon)
    checks = [
        "config",
        "store",
        "training",
        "tend",
        "smtp",
        "milter",
        "spamd",
        "admin",
        "next hop",
        "mailbox",
    ]
    assert (code, list(found)) == (0, [(check, "ok") for check in checks])


def test_settings_that_the_daemon_does_not_use_yet(serve, hop):
    daemon = serve(hop)
    with daemon.config.open("a") as file:
        file.write("headers:\n  flag: X-Flag\n")
    assert "other settings" in findings(daemon)[1]["config", "warning"]["detail"]
    daemon.process.send_signal(signal.SIGHUP)
    edited = load_settings(daemon.config, {"dkim.resolver": "off"})
    eventually(lambda: not runs_with_other(edited))


def test_a_name_server_that_does_not_answer(sqlite_url):
    with silent_name_server() as (dkim, _):
        ports = {"smtp": {"listen": free_port()}, "relay": {"address": free_port()}}
        settings = Settings.model_validate({"database": sqlite_url, "dkim": dkim, **ports})
        (found,) = (x for x in examine(lambda: settings, None) if x.check == "dkim")
    assert (found.status, "dkim.resolver" in found.detail) == ("warning", True)


def test_each_failure_says_how_to_mend_it(serve, sqlite_url):
    with NextHop(extensions=[b"8BITMIME", b"DSN", b"XFORWARD"]) as hop:
        mailboxes = [{"label": "spam", "holds": "messages", "maildir": "/no/such/folder"}]
        daemon = serve(hop, database=sqlite_url, feedback={"mailboxes": mailboxes})
        assert "smtputf8_enable" in findings(daemon)[1]["next hop", "warning"]["remedy"]
    daemon.stop()
    code, found = findings(daemon)
    assert code == 1
    assert "bayesmilter train" in found["training", "failed"]["detail"]
    assert all(found[check, "failed"]["remedy"] for check in ("smtp", "next hop", "mailbox"))
    daemon.config.write_text("oops: 1")
    assert list(findings(daemon)[1]) == [("config", "failed")]


def test_a_maildir_that_the_daemons_user_cannot_read(tmp_path, sqlite_url):
    root()
    train(sqlite_url)
    shutil.chown(tmp_path / "store.db", "daemon")
    maildir = mailbox.Maildir(tmp_path / "Maildir")._path
    mailboxes = [{"label": "spam", "holds": "messages", "maildir": maildir}]
    settings = Settings.model_validate(
        {
            "database": sqlite_url,
            "smtp": {"listen": "off"},
            "milter": {"listen": f"unix:{tmp_path}/milter"},
            "feedback": {"mailboxes": mailboxes},
        }
    )
    for owner, status in (("nobody", "failed"), ("daemon", "ok")):
        shutil.chown(maildir, owner)
        (found,) = (x for x in examine(lambda: settings, None) if x.check == "mailbox")
        assert (found.status, "poll-maildir.conf" in found.remedy) == (status, status == "failed")
