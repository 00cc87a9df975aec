"""What `setup` makes of a site's configuration, with the real postconf and doveconf.

No server runs, so plans are written to the files and read back, but not proved.
"""

import subprocess
import tempfile
from dataclasses import replace

import pytest

from bayesmilter.doctor.mail_server import examine_setup
from bayesmilter.errors import ConfigError
from bayesmilter.people.directory import Directory
from bayesmilter.setup import SetupError
from bayesmilter.setup.apply import apply, undo
from bayesmilter.setup.plan import make_plan
from bayesmilter.setup.record import Record
from bayesmilter.setup.site_files import changed, put
from bayesmilter.setup.wishes import Places, Wishes
from tests.support.command import refusal
from tests.support.dovecot import Dovecot, Dovecot24
from tests.support.needs import free_port
from tests.support.site import ALICE, MailSite

pytestmark = pytest.mark.slow


@pytest.fixture
def new_site(hop):
    sites = []
    yield lambda *kind, **options: sites.append(MailSite(hop, *kind, **options)) or sites[-1]
    for site in sites:
        site.discard()


def plan_for(site, **wishes):
    config = site.postfix.config, site.dovecot.config, site.settings_file
    places = Places(*config, site.prefix, "root", "mail")
    usual = Wishes(None, False, None, ALICE, free_port())
    return make_plan(places, replace(usual, **wishes), Record.load(site.settings_file))


def write(site, **wishes):
    plan = plan_for(site, **wishes)
    put(plan.files | plan.record_files)
    site.postconf("-h", "mail_version")
    return plan


def doctors_view(site):
    return next(x for x in examine_setup(site.settings_file) if x.check == "setup")


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def doveconf(site, protocol, *names):
    command = [site.dovecot.program("doveconf"), "-c", site.dovecot.config]
    shown = subprocess.check_output([*command, "-f", f"protocol={protocol}", *names], text=True)
    return shown.replace(str(site.folder), "FOLDER")


def test_without_apply_the_changes_are_only_shown(new_site):
    site = new_site()
    before = site.configuration()
    said = site.setup("--database", f"sqlite:///{site.prefix}/other.db").stdout
    assert f"+ database: sqlite:///{site.prefix}/other.db" in said
    assert "+ virtual_transport = bayesmilter-lmtp:inet:127.0.0.1:" in said
    assert "name a --test-user" in said
    assert (site.configuration(), list(site.prefix.iterdir())) == (before, [])


@pytest.mark.slow
def test_stopped_servers_are_not_touched(new_site):
    site = new_site()
    before = site.configuration()
    with pytest.raises(SetupError, match="start Postfix; start Dovecot"):
        apply(plan_for(site), [], print)
    assert site.configuration() == before


def test_undo_keeps_what_the_admin_did_since(new_site):
    site = new_site(main=["smtpd_milters=inet:127.0.0.1:1"], submission=" -o smtpd_milters=")
    append(site.postfix.config / "main.cf", b"# R\xe9glages, in Latin-1\n")
    append(site.settings_file, "# Mine.\npolicy:\n  spam_threshold: 0.9990  # why\n")
    settings, dovecot = site.settings_file.read_text(), site.dovecot.config.read_text()
    before = site.postconf("-n"), site.postconf("-M")
    write(site)
    assert "/smtpd_milters = $bayesmilter_milter" in site.postconf("-P")

    site.postconf("smtpd_milters=inet:127.0.0.1:1, $bayesmilter_milter, inet:127.0.0.1:2")
    append(site.postfix.config / "master.cf", "# Later.\n")
    append(site.settings_file, "daemon:\n  workers: 3\n")
    append(site.dovecot.config, "# Later.\n")
    write(site)
    assert not changed(plan_for(site).files)
    undo(Record.load(site.settings_file))

    assert site.postconf("-h", "smtpd_milters") == "inet:127.0.0.1:1, inet:127.0.0.1:2"
    site.postconf("smtpd_milters=inet:127.0.0.1:1")
    assert (site.postconf("-n"), site.postconf("-M")) == before
    assert b"R\xe9glages" in (site.postfix.config / "main.cf").read_bytes()
    assert site.settings_file.read_text() == settings + "daemon:\n  workers: 3\n"
    assert site.dovecot.config.read_text() == dovecot + "# Later.\n"
    assert list(site.settings_file.parent.iterdir()) == [site.settings_file]


@pytest.mark.slow
def test_broken_settings_stop_a_plan_but_not_the_way_back(new_site):
    site = new_site()
    before = site.postconf("-n")
    write(site)
    append(site.settings_file, "\toops")
    with pytest.raises(ConfigError, match="indent with spaces"):
        plan_for(site)
    undo(Record.load(site.settings_file))
    assert site.postconf("-n") == before


@pytest.mark.parametrize(
    ("main", "why"),
    [
        ("virtual_transport=lmtp:inet:imap.example.org:24", "by LMTP to this Dovecot"),
        ("transport_maps=inline:{example.org=lmtp:unix:private/dovecot-lmtp}", "transport_maps"),
    ],
)
def test_mail_that_could_pass_the_proxy_by_makes_it_the_milter(new_site, main, why):
    site = new_site(main=[main])
    plan = plan_for(site)
    assert (plan.mode, plan.settings.smtp.listen) == ("milter", None)
    assert plan.settings.milter.score_incoming
    assert why in plan.notes[0]


def test_the_sites_own_names_ports_and_options_are_respected(new_site):
    port = free_port()
    site = new_site(
        main=[
            "virtual_alias_maps=inline:{spam@example.org=abuse@example.org}",
            "lmtp_destination_recipient_limit=1",
        ],
        master=f"127.0.0.1:{port} inet n - n - - smtpd\n",
        dovecot="namespace inbox {\n  prefix = INBOX.\n}\n",
    )
    site.postconf("-F", "lmtp/unix/command=lmtp -o lmtp_bind_address=127.0.0.5 flags=O")
    plan = write(site, first_port=port)
    assert list(plan.settings.feedback.addresses) == ["ham@example.org"]
    assert "spam@example.org exists already" in plan.notes[0]
    assert port not in (plan.settings.smtp.listen.port, plan.settings.milter.listen.port)
    assert site.postconf("-h", "bayesmilter-lmtp_destination_recipient_limit") == "1"
    assert site.postconf("-M", "bayesmilter-lmtp/unix").endswith(" flags=O")
    assert site.postconf("-Ph", "bayesmilter-lmtp/unix/lmtp_bind_address") == "0.0.0.0"
    assert ':create "INBOX.Junk"' in (site.folder / "bayesmilter/junk.sieve").read_text()


@pytest.mark.slow
def test_dovecot_23_keeps_its_plugins_scripts_and_groups(new_site):
    own = (
        "mail_access_groups = users\nprotocol imap {\n  mail_plugins = quota imap_quota\n"
        "  plugin {\n    sieve_global_extensions = +vnd.dovecot.execute\n  }\n}\n"
    )
    site = new_site(Dovecot, dovecot=own)
    write(site)
    imap, lmtp = (doveconf(site, protocol) for protocol in ("imap", "lmtp"))
    assert "\nmail_plugins = quota imap_quota imap_sieve\n" in imap
    assert "\nmail_access_groups = users mail\n" in imap
    assert "extensions = +vnd.dovecot.execute +vnd.dovecot.pipe" in imap
    assert "sieve_before = FOLDER/sieve/lists.sieve" in lmtp
    assert "sieve_before2 = FOLDER/bayesmilter/junk.sieve" in lmtp

    later = "plugin {\n  sieve_before2 = /later.sieve\n}\n"
    site.dovecot.config.write_text(site.dovecot.config.read_text() + later)
    assert "so should dovecot.conf, setup.conf" in doctors_view(site).detail
    write(site)
    assert "sieve_before3 = FOLDER/bayesmilter/junk.sieve" in doveconf(site, "lmtp")


@pytest.mark.slow
def test_dovecot_24_keeps_the_sieve_extensions_of_its_users(new_site, monkeypatch):
    site = new_site(Dovecot24)
    monkeypatch.setenv("PATH", str(site.dovecot.programs), prepend=":")
    monkeypatch.setattr(tempfile, "tempdir", str(site.folder / "tmp"))
    write(site)
    (script := site.folder / "away.sieve").write_text('require "vacation"; vacation "Away";')
    subprocess.run([site.dovecot.program("sievec"), "-c", site.dovecot.config, script], check=True)


@pytest.mark.parametrize(
    ("milter", "writes_flag"),
    [("unix:opendkim/opendkim.sock", True), ("inet:127.0.0.1:1", False)],
)
def test_the_spam_headers_are_left_only_to_what_may_be_a_spam_filter(new_site, milter, writes_flag):
    plan = plan_for(new_site(main=[f"smtpd_milters={milter}"]))
    assert plan.settings.headers.spam_headers == writes_flag


@pytest.mark.slow
def test_domains_are_found_in_any_table_and_existing_addresses_are_kept(new_site):
    site = new_site()
    domains, aliases = site.folder / "domains", site.folder / "aliases"
    append(domains, "# Ours.\nexample.org\nfile.example\n")
    append(aliases, "/^(.*)@file/ $1@example.org\n")
    site.postconf(
        f"virtual_mailbox_domains={domains} inline:{{table.example=x}}",
        "virtual_mailbox_maps=inline:{ham@table.example=x}",
        f"virtual_alias_maps=regexp:{aliases} inline:{{alias.example=x,a@far.example=b}}",
    )
    settings = write(site).settings
    names = ["alias.example", "example.org", "file.example", "table.example"]
    assert list(settings.users.domains) == names
    expected = {f"{name}@{domain}" for name in ("spam", "ham") for domain in names}
    assert set(settings.feedback.addresses) == expected - {"ham@table.example"}

    assert doctors_view(site).status == "ok"
    append(domains, "new.example\n")
    assert doctors_view(site).status == "warning"
    assert "spam@new.example" in write(site).settings.feedback.addresses


@pytest.mark.slow
def test_what_a_flag_chose_can_be_changed_in_the_settings(new_site):
    site = new_site()
    write(site, database=f"sqlite:///{site.prefix}/first.db", digest=True)
    earlier = Record.load(site.settings_file).wishes
    assert (earlier.database, plan_for(site).settings.digest.enabled) == (None, True)
    text = site.settings_file.read_text()
    site.settings_file.write_text(text.replace("first.db", "second.db"))
    assert write(site).settings.database.endswith("second.db")
    assert not write(site, digest=False).settings.digest.enabled


def test_a_server_without_imap_tags_subjects_and_files_nothing(new_site):
    plan = plan_for(new_site(dovecot="protocols = pop3 lmtp\n"))
    assert (plan.files_spam, plan.settings.policy.subject_tag) == (False, "[SPAM]")


def test_a_site_that_was_connected_by_hand_is_left_alone(new_site):
    site = new_site(main=["smtpd_milters=inet:localhost:10027"])
    append(site.settings_file, "milter:\n  listen: 127.0.0.1:10027\n")
    with pytest.raises(SetupError, match="connected by hand"):
        plan_for(site)


@pytest.mark.parametrize("flags", [["--domain", "a b=c"], ["--apply", "--undo"]], ids=str)
def test_bad_flags(new_site, flags):
    done = new_site().setup(*flags, check=False)
    assert (done.returncode, done.stdout) == (2, "")


def test_personal_verdicts_are_refused_where_they_cannot_work(new_site):
    done = new_site(main=["virtual_transport=virtual"]).setup("--mode", "personal", check=False)
    assert "does not deliver by LMTP" in refusal(done)


def test_system_users_are_one_user_under_every_local_domain(new_site):
    main = [
        "virtual_mailbox_domains=",
        "virtual_transport=virtual",
        "mydestination=$myhostname, localhost.$mydomain, localhost, example.org",
        "mailbox_transport=lmtp:unix:private/dovecot-lmtp",
    ]
    plan = plan_for(new_site(main=main), test_user="alice")
    assert (plan.mode, plan.test_address) == ("personal", ALICE)
    names = ("alice", ALICE, "alice@mx.example.org", "postmaster@example.org")
    assert set(map(Directory(plan.settings).user_of, names)) == {ALICE}
