"""One soak run, and the count of what came of it."""

import os
import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from types import SimpleNamespace

from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.learning import integrity
from bayesmilter.store.db.database import Database
from bayesmilter.store.models.counts import current_state
from tests.benchmarks.old_store import write_old_store
from tests.soak.administration import Administration
from tests.soak.faults import all_faults
from tests.soak.tending import Tending
from tests.soak.traffic import (
    ALLOWS_THE_BANK,
    BANK,
    CONTRARY,
    USERS,
    Traffic,
    is_signed,
    label_of,
    number_of,
    numbered,
    user_of,
)
from tests.support.daemon import FEEDBACK, Daemon, megabytes
from tests.support.dovecot import Dovecot
from tests.support.mail import verdict_of, without_our_headers
from tests.support.name_server import SigningDomains
from tests.support.needs import eventually
from tests.support.next_hop import NextHop
from tests.support.store import corrections, labelled_mail

_CALM_ROUNDS = 3  # at the end, when no process is replaced, so that a leak would show
_RECOVERY_SECONDS = 120
_TRACEBACK = re.compile(r"(?m)^Traceback.*\n(?: .*\n)+.*")
_BLOCKS_ALL = USERS[0]  # by a rule for each of the two domains that send


@dataclass
class Result:
    faults: int
    accepted: int
    answers: dict[int, int]  # by code; 0 is a lost connection
    lost: int
    damaged: int
    repeated: int  # a 250 that never arrived makes the client send again
    last_verdicts: dict[str, int]
    misjudged: dict[str, int]  # by what the verdict should have been, and why
    unjudged: int  # passed while a worker had no counts
    junked_for_one: int  # good mail, for the user who reports it as spam
    proven: int  # spam that an allow rule let in, by its signature
    copies_put_back: int  # by `tend`, after it had moved them to Junk
    copies_astray: int
    lessons: int
    lessons_lost: int
    counts_agree: bool
    token_versions: list[int]  # in use at the start and at the end
    tasks: dict[str, int]  # that the admin finished
    errors: list[str]  # of those tasks, and the daemon's tracebacks
    megabytes: list[int]  # of all the workers, after each of the last rounds
    descriptors: list[int]

    def problems(self):
        checks = {
            "mail was lost": self.lost,
            "mail was damaged": self.damaged,
            "a 5xx of our own": any(code >= 500 for code in self.answers),
            "scoring did not recover": self.last_verdicts.keys() != {"spam", "ham"},
            "mail was misjudged": self.misjudged,
            "a user's reports changed nothing": not self.junked_for_one,
            "no signature was proven": not self.proven,
            "tend moved nothing": not self.copies_put_back,
            "tend lost or doubled a copy": self.copies_astray,
            "the tokenizer did not change over": self.token_versions != [1, 2],
            "the admin's work was left undone": len(self.tasks) < len(Administration.TASKS) + 1,
            "an unexpected error": self.errors,
            "lessons were lost": self.lessons_lost,
            "the counts differ from the ledger": not self.counts_agree,
            "memory grows": self.megabytes[-1] > 1.15 * self.megabytes[0],
            "descriptors grow": self.descriptors[-1] > self.descriptors[0] + 12,
        }
        return [name for name, has_failed in checks.items() if has_failed]


def soak(folder, postgres, messages, connections, seed, fault_seconds):
    url = postgres.new_database() if postgres else f"sqlite:///{folder}/store.db"
    write_old_store(url, labelled_mail(), laps=1)
    chance, faults = random.Random(seed), all_faults(bool(postgres))
    chance.shuffle(faults)
    share = -(-messages // (len(faults) + 4 * _CALM_ROUNDS))
    with (
        NextHop() as hop,
        SigningDomains() as signers,
        Dovecot() as dovecot,
        Filter(Settings(database=url, dkim=signers.settings)) as spam_filter,
        Tending(folder, spam_filter, dovecot) as tending,
    ):
        first_version = current_state(spam_filter.database).token_version
        for domain in ("@example.com", "@example.net"):
            spam_filter.rules.add("block", domain, user=_BLOCKS_ALL)
        spam_filter.rules.add("allow", f"@{BANK}", user=ALLOWS_THE_BANK)
        relay = {"address": hop.address, "reply_seconds": 2, "connect_seconds": 2}
        config = {"relay": relay, "feedback": FEEDBACK | {"daily_cap": messages}}
        config |= {"database": url, "daemon": {"workers": 2}, "dkim": signers.settings}
        with Daemon(folder, config) as daemon:
            site = SimpleNamespace(
                folder=folder,
                postgres=postgres,
                hop=hop,
                daemon=daemon,
                tending=tending,
                chance=chance,
            )
            traffic, usage = Traffic(daemon.port, connections, signers), []
            admin = Administration(spam_filter, labelled_mail(), tending, pause=fault_seconds)

            def catch_up(most_behind=0):
                eventually(
                    lambda: traffic.allowed - len(traffic.accepted) <= most_behind,
                    _RECOVERY_SECONDS,
                )

            for name, fault in faults:
                print(f"{len(traffic.accepted):6} {name}", flush=True)
                traffic.allowed += share
                admin.is_time_to_retrain = traffic.allowed > share * len(faults) // 2
                catch_up(most_behind=share * 3 // 4)  # so that the fault finds mail in flight
                with fault(site):
                    time.sleep(fault_seconds)
                catch_up()
            for _ in range(_CALM_ROUNDS):
                traffic.allowed = min(traffic.allowed + 4 * share, messages)
                catch_up()
                usage.append(_usage(daemon))
            traffic.stop()
            admin.stop()
            moved = tending.result()
    return Result(
        faults=len(faults),
        **_count_mail(traffic, hop.deliveries),
        **_count_verdicts(hop.deliveries),
        **_count_lessons(url, traffic, first_version),
        **moved,
        tasks=dict(admin.done),
        errors=admin.failures + _TRACEBACK.findall(daemon.log() + tending.log()),
        megabytes=[memory for memory, _ in usage],
        descriptors=[descriptors for _, descriptors in usage],
    )


def _usage(daemon):
    pids = daemon.children()
    return round(sum(map(megabytes, pids))), sum(len(os.listdir(f"/proc/{x}/fd")) for x in pids)


def _count_mail(traffic, deliveries):
    numbers = [number_of(delivery.recipients[0]) for delivery in deliveries]
    copies = zip(numbers, deliveries, strict=True)
    return {
        "accepted": len(traffic.accepted),
        "answers": dict(sorted(traffic.codes.items())),
        "lost": len(traffic.accepted - set(numbers)),
        "damaged": sum(
            without_our_headers(copy.data) != numbered(n, traffic.signers) for n, copy in copies
        ),
        "repeated": len(numbers) - len(set(numbers)),
    }


def _count_verdicts(deliveries):
    misjudged, unjudged, junked_for_one, proven = Counter(), 0, 0, 0
    for delivery in deliveries:
        number, label = number_of(delivery.recipients[0]), verdict_of(delivery.data).label
        if b"reason=store-unavailable" in delivery.data:
            unjudged += 1
        elif user_of(number) == _BLOCKS_ALL:
            misjudged["spam, by a rule"] += label != "spam"
        elif is_signed(number):
            misjudged["ham, by a proven rule"] += label != "ham"
            proven += label_of(number) == "spam" and b"proof=dkim:" in delivery.data
        elif user_of(number) == CONTRARY and label_of(number) == "ham":
            junked_for_one += label == "spam"
        else:
            misjudged[label_of(number)] += (label == "spam") != (label_of(number) == "spam")
    return {
        "last_verdicts": dict(Counter(verdict_of(x.data).label for x in deliveries[-50:])),
        "misjudged": dict(+misjudged),
        "unjudged": unjudged,
        "proven": proven,
        "junked_for_one": junked_for_one,
    }


def _count_lessons(url, traffic, first_version):
    with Database(url) as database:
        taught = {subject for _, _, subject in corrections(database)}
        return {
            "lessons": len(traffic.reported),
            "lessons_lost": sum(f"number {n}" not in taught for n in traffic.reported),
            "counts_agree": integrity.verify(database).agrees,
            "token_versions": [first_version, current_state(database).token_version],
        }
