"""Each check, with how to mend what it finds."""

import asyncio
import socket
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from bayesmilter.config.feedback import Mailbox
from bayesmilter.config.harmful import harmful_settings
from bayesmilter.config.section import Endpoint
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.badge import runs_with_other
from bayesmilter.daemon.checks import all_endpoints, check_settings
from bayesmilter.doctor import Finding
from bayesmilter.doctor.mail_server import MailServer, examine_mail_server, examine_setup
from bayesmilter.doveadm import Doveadm
from bayesmilter.errors import ConfigError, MailboxError, ProtocolError, StoreError, WrongStore
from bayesmilter.feedback.folders import opened
from bayesmilter.filter import Filter, store_name
from bayesmilter.listeners import milter_wire, spamd_wire
from bayesmilter.listeners.relay import RelayUnavailable, offered_extensions
from bayesmilter.proof.keys import resolver_fault
from bayesmilter.times import local_time

_CANNOT_JUDGE = ("untrained", "unweighed")  # warnings under which all mail is unsure
_WITHOUT = {
    "8BITMIME": "8-bit mail may be refused",
    "SMTPUTF8": "mail with non-ASCII addresses may be refused (Postfix: smtputf8_enable)",
    "DSN": "senders' requests for delivery notices are dropped",
    "XFORWARD": "its log names us as every client (Postfix: smtpd_authorized_xforward_hosts)",
}
_SECONDS = 10
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_OFFER = milter_wire.frame(b"O", struct.pack("!III", milter_wire.VERSION, 0x1FF, 0))
# For each listener, this is what to say and what its first answer must hold.
_OPENINGS = {
    "smtp": (b"", b"MTP bayesmilter"),
    "milter": (_OFFER, _OFFER[:9]),
    "spamd": (b"PING SPAMC/1.5\r\n\r\n", spamd_wire.PONG),
    "admin": (b"GET /healthz HTTP/1.0\r\n\r\n", b"Server: bayesmilter"),
}


def examine(
    load: Callable[[], Settings], file: Path | None, server: MailServer | None = None
) -> Iterator[Finding]:
    server = server or MailServer()
    try:
        settings = load()
        check_settings(settings)
    except ConfigError as error:
        remedy = "Correct it; `bayesmilter config show --defaults` describes every key."
        yield Finding("config", "failed", str(error), remedy)
        return
    yield Finding("config", "ok", str(file or "no file, so the defaults"))
    if runs_with_other(settings):
        detail = "the daemon runs with other settings than these, or is of another release"
        yield Finding("config", "warning", detail, "Restart it: systemctl restart bayesmilter")
    yield from _harmful(settings, server)
    for check in (_store, _listeners, _next_hop, _name_server, _mailboxes):
        yield from check(settings)
    yield from examine_mail_server(server, settings)
    yield from examine_setup(file)


def _harmful(settings: Settings, server: MailServer) -> Iterator[Finding]:
    for key, harm in harmful_settings(settings).items():
        if key != "policy.reject_above" or not server.filters_only_before_the_queue(settings):
            yield Finding("config", "warning", f"{key}: {harm}")


def _store(settings: Settings) -> Iterator[Finding]:
    with Filter(settings) as spam_filter:
        if spam_filter.store_file and not spam_filter.store_file.exists():
            remedy = "Run `bayesmilter train`, or give the same --config as the daemon's."
            yield Finding("store", "failed", f"{spam_filter.store_file} is not there", remedy)
            return
        try:
            spam_filter.require_store(writable=True)
            warnings, held = spam_filter.figures.warnings(), spam_filter.held.find()
            learned, hosts = spam_filter.learned(), spam_filter.tending.hosts()
        except StoreError as error:
            remedy = (
                "Check `database`, that its server runs, and that this user may write to it and"
                " (SQLite) its folder. Restore a corrupt store with `bayesmilter db restore`."
            )
            is_explained = isinstance(error, WrongStore)
            yield Finding("store", "failed", str(error), "" if is_explained else remedy)
            return
    yield Finding("store", "ok", store_name(settings))
    if not any(warning.code in _CANNOT_JUDGE for warning in warnings):
        yield Finding("training", "ok", f"{learned['spam']:,} spam, {learned['ham']:,} ham")
    for warning in warnings:  # each says what to do
        is_fatal = warning.code in _CANNOT_JUDGE
        name = "training" if is_fatal else warning.code
        yield Finding(name, "failed" if is_fatal else "warning", warning.message)
    for host in hosts:  # One that has stopped or failed is among the warnings.
        if not (host.has_stopped or host.failures):
            yield Finding("tend", "ok", f"last ran on {host.name} at {local_time(host.last_ran)}")
    if not hosts and (spam_filter.store_file or Doveadm(settings.tend.doveadm).is_installed):
        detail = "it has never run, so nothing makes backups or learns from mailboxes"
        yield Finding("tend", "warning", detail, "Start `bayesmilter tend`: see docs/tend.md.")
    if held:
        remedy = "See why with `bayesmilter feedback held`."
        yield Finding("reports", "warning", f"{len(held):,} taught nothing", remedy)


def _listeners(settings: Settings) -> Iterator[Finding]:
    for name, endpoint in all_endpoints(settings).items():
        try:
            _probe(name, endpoint)
        except OSError as error:
            remedy = "Start `bayesmilter serve` with these settings, and read its log."
            if isinstance(error, PermissionError):
                remedy = "Run this as a user whom access.socket_mode and socket_group let in."
            yield Finding(name, "failed", f"{endpoint}: {error.strerror or error}", remedy)
        except ProtocolError as error:
            remedy = "Stop the other program on that port, or add this host to access.networks."
            yield Finding(name, "failed", f"{endpoint} {error}", remedy)
        else:
            yield Finding(name, "ok", f"{endpoint} answers")


def _probe(name: str, endpoint: Endpoint) -> None:
    """Raises OSError if nothing answers, and ProtocolError for the wrong answer."""
    words, expected = _OPENINGS[name]
    with closing(_connect(endpoint)) as connection:
        connection.sendall(words)
        answer = connection.recv(4096)
    if expected not in answer:
        said = answer.partition(b"\r")[0][:100].decode(errors="replace")
        raise ProtocolError(f"answered {said!r}" if said else "hung up")


def _connect(endpoint: Endpoint) -> socket.socket:
    if not endpoint.path:
        host = _LOOPBACK_FOR.get(endpoint.host, endpoint.host)
        return socket.create_connection((host, endpoint.port), _SECONDS)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_SECONDS)
    try:
        connection.connect(endpoint.path)
    except OSError:
        connection.close()
        raise
    return connection


def _name_server(settings: Settings) -> Iterator[Finding]:
    if fault := resolver_fault(settings.dkim):
        yield Finding("dkim", "warning", fault)
    elif settings.dkim.is_on:
        yield Finding("dkim", "ok", "the name server answers, so signatures can prove senders")


def _next_hop(settings: Settings) -> Iterator[Finding]:
    if not settings.smtp.listen:
        return
    relay = settings.relay
    try:
        offered = asyncio.run(offered_extensions(settings))
    except RelayUnavailable as error:
        remedy = (
            "Mail is deferred until it answers. Check relay.address, relay.protocol and TLS, and"
            " that the MTA listens there (deploy/postfix/*/master.cf)."
        )
        yield Finding("next hop", "failed", str(error), remedy)
        return
    yield Finding("next hop", "ok", f"{relay.address} offers {' '.join(offered) or 'nothing'}")
    for name in _WITHOUT if relay.protocol == "smtp" else ("8BITMIME",):
        if name not in offered:
            remedy = f"Turn it on there, or {_WITHOUT[name]}."
            yield Finding("next hop", "warning", f"no {name}", remedy)


def _mailboxes(settings: Settings) -> Iterator[Finding]:
    for mailbox in settings.feedback.mailboxes:
        if _is_another_users(mailbox, settings):
            detail = f"{mailbox.name} belongs to another user than the store, and is closed to all"
            remedy = "Run the daemon as its owner: see deploy/systemd/poll-maildir.conf."
            yield Finding("mailbox", "failed", detail, remedy)
            continue
        try:
            with opened(mailbox) as folder:
                waiting = len(folder.waiting())
        except MailboxError as error:
            remedy = "Check its path and permissions, or its server, tls_ca, login and folder."
            yield Finding("mailbox", "failed", str(error), remedy)
        else:
            yield Finding("mailbox", "ok", f"{mailbox.name}: {waiting:,} waiting")


def _is_another_users(mailbox: Mailbox, settings: Settings) -> bool:
    """Root can poll any Maildir. The daemon, whose user owns the store, may not."""
    with Filter(settings) as spam_filter:
        store = spam_filter.store_file
    if not mailbox.maildir or not store:
        return False
    try:
        maildir, daemon_user = mailbox.maildir.stat(), store.stat().st_uid
    except OSError as error:
        return isinstance(error, PermissionError)
    return daemon_user not in (0, maildir.st_uid) and not maildir.st_mode & 0o077
