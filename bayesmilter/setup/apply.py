"""Carrying out a plan, and undoing it.

Going in, Postfix comes last, so that mail is never sent to something that is not ready. Coming
out, it comes first.
"""

import socket
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bayesmilter.config.loading import load_settings
from bayesmilter.doveadm import Doveadm
from bayesmilter.errors import BayesmilterError, ConfigError
from bayesmilter.filter import Filter
from bayesmilter.programs import output_or_none, run
from bayesmilter.setup import SetupError
from bayesmilter.setup.plan import SetupPlan
from bayesmilter.setup.postconf import FILES
from bayesmilter.setup.record import Record, record_folder
from bayesmilter.setup.removal import without_us
from bayesmilter.setup.round_trip import prove
from bayesmilter.setup.services import (
    DAEMON,
    TEND,
    Program,
    make_account,
    our_command,
    service_environment,
    service_of,
)
from bayesmilter.setup.site_files import Files, as_files, as_they_are, changed, put
from bayesmilter.setup.wishes import Places

Say = Callable[[str], None]


def apply(plan: SetupPlan, mail: Sequence[str], say: Say) -> None:
    """`mail` is what to train on, as for `train --site`. Whatever stops it, all is put back."""
    places = plan.places
    daemon, tend = service_of(DAEMON, places), service_of(TEND, places)
    if obstacles := [*plan.obstacles, *_stopped_servers(places)]:
        raise SetupError(f"nothing was changed. First: {'; '.join(obstacles)}")
    before, record_before = as_they_are(plan.files), as_they_are(plan.record_files)
    running = [each for each in (DAEMON, TEND) if service_of(each, places).is_running()]
    ours, dovecot, postfix = _by_server(changed(plan.files), places)
    # The record also changes with the admin's own edits of the settings, and with an upgrade.
    is_outdated = bool(ours or changed(plan.record_files))
    try:
        put(plan.record_files)  # first, so that --undo works even after a power cut
        say(f"Backups are in {record_folder(places.settings_file)}.")
        make_account(places)
        put(ours)
        if is_outdated or mail:
            tend.stop()
        if is_outdated or DAEMON not in running:
            daemon.restart()  # before the long training, so that a fault shows at once
        if mail:
            _train(places, mail, say)
            daemon.restart()  # the test messages must meet what it has learned
        say("The daemon is running.")
        if dovecot:
            _change_dovecot(dovecot, places)
            say("Dovecot is reloaded.")
        if postfix:
            _change_postfix(postfix, places)
            say("Postfix is reloaded.")
        for line in prove(plan):
            say(line)
        if not tend.is_running():
            tend.restart()
        say("tend is running.")
    except BaseException:
        try:
            _put_back(before | record_before, places, running)
        except (BayesmilterError, OSError) as error:
            say(f"That failed, and so did going back ({error}). Run `bayesmilter setup --undo`.")
        else:
            say("That failed, so everything is back as it was.")
        raise


def undo(record: Record) -> None:
    """Takes out all that setup did. The store and the account stay."""
    files = as_files(without_us(record.places, record))
    enabled = {DAEMON: record.daemon_was_enabled, TEND: record.tend_was_enabled}
    kept = [program for program, was_enabled in enabled.items() if was_enabled]
    settings = None
    with suppress(ConfigError):  # Broken settings must not bar the way back.
        settings = load_settings(record.places.settings_file, environ={})
    _put_back(files | dict.fromkeys(record.paths()), record.places, kept)
    if settings and TEND not in kept:
        with suppress(BayesmilterError), Filter(settings, create=False) as spam_filter:
            spam_filter.tending.retire(socket.gethostname())  # or `stats` warns that it stopped


def _put_back(files: Files, places: Places, kept: Sequence[Program]) -> None:
    """The programs in `kept` run afterwards, and the others do not."""
    ours, dovecot, postfix = _by_server(changed(files), places)
    if postfix:
        _change_postfix(postfix, places)
    if dovecot:
        _change_dovecot(dovecot, places)
    for program in (TEND, DAEMON):
        if program not in kept:
            service_of(program, places).stop()
    put(ours)
    if places.uses_systemd:
        run("systemctl", "daemon-reload")
    for service in (service_of(program, places) for program in kept):
        if ours or not service.is_running():
            service.restart()
    folders = (places.scripts_folder, record_folder(places.settings_file))
    for folder in (*folders, places.settings_file.parent):
        with suppress(OSError):  # unless it is empty
            folder.rmdir()
    if postfix:  # mail that met the change halfway need not wait for its next turn
        output_or_none("postqueue", "-c", places.postfix_folder, "-f")


def _by_server(files: Files, places: Places) -> tuple[Files, Files, Files]:
    """Sorts the files into ours, Dovecot's and Postfix's."""
    ours: Files = {}
    dovecot: Files = {}
    postfix: Files = {}
    for path, file in files.items():
        if path in (places.postfix_folder / name for name in FILES):
            postfix[path] = file
        elif path == places.dovecot_file or path.parent == places.scripts_folder:
            dovecot[path] = file
        else:
            ours[path] = file
    return ours, dovecot, postfix


def _change_postfix(files: Files, places: Places) -> None:
    put(files)
    if _postfix_runs(places):
        run("postfix", "-c", places.postfix_folder, "reload")


def _change_dovecot(files: Files, places: Places) -> None:
    put(files)
    for path, file in files.items():
        if path.suffix == ".sieve" and file:
            _compile(path, places)
        elif path.suffix == ".sieve":
            path.with_suffix(".svbin").unlink(missing_ok=True)
    run("doveconf", "-c", places.dovecot_file, "-n")
    if _dovecot_runs(places):
        Doveadm(config=places.dovecot_file).run("reload")


def _compile(script: Path, places: Places) -> None:
    """Mail processes may not write here, and would compile it again for every message."""
    run("sievec", "-c", places.dovecot_file, script)
    script.with_suffix(".svbin").chmod(0o644)


def _train(places: Places, mail: Sequence[str], say: Say) -> None:
    """A site without usable mail is no failure: its users' moves will train the filter."""
    say("Learning from the users' mail:")
    sites = [word for path in mail for word in ("--site", path)]
    command = [*our_command(), "train", "--config", str(places.settings_file), *sites]
    if subprocess.run(command, stdin=subprocess.DEVNULL, env=service_environment()).returncode:
        say("Nothing was learned. All mail is unsure until `bayesmilter train` or users teach it.")


def _stopped_servers(places: Places) -> Iterator[str]:
    if not _postfix_runs(places):
        yield "start Postfix"
    if not _dovecot_runs(places):
        yield "start Dovecot"


def _postfix_runs(places: Places) -> bool:
    return output_or_none("postfix", "-c", places.postfix_folder, "status") is not None


def _dovecot_runs(places: Places) -> bool:
    return Doveadm(config=places.dovecot_file).is_running()
