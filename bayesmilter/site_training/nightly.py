"""Learning from all of Dovecot's mailboxes, with nobody watching."""

from contextlib import closing
from dataclasses import dataclass, field

from bayesmilter.doveadm import Doveadm
from bayesmilter.filter import Filter
from bayesmilter.mail.mailboxes import Skipped
from bayesmilter.site_training.doveadm import ServedMail
from bayesmilter.site_training.learning import Done, carry_out
from bayesmilter.site_training.plan import Planner


@dataclass(slots=True)
class Night:
    done: Done = field(default_factory=Done)
    failures: list[str] = field(default_factory=list)  # Each names what could not be read, and why.

    def summary(self) -> str:
        return f"From the mailboxes: {self.done.summary()}"


def learn_from_mailboxes(spam_filter: Filter, doveadm: Doveadm) -> Night:
    """It is safe to kill, and to run again. Raises BayesmilterError."""
    night, settings = Night(), spam_filter.settings

    def note(skipped: Skipped) -> None:
        night.failures.append(f"{skipped.source}: {skipped.reason}")

    if settings.training.ordinary_mail:
        planner = Planner(settings, spam_filter, on_skip=note)
        with closing(ServedMail(doveadm, settings.limits.read_bytes)) as server:
            planner.make(server.folders(()))
            night.done = carry_out(planner, spam_filter)
    return night
