"""Choosing a mode for a site, and working out every file as it should then be. Writes nothing."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from bayesmilter import __version__
from bayesmilter.config.loading import load_settings
from bayesmilter.config.section import Endpoint
from bayesmilter.config.settings import Settings
from bayesmilter.daemon.checks import check_settings
from bayesmilter.programs import find_program
from bayesmilter.setup import SetupError
from bayesmilter.setup.doveconf import USUAL_FILE, DovecotConfig
from bayesmilter.setup.dovecot_changes import LMTP_SOCKET, POP3_TAG, DovecotRecipe, with_include
from bayesmilter.setup.postconf import FILES, Draft, PostfixConfig, draft_of
from bayesmilter.setup.postfix_changes import PostfixEditor
from bayesmilter.setup.record import Record, fingerprint
from bayesmilter.setup.removal import without_us
from bayesmilter.setup.services import DAEMON, TEND, out_of_reach, primary_group, service_of
from bayesmilter.setup.settings_changes import SettingsEditor, settings_in
from bayesmilter.setup.site_files import File, Files, as_files, read_text
from bayesmilter.setup.survey import Site
from bayesmilter.setup.wishes import Mode, Places, Wishes

_MILTER_PORT_OFFSET = 2  # 10027, as in the recipes
_PACKAGES = {"sievec": "dovecot-sieve", "spamc": "spamc"}


@dataclass
class SetupPlan:
    places: Places
    mode: Mode
    settings: Settings
    files: Files
    record_files: Files  # the record of all this, with the backups
    door: Endpoint  # Postfix's, for the test messages
    test_user: str | None
    test_address: str | None
    files_spam: bool
    spares_pop3_users: bool  # whose spam stays in the inbox, with a tag in its subject
    has_spam_filters: bool
    notes: list[str]  # what is left alone, or worth knowing
    obstacles: list[str]  # to be mended before it can be applied


def make_plan(places: Places, wishes: Wishes, earlier: Record | None) -> SetupPlan:
    if places.settings_file.exists():
        load_settings(places.settings_file, environ={})  # names any fault, with its line
    originals = without_us(places, earlier)
    texts = {name: originals[places.postfix_folder / name] or "" for name in FILES}
    dovecot_text = originals[places.dovecot_file] or ""
    with (
        draft_of(places.postfix_folder, texts) as postfix,
        draft_of(places.postfix_folder, texts) as draft,
    ):
        dovecot = DovecotConfig.with_text(places.dovecot_file, dovecot_text)
        site = Site(postfix, dovecot, wishes.domain)
        return _Planner(site, draft, places, wishes, originals, earlier).plan()


class _Planner:
    def __init__(
        self,
        site: Site,
        draft: Draft,
        places: Places,
        wishes: Wishes,
        originals: dict[Path, str | None],
        earlier: Record | None,
    ) -> None:
        self._site, self._draft, self._places, self._wishes = site, draft, places, wishes
        self._originals, self._earlier = originals, earlier
        self._postfix = PostfixEditor(site, draft)
        self._settings = SettingsEditor(originals[places.settings_file])
        self._present = SettingsEditor(read_text(places.settings_file))
        self._notes: list[str] = []

    def plan(self) -> SetupPlan:
        self._refuse_work_done_by_hand()
        site, mode = self._site, self._choose_mode()
        self._connect_postfix(mode)
        self._add_report_addresses()
        self._describe_site()
        settings = settings_in(self._settings.text())
        check_settings(settings)
        is_filed = site.dovecot.serves("imap") and not self._wishes.is_trial
        filing = site.delivery_protocols if is_filed else []
        notes_logins = bool(filing) and site.dovecot.serves("pop3") and site.can_note_logins()
        dovecot = DovecotRecipe(site.dovecot, self._places, filing, notes_logins, settings)
        files = self._files(dovecot)
        test_user = self._wishes.test_user or site.test_user()
        return SetupPlan(
            places=self._places,
            mode=mode,
            settings=settings,
            files=files,
            record_files=self._record_files(files),
            door=site.smtp_door(),
            test_user=test_user,
            test_address=test_user and site.address_of(test_user),
            files_spam=bool(filing),
            spares_pop3_users=notes_logins,
            has_spam_filters=bool(site.spam_filters),
            notes=[*self._notes, *self._postfix_notes(mode), *self._filing_notes(dovecot)],
            obstacles=list(self._obstacles(settings, test_user)),
        )

    def _refuse_work_done_by_hand(self) -> None:
        postfix, places = self._site.postfix, self._places
        lines = [*postfix.explicit, *postfix.explicit.values()]
        lines += [service.name for service in postfix.services]
        where = None
        if any(line.startswith("bayesmilter") for line in lines):
            where = "Postfix names bayesmilter"
        elif f"{places.scripts_folder}/" in self._site.dovecot.text:
            where = f"Dovecot uses {places.scripts_folder}"
        elif not self._earlier and (text := self._originals[places.settings_file]) is not None:
            settings = settings_in(text)
            for listener in (settings.smtp.listen, settings.milter.listen):
                if postfix.ways_to(listener):
                    where = f"Postfix sends mail to {listener}, a listener in the settings"
        if where:
            raise SetupError(
                f"the filter seems to be connected by hand ({where}), so nothing is changed."
                " `bayesmilter doctor` checks such a site; or take that out, and run this again"
            )

    def _choose_mode(self) -> Mode:
        hindrance = self._site.why_not_personal()
        if hindrance and self._wishes.mode == "personal":
            raise SetupError(f"personal verdicts are not possible here: {hindrance}")
        if hindrance:
            self._notes.append(f"Personal verdicts at delivery are not possible: {hindrance}.")
        return self._wishes.mode or ("milter" if hindrance else "personal")

    def _connect_postfix(self, mode: Mode) -> None:
        settings = self._settings
        if mode == "personal":
            self._postfix.deliver_through(self._listener("smtp.listen", 0))
            settings.set("smtp.protocol", "lmtp")
            settings.set("relay.address", f"unix:{self._site.dovecot.socket_path(LMTP_SOCKET)}")
            settings.set("relay.protocol", "lmtp")
            settings.set("feedback.trust_received_login", True)
        else:
            settings.set("smtp.listen", "off")
        self._postfix.add_milter(self._listener("milter.listen", _MILTER_PORT_OFFSET))
        if mode == "personal" or settings.get("milter.score_incoming") is False:
            settings.set("milter.score_incoming", mode != "personal")

    def _listener(self, key: str, offset: int) -> Endpoint:
        """Keeps the port that it has in the file already, or else finds a free one."""
        present = str(self._present.get(key))
        if not present.rpartition(":")[2].isdecimal():
            ports = self._site.free_ports(self._wishes.first_port + offset)
            addresses = (f"127.0.0.1:{port}" for port in ports)
            present = next(x for x in addresses if x not in self._settings.text())
        self._settings.set(key, present)
        listener = Endpoint.parse(present)
        return Endpoint("127.0.0.1", listener.port) if listener.host == "0.0.0.0" else listener

    def _add_report_addresses(self) -> None:
        """Every domain gets spam@ and ham@. An alias in the settings keeps one that exists."""
        site, theirs = self._site, settings_in(self._settings.text()).users
        domains = sorted({*site.domains, *theirs.domains})
        aliases = {f"@{name}": [f"@{site.domain}"] for name in site.other_local_domains}
        new = []
        for label in ("spam", "ham"):
            key = f"feedback.{label}_address"
            chosen = self._settings.get(key)
            address = str(chosen or f"{label}@{site.domain}").lower()
            name, _, own_domain = address.rpartition("@")
            everywhere = list(dict.fromkeys([own_domain, *domains]))
            existing = site.existing(name, everywhere)
            left = [each for each in existing if not chosen or each != address]
            self._notes += [f"{each} exists already, and is left alone." for each in left]
            if address in left:
                self._notes.append(f"To take {label} reports at another name, set {key}.")
                continue
            self._settings.suggest(key, address)
            aliases |= {each: existing[each] for each in left}
            new += [f"{name}@{each}" for each in everywhere if f"{name}@{each}" not in existing]
        if new:
            self._postfix.add_report_addresses(new)
        if not set(domains) <= set(theirs.domains):
            self._settings.set("users.domains", domains)
        if not aliases.keys() <= theirs.aliases.keys():
            self._settings.set(
                "users.aliases", aliases | (self._settings.get("users.aliases") or {})
            )
        self._settings.suggest("feedback.login_domain", self._site.domain)
        self._settings.suggest("feedback.receipt_server", str(self._site.smtp_door()))

    def _describe_site(self) -> None:
        site, settings, places = self._site, self._settings, self._places
        database, digest = self._wishes.database, self._wishes.digest
        usual_store = f"sqlite:///{places.store_folder}/store.db"
        settings.set("database", database or self._present.get("database") or usual_store)
        settings.set(
            "digest.enabled", self._present.get("digest.enabled") if digest is None else digest
        )
        if self._wishes.is_trial:
            settings.set("policy.trial", True)
        if places.dovecot_file != USUAL_FILE:
            settings.suggest(
                "tend.doveadm", shlex.join(["doveadm", "-c", str(places.dovecot_file)])
            )
        if settings.get("spamd.listen") in (None, "off", False):
            settings.set("spamd.listen", f"unix:{places.socket_folder}/spamd.sock")
        if Endpoint.parse(settings.get("spamd.listen")).path:
            settings.set("spamd.allow_tell", True)
            settings.suggest("access.socket_group", places.group)
        elif not settings.get("spamd.allow_tell"):
            self._notes.append(
                "Moves in Dovecot will teach nothing until you set spamd.allow_tell, which lets"
                " every client of spamd.listen teach."
            )
        if site.spam_filters or self._wishes.is_trial:
            settings.suggest("headers.spam_headers", False)
        if not (site.dovecot.serves("imap") or self._wishes.is_trial):
            settings.suggest("policy.subject_tag", POP3_TAG)
        if alias_files := site.alias_files():
            settings.suggest("users.alias_files", alias_files)
        if (delimiter := site.postfix.value("recipient_delimiter")) not in ("", "+"):
            settings.suggest("users.recipient_delimiter", delimiter)

    def _postfix_notes(self, mode: Mode) -> Iterator[str]:
        site, postfix = self._site, self._site.postfix
        if site.spam_filters:
            yield (
                f"These may be spam filters, so they keep the X-Spam headers:"
                f" {', '.join(site.spam_filters)}. If none is, set headers.spam_headers to true."
            )
        if mode == "personal" and (relayed := postfix.value("relay_domains")):
            yield f"Mail for the relay_domains ({relayed}) is filtered only with --mode milter."
        if mode == "personal" and postfix.value("smtpd_sasl_authenticated_header") != "yes":
            yield "Postfix will name the sender's login in the Received header of outgoing mail."
        for service in postfix.smtp_servers:
            has_no_milters = not self._draft.value("smtpd_milters", service)
            is_hidden = postfix.value("smtpd_proxy_filter", service)
            is_off = has_no_milters or is_hidden or postfix.skips("no_milters", service)
            if is_off and not site.is_way_back(service):
                yield f"The service {service.name} shows milters no mail, and is left alone."
        if not self._places.uses_systemd:
            yield "Without systemd, nothing starts the daemon and tend at boot: see docs/setup.md."

    def _filing_notes(self, recipe: DovecotRecipe) -> Iterator[str]:
        dovecot = self._site.dovecot
        if not self._site.delivery_protocols:
            yield "Postfix does not deliver through Dovecot, so spam is tagged but not filed."
        if not recipe.filing_protocols:
            return
        yield f"Spam is filed {recipe.filing_turn} each user's own Sieve script has its turn."
        if recipe.notes_logins:
            yield "Users who fetch only by POP3 keep spam in the inbox, with a tag in its subject."
        elif dovecot.serves("pop3"):
            yield (
                "POP3 shows no Junk folder. We cannot tell who uses it, as last_login is taken or"
                " a user has no home folder: list those users in users.unfiltered."
            )

    def _obstacles(self, settings: Settings, test_user: str | None) -> Iterator[str]:
        if missing := [package for name, package in _PACKAGES.items() if not find_program(name)]:
            yield f"install {' and '.join(missing)}"
        if not test_user:
            yield "name a --test-user, as Dovecot lists nobody who could get the test messages"
        if settings.digest.enabled and not settings.feedback.ham_address:
            yield "set feedback.ham_address, to which users send the digest's rescues"
        yield from out_of_reach(self._places)

    def _files(self, dovecot: DovecotRecipe) -> Files:
        places = self._places
        files = as_files(self._originals)  # some of an earlier run may no longer be needed
        files[places.settings_file] = File(self._settings_text(), 0o640, primary_group(places.user))
        for program in (DAEMON, TEND):
            files |= service_of(program, places).files(self._originals)
        files[places.dovecot_file] = File(with_include(self._originals[places.dovecot_file] or ""))
        return files | dovecot.files() | self._postfix_files()

    def _settings_text(self) -> str:
        """A file that means the same already is not put into another order."""
        planned, present = self._settings.text(), read_text(self._places.settings_file)
        return present if present and settings_in(present) == settings_in(planned) else planned

    def _postfix_files(self) -> Files:
        folder = self._places.postfix_folder
        live, texts = PostfixConfig(folder), self._draft.texts()
        if _meaning(live) == _meaning(self._draft):
            texts = {name: read_text(folder / name) or "" for name in FILES}
        return {folder / name: File(text) for name, text in texts.items()}

    def _record_files(self, files: Files) -> Files:
        written = {path: file for path, file in files.items() if file}
        originals = {path: self._originals.get(path, read_text(path)) for path in written}
        daemon, tend = (service_of(program, self._places) for program in (DAEMON, TEND))
        earlier = self._earlier
        record = Record(
            places=self._places,
            wishes=replace(self._wishes, database=None, digest=None),
            version=__version__,
            daemon_was_enabled=earlier.daemon_was_enabled if earlier else daemon.is_enabled(),
            tend_was_enabled=earlier.tend_was_enabled if earlier else tend.is_enabled(),
            fingerprints={path: fingerprint(file.text) for path, file in written.items()},
            backed_up=[path for path in written if originals[path] is not None],
            postfix=self._postfix.replacements,
            settings=self._settings.replacements,
        )
        return record.files(originals)


def _meaning(postfix: PostfixConfig) -> object:
    return postfix.explicit, {service.key: service for service in postfix.services}
