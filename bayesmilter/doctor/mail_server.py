"""Checks of the programs around the filter. One that does not use the filter is passed over."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.doctor import Finding
from bayesmilter.doctor.postfix import examine_postfix, ways_in
from bayesmilter.errors import BayesmilterError
from bayesmilter.setup.doveconf import DovecotConfig
from bayesmilter.setup.plan import make_plan
from bayesmilter.setup.postconf import PostfixConfig
from bayesmilter.setup.record import Record
from bayesmilter.setup.services import TEND, service_of
from bayesmilter.setup.site_files import changed, read_text

_SPAMC_CALL = re.compile(r"(?m)^[^#\n]*[|=\s\"/]spamc(?:[ \t\"][^\n]*)?$")
_SPAMC_SIZE = re.compile(r"(?m)^[^#\n]*(?<!\S)(?:-s|--max-size)")
_SPAMC_CALLERS = ("etc/procmailrc", "etc/maildroprc", "etc/courier/maildroprc")
_SPAMC_SETTINGS = ("etc/spamassassin/spamc.conf", "etc/mail/spamassassin/spamc.conf")
_EXIM_FOLDERS = ("etc/exim4", "etc/exim")
_EXIM_EMPTY_HEADER = ":at_start:${if >={$spam_score_int}{50}{X-Spam-Flag: YES}}"


@dataclass(frozen=True, slots=True)
class MailServer:
    """Says where its configuration is. None is wherever the program itself looks."""

    postfix_folder: Path | None = None
    dovecot_file: Path | None = None
    prefix: Path = Path("/")

    def postfix(self) -> PostfixConfig:
        return PostfixConfig(self.postfix_folder or PostfixConfig.default_folder())

    def filters_only_before_the_queue(self, settings: Settings) -> bool:
        """This is False if Postfix cannot tell us."""
        with suppress(BayesmilterError):
            return self.postfix().ways_to(settings.smtp.listen) == {"smtpd_proxy_filter"}
        return False


def examine_mail_server(server: MailServer, settings: Settings) -> Iterator[Finding]:
    yield from _postfix(server, settings)
    yield from _dovecot(server)
    if settings.spamd.listen:
        yield from _spamc(server)
        yield from _exim(server.prefix)


def examine_setup(file: Path | None) -> Iterator[Finding]:
    """A new domain, mailbox, script or release may call for other files than `setup` wrote."""
    try:
        if not (record := Record.load(file.absolute()) if file and file.is_file() else None):
            return
        plan = make_plan(record.places, record.wishes, record)
    except PermissionError:  # only root may read the record
        return
    except BayesmilterError as error:
        yield Finding("setup", "warning", str(error))
        return
    again = "bayesmilter setup --apply" + " --trial" * record.wishes.is_trial
    if not service_of(TEND, record.places).is_running():
        yield Finding("tend", "warning", "it is not running", f"Read its log, and run `{again}`.")
    if outdated := ", ".join(path.name for path in changed(plan.files)):
        detail = f"the server has changed since, and so should {outdated}"
        yield Finding("setup", "warning", detail, f"Run `{again}`; without --apply it shows how.")
    else:
        yield Finding("setup", "ok", f"it still fits the server, in {plan.mode} mode")


def _postfix(server: MailServer, settings: Settings) -> Iterator[Finding]:
    try:
        postfix = server.postfix()
        if server.postfix_folder or ways_in(postfix, settings):
            yield from examine_postfix(postfix, settings)
    except BayesmilterError as error:
        if server.postfix_folder:
            yield Finding("postfix", "failed", str(error), "Check --postfix-config.")


def _dovecot(server: MailServer) -> Iterator[Finding]:
    try:
        dovecot = DovecotConfig(server.dovecot_file)
    except BayesmilterError as error:
        if "90-bayesmilter.conf" in str(error):
            remedy = "Dovecot 2.4 needs deploy/dovecot/90-bayesmilter-2.4.conf in its place."
            yield Finding("dovecot", "failed", str(error), remedy)
        elif "bayesmilter/setup.conf" in str(error):
            remedy = "Run `bayesmilter setup --undo`, start Dovecot, and run `setup --apply`."
            yield Finding("dovecot", "failed", str(error), remedy)
        elif server.dovecot_file:
            yield Finding("dovecot", "failed", str(error), "Check --dovecot-config.")
        return
    if "out-of-junk.sieve" in dovecot.text:
        yield Finding(
            "dovecot",
            "warning",
            "its scripts know few folder names: spam thrown into Corbeille or INBOX.Trash is"
            " learned as ham, and other Junk folders and moves by APPEND teach nothing",
            "Replace 90-bayesmilter.conf and the scripts by those now in deploy/dovecot/.",
        )
    elif "bayesmilter/moves.sieve" in dovecot.text:
        yield Finding("dovecot", "ok", "learns from moves")


def _spamc(server: MailServer) -> Iterator[Finding]:
    if any(_SPAMC_SIZE.search(_text(server.prefix / name)) for name in _SPAMC_SETTINGS):
        return
    paths = [server.prefix / name for name in _SPAMC_CALLERS]
    paths.append((server.postfix_folder or server.prefix / "etc/postfix") / "master.cf")
    for path in paths:
        if any(not _SPAMC_SIZE.search(call) for call in _SPAMC_CALL.findall(_text(path))):
            detail = f"as {path} calls it, mail over 500 kB passes unscanned"
            yield Finding("spamc", "warning", detail, "Give spamc the option -s 157286400.")


def _exim(prefix: Path) -> Iterator[Finding]:
    for path in sorted(path for name in _EXIM_FOLDERS for path in (prefix / name).rglob("*")):
        if _EXIM_EMPTY_HEADER in _text(path):
            detail = f"the ACL in {path} adds an empty X-ACL-Warn header to good mail"
            yield Finding("exim", "warning", detail, "Replace it by deploy/exim/acl.conf.")


def _text(path: Path) -> str:
    """Returns "" for what is not there, is a folder, or is not ours to read."""
    with suppress(OSError):
        return read_text(path) or ""
    return ""
