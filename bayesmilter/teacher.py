"""Teaching the store and taking lessons back: corrections one by one, bulk training as a whole."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from bayesmilter.addresses import canonical
from bayesmilter.batches import batches
from bayesmilter.bayes.assessment import Assessment, assess
from bayesmilter.bayes.counts import NO_KEYS
from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.classifier import imprint_of, read
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.learning import changeover, taking_back
from bayesmilter.learning.admission import admit, may_forget_for_the_site
from bayesmilter.learning.names import common_names, names_of_clues
from bayesmilter.learning.weighing import is_out_of_date, weigh
from bayesmilter.mail.message import parse
from bayesmilter.store import ledger
from bayesmilter.store.audit import corrected_messages
from bayesmilter.store.counts import current_state
from bayesmilter.store.database import Database
from bayesmilter.store.expiry import drop_unused_names, expire_lessons
from bayesmilter.store.imprint import Imprint
from bayesmilter.store.journal import EntryFilter, find_entries, require_entry
from bayesmilter.store.ledger import Lesson, Outcome
from bayesmilter.store.lessons import BATCH, LessonFilter, find_lessons
from bayesmilter.store.models import QueriedModel
from bayesmilter.store.ordinary_mail import imprints_of
from bayesmilter.store.trainings import digest_of, note_training
from bayesmilter.store.turns import upkeep_turn
from bayesmilter.tokenizer.tokens import Tokens

MOST_CORRECTIONS = 10  # `train` with no more messages than this is an admin correcting mistakes

_MOST_WEIGHED_AT_A_REPORT = 2000  # lessons; a larger ledger is left to upkeep
_REPORTS_AT_ONCE = 25


@dataclass(frozen=True, slots=True)
class Correction:
    outcome: Outcome
    subject: str
    before: Verdict  # both without clues, and for the user if there is one
    after: Verdict
    kept_personal: str = ""  # why it teaches only that user, so far
    lesson_id: int | None = None  # to undo it by; None if nothing was recorded


@dataclass(slots=True)
class Teacher:
    """Every method blocks, returns only after its commit, and may raise StoreError.

    With a `user`, a lesson is that user's opinion. Without, it is taught to the site.
    """

    database: Database
    settings: Settings
    clock: Callable[[], float] = time.time  # a replay has its own

    def correct(
        self, raw: bytes, label: Label | None, reporter: str, route: str, user: str = ""
    ) -> Correction:
        """A person's word about one message. No label means forget the message."""
        if not raw.strip():
            raise InputError("the message is empty")
        now = current_state(self.database, self._features)
        reading = read(raw, self.settings, now.token_version)
        scanned = find_entries(self.database, EntryFilter(identity=reading.message.identity()), 1)
        envelope = map(canonical, scanned[0].recipients if scanned else ())
        imprint = imprint_of(reading, self.settings, now.models, envelope)
        verdict = scanned[0].verdict_for(user).label if scanned else ""
        lesson = Lesson(imprint, label, reporter, route, user, True, verdict)
        return self._correct(lesson, reading.tokens)

    def correct_scanned(
        self, entry_id: str, label: Label | None, reporter: str, route: str, user: str = ""
    ) -> Correction:
        """The same for a message in the journal. InputError if it, or its tokens, are gone."""
        entry = require_entry(self.database, entry_id)
        imprint = dict(imprints_of(self.database, [entry.id])).get(entry.id)
        if not imprint or current_state(self.database).token_version not in imprint.keys:
            raise InputError(f"the tokens of {entry.id} have expired; teach the message itself")
        verdict = entry.verdict_for(user).label
        return self._correct(Lesson(imprint, label, reporter, route, user, True, verdict))

    def train(
        self, mail: Iterable[tuple[Label, bytes]], reporter: str, user: str = "", bulk: bool = False
    ) -> Counter[Outcome]:
        """Streams any amount of mail into the ledger. Safe to run again after an interruption."""
        remaining = iter(mail)
        first = next(batches(remaining, MOST_CORRECTIONS + 1), [])
        if len(first) <= MOST_CORRECTIONS and not bulk:
            done = (self.correct(raw, label, reporter, "train", user) for label, raw in first)
            return Counter(correction.outcome for correction in done)
        if user:
            return self._report_many(chain(first, remaining), reporter, user)
        with upkeep_turn(self.database):
            return self._train(chain(first, remaining), reporter)

    def forget(
        self, mail: Iterable[bytes], reporter: str, user: str = "", bulk: bool = False
    ) -> Counter[Outcome]:
        """Given just the mail of a recent bulk training, this takes that training back.

        With `bulk`, a message that a person has corrected is left alone.
        """
        limits, tag = self.settings.limits, self.settings.policy.subject_tag
        messages = (parse(raw, limits, tag) for raw in mail)
        lessons = [
            Lesson(Imprint(x.identity(), x.subject, "", b"", {}), None, reporter, "train", user)
            for x in messages
        ]
        identities = [lesson.imprint.identity for lesson in lessons]
        spared = corrected_messages(self.database, identities) if bulk else set()
        orders = [lesson for lesson in lessons if lesson.imprint.identity not in spared]
        outcomes = taking_back.forget(self.database, self.settings, orders)
        return outcomes + Counter({Outcome.LEFT_ALONE: len(lessons) - len(orders)})

    def undo(self, ids: Sequence[int]) -> int:
        """Remove lessons. A label that one replaced comes back. Returns how many went."""
        return taking_back.undo(self.database, self.settings, ids)

    def expire(self, now: float) -> int:
        """Drop old lessons. Some that they had made needless may count again."""
        if expired := expire_lessons(self.database, self.settings.expiry, now):
            self.reconsider()
        return expired

    def reconsider(self) -> int:
        """Weigh the whole ledger again while mail flows. Returns how many weights changed."""
        with upkeep_turn(self.database):
            changed = weigh(
                self.database, self.settings, current_state(self.database).token_version
            )
            drop_unused_names(self.database)
        return changed

    @property
    def _features(self) -> str:
        return self.settings.tokenizer.features

    def _train(self, mail: Iterable[tuple[Label, bytes]], reporter: str) -> Counter[Outcome]:
        before = current_state(self.database, self._features)
        outcomes: Counter[Outcome] = Counter()
        named: set[int] = set()
        identities: set[str] = set()
        for batch in batches(self._read_all(mail, sorted(before.models)), BATCH):
            names = common_names([tokens for _, _, tokens in batch], named)
            named.update(names)
            identities.update(imprint.identity for _, imprint, _ in batch)
            lessons = [Lesson(imprint, label, reporter, "train") for label, imprint, _ in batch]
            outcomes.update(ledger.record(self.database, self._features, lessons, names))
        note_training(self.database, before, digest_of(identities))
        changeover.consider_switch(self.database, self.settings, time.time())
        now = current_state(self.database)
        if is_out_of_date(now.models[now.token_version], self.settings):
            weigh(self.database, self.settings, now.token_version)
        drop_unused_names(self.database)
        return outcomes

    def _report_many(
        self, mail: Iterable[tuple[Label, bytes]], reporter: str, user: str
    ) -> Counter[Outcome]:
        outcomes: Counter[Outcome] = Counter()
        versions = sorted(current_state(self.database, self._features).models)
        for batch in batches(self._read_all(mail, versions), _REPORTS_AT_ONCE):
            lessons = [Lesson(x, label, reporter, "train", user, True) for label, x, _ in batch]
            outcomes.update(self._record_corrections(lessons, {}))
        return outcomes

    def _read_all(
        self, mail: Iterable[tuple[Label, bytes]], versions: list[int]
    ) -> Iterator[tuple[Label, Imprint, Tokens]]:
        """The tokens are those of the newest version."""
        for label, raw in mail:
            reading = read(raw, self.settings, versions[-1])
            yield label, imprint_of(reading, self.settings, versions), reading.tokens

    def _correct(self, lesson: Lesson, tokens: Tokens | None = None) -> Correction:
        lesson = replace(lesson, time=self.clock())
        if lesson.user and not lesson.label and may_forget_for_the_site(self.database, lesson):
            lesson = replace(lesson, user="")
        before, last_lesson = self._assess(lesson), current_state(self.database).last_lesson
        names = names_of_clues(before, tokens) if tokens and lesson.label else {}
        (outcome,) = self._record_corrections([lesson], names)
        done = Correction(
            outcome, lesson.imprint.subject, before.verdict, self._assess(lesson).verdict
        )
        wanted = LessonFilter(identity=lesson.imprint.identity, reporter=lesson.reporter)
        for stored in find_lessons(self.database, wanted, 1):
            kept_personal = "" if stored.is_counted else stored.kept_personal
            new_id = stored.id if stored.id > last_lesson else None
            done = replace(done, kept_personal=kept_personal, lesson_id=new_id)
        return done

    def _record_corrections(self, lessons: list[Lesson], names: dict[int, str]) -> list[Outcome]:
        terms = partial(admit, settings=self.settings)
        outcomes = ledger.record(self.database, self._features, lessons, names, terms)
        totals = current_state(self.database).totals
        is_small = totals.spam_lessons + totals.ham_lessons <= _MOST_WEIGHED_AT_A_REPORT
        if is_small and totals.why_unready(self.settings.scoring.min_lessons) == "unweighed":
            with upkeep_turn(self.database, wait=False) as is_ours:
                if is_ours:  # these made the store trained, and verdicts can start at once
                    self.reconsider()
        return outcomes

    def _assess(self, lesson: Lesson) -> Assessment:
        model, imprint = QueriedModel(self.database, self._features), lesson.imprint
        version = model.token_versions()[0]
        keys, opening = (x.get(version, NO_KEYS) for x in (imprint.keys, imprint.openings))
        personal = model.personal(lesson.user) if lesson.user else None
        return assess(keys, model, self.settings, opening, personal)
