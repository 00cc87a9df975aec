"""One opened store with its settings, and all that can be asked of it, in plain Python types.

The commands, the HTTP API, the listeners and users' programs all come in here. Every method
blocks, and raises only BayesmilterError: InputError for what it was given, StoreError for the
store. A `user` is any of a person's addresses or logins.
"""

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Self

from bayesmilter.bayes.counts import Model
from bayesmilter.bayes.estimators import prior, spam_total
from bayesmilter.bayes.verdict import Label, Verdict
from bayesmilter.classifier import Classifier, Reading, TokenFigures
from bayesmilter.config.settings import Settings
from bayesmilter.errors import InputError
from bayesmilter.people.directory import Directory
from bayesmilter.pipeline import Pipeline
from bayesmilter.store.acquaintances import Acquaintances, QueriedAcquaintances
from bayesmilter.store.counts import current_state
from bayesmilter.store.database import Database
from bayesmilter.store.lessons import LessonFilter, StoredLesson, find_lessons
from bayesmilter.store.models import BatchModel, QueriedModel
from bayesmilter.store.scan import Scan
from bayesmilter.text import printable

if TYPE_CHECKING:  # the methods import these when they run, which keeps `classify` quick to start
    from bayesmilter.admin.figures import Stats
    from bayesmilter.store.ledger import Outcome
    from bayesmilter.store.reporters import Reporter
    from bayesmilter.teacher import Correction, Teacher
    from bayesmilter.upkeep import Round

_REPORTER = _ROUTE = "python"


@dataclass(frozen=True, slots=True)
class Explanation(Verdict):
    """A verdict with its clues, and the figures that it takes to check them by hand."""

    subject: str = ""
    user: str = ""
    prior: float = 0.5
    spam_total: int = 0  # what the clues' counts are out of
    ham_total: int = 0


@dataclass(frozen=True, slots=True)
class Undone:
    lessons: list[StoredLesson]  # all that matched, newest first
    undone: int
    restored: dict[int, StoredLesson] = field(default_factory=dict)  # by the id that each follows


class Filter:
    """Safe to share between threads, but not across a fork."""

    def __init__(
        self,
        settings: Settings,
        database: Database | None = None,
        model: Model | None = None,
        record: Callable[[Scan], None] = lambda scan: None,
        known: Acquaintances | None = None,
    ) -> None:
        """A daemon passes its own store, its copies of the models and rules, and its journal."""
        self.database = database or Database(settings.database)
        model = model or QueriedModel(self.database, settings.tokenizer.features)
        known = known or QueriedAcquaintances(self.database)
        self.pipeline = Pipeline(Classifier(settings, model), record, known)

    @classmethod
    def for_many_messages(cls, settings: Settings) -> Self:
        """Loads the counts once that pays, and may then miss what is learned."""
        database = Database(settings.database)
        model = BatchModel(database, settings.tokenizer.features)
        return cls(settings, database, model, known=QueriedAcquaintances(database, math.inf))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def settings(self) -> Settings:
        return self.pipeline.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.pipeline.classifier.settings = settings

    def user_of(self, name: str | None) -> str:
        """The one name under which this person's data is kept."""
        return Directory(self.settings).user_of(name) if name else ""

    def classify(self, raw: bytes, user: str | None = None) -> Verdict:
        """The verdict that delivery would give, without its clues. Nothing is stored."""
        return self.pipeline.decide(self._read(raw), user or "", most_clues=0)

    def classify_all(self, mail: Sequence[bytes], user: str | None = None) -> list[Verdict]:
        """Quicker than one by one: a step for many messages stays in the processor's cache."""
        if isinstance(model := self.pipeline.classifier.model, BatchModel):
            model.expect(len(mail))
        readings = [self._read(raw) for raw in mail]
        return [self.pipeline.decide(reading, user or "", most_clues=0) for reading in readings]

    def explain(self, raw: bytes, user: str | None = None) -> Explanation:
        reading, name = self._read(raw), self.user_of(user)
        verdict = self.pipeline.decide(reading, user or "", most_clues=sys.maxsize)
        totals, scoring = (
            self.pipeline.classifier.assess(reading, name).totals,
            self.settings.scoring,
        )
        return Explanation(
            **{each.name: getattr(verdict, each.name) for each in fields(Verdict)},
            subject=reading.message.subject,
            user=name,
            prior=prior(totals, scoring),
            spam_total=spam_total(totals) if scoring.estimator == "smoothed" else totals.spam,
            ham_total=totals.ham,
        )

    def token(self, text: str, user: str | None = None) -> TokenFigures:
        """What is known of a word, a pair of words, or a token such as subject:free."""
        return self.pipeline.classifier.describe_token(text, self.user_of(user))

    def learn(
        self,
        raw: bytes,
        label: str | None,
        user: str | None = None,
        *,
        reporter: str = "",
        route: str = _ROUTE,
    ) -> "Correction":
        """Correct one message: as this user's report, or else as the admin's word for the site."""
        taught = _label(label), reporter or user or _REPORTER, route, self.user_of(user)
        return self._teacher().correct(_message(raw), *taught)

    def learn_scanned(
        self,
        entry_id: str,
        label: str | None,
        user: str | None = None,
        *,
        reporter: str = "",
        route: str = _ROUTE,
    ) -> "Correction":
        """The same for a message in the journal, by the id in its header."""
        taught = _label(label), reporter or user or _REPORTER, route, self.user_of(user)
        return self._teacher().correct_scanned(entry_id, *taught)

    def forget(
        self, raw: bytes, user: str | None = None, *, reporter: str = "", route: str = _ROUTE
    ) -> "Correction":
        """Take back what one message taught."""
        return self.learn(raw, None, user, reporter=reporter, route=route)

    def train(
        self,
        mail: Iterable[tuple[str, bytes]],
        user: str | None = None,
        *,
        reporter: str = "",
        bulk: bool = False,
    ) -> "Counter[Outcome]":
        """Learn any number of (label, message). Ten or fewer are corrections, unless `bulk`."""
        labelled = ((_required_label(label), _message(raw)) for label, raw in mail)
        teacher, name = self._teacher(), self.user_of(user)
        return teacher.train(labelled, reporter or user or _REPORTER, name, bulk=bulk)

    def forget_all(
        self,
        mail: Iterable[bytes],
        user: str | None = None,
        *,
        reporter: str = "",
        bulk: bool = False,
    ) -> "Counter[Outcome]":
        """With `bulk`, a message that a person has corrected is left alone."""
        teacher, name = self._teacher(), self.user_of(user)
        return teacher.forget(map(_message, mail), reporter or user or _REPORTER, name, bulk=bulk)

    def lessons(self, limit: int | None = 50, **wanted: Any) -> list[StoredLesson]:
        """Newest first. By id, reporter, user, route, label, since and until."""
        return find_lessons(self.database, self._lesson_filter(wanted), limit)

    def undo(self, id: int | None = None, *, dry_run: bool = False, **wanted: Any) -> Undone:
        """Remove the lessons that match all that is given. A label that one replaced comes back."""
        from bayesmilter.store.audit import restored_by_undo

        chosen = self._lesson_filter({"id": id, **wanted})
        if chosen == LessonFilter():
            raise InputError("say which lessons: give id, reporter, route, label, since or until")
        doomed = find_lessons(self.database, chosen)
        restored = restored_by_undo(self.database, doomed)
        undone = 0 if dry_run else self._teacher().undo([lesson.id for lesson in doomed])
        return Undone(doomed, undone, restored)

    def reporters(self) -> "list[Reporter]":
        from bayesmilter.store.reporters import find_reporters

        return find_reporters(self.database)

    def set_standing(self, reporter: str, standing: str) -> int:
        """Muted, trusted or ordinary, for past reports too. Returns how many messages those are."""
        from bayesmilter.store.opinions import Standing
        from bayesmilter.store.reporters import set_standing

        if standing not in tuple(Standing) or not reporter.strip():
            raise InputError("give a reporter, and one of muted, trusted and ordinary")
        known = {each.name for each in self.reporters()}
        name = reporter.lower() if reporter.lower() in known else self.user_of(reporter)
        return set_standing(self.database, name, Standing(standing))

    def learned(self) -> dict[str, int]:
        """How many messages have been taught as spam and as ham."""
        now = current_state(self.database)
        return {"spam": now.spam_lessons, "ham": now.ham_lessons}

    def stats(
        self, since: float | None = None, user: str | None = None, domain: str | None = None
    ) -> "Stats":
        """The fields of `bayesmilter stats --json`, as attributes."""
        from bayesmilter.admin.stats import gather_stats

        return gather_stats(self.database, self.settings, since, user, domain)

    def maintain(self, wait_for_disputes: bool = True) -> "Round":
        """The daemon's periodic work, once."""
        from bayesmilter.upkeep import Upkeep

        return Upkeep(self.database, self.settings).do_all(time.time(), wait_for_disputes)

    def _read(self, raw: bytes) -> Reading:
        return self.pipeline.classifier.read(_message(raw))

    def _teacher(self) -> "Teacher":
        from bayesmilter.teacher import Teacher

        return Teacher(self.database, self.settings)

    def _lesson_filter(self, wanted: dict[str, Any]) -> LessonFilter:
        if wanted.get("user") is not None:
            wanted = wanted | {"user": self.user_of(wanted["user"])}
        return LessonFilter(**wanted)


def _message(raw: bytes) -> bytes:
    if not isinstance(raw, bytes | bytearray):
        raise InputError(f"a message must be bytes, not {type(raw).__name__}")
    return raw


def _label(label: str | None) -> Label | None:
    return None if label is None else _required_label(label)


def _required_label(label: str) -> Label:
    if label not in tuple(Label):
        raise InputError(f"a label is spam or ham, not {printable(str(label), 40)!r}")
    return Label(label)
