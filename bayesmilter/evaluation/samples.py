"""The mail under evaluation: each distinct message once, as tokens."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz

from bayesmilter.bayes.verdict import Label
from bayesmilter.evaluation.methods import Method
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.mailboxes import Mail
from bayesmilter.mail.message import Message
from bayesmilter.tokenizer.tokens import Keys


@dataclass(eq=False, slots=True)
class Sample:
    identity: str
    source: str
    subject: str
    arrival: int | None  # seconds since the epoch
    label: Label | None  # None in a test folder of unknown mail
    folder: str | None  # the test folder that it came from, if any
    keys: dict[str, Keys]  # by the name of the method
    passages: dict[str, Keys] = field(default_factory=dict)
    raw: bytes = b""  # only for a replay


@dataclass(slots=True)
class Collection:
    """Dropping duplicates here is what keeps a message from being both learned and tested."""

    methods: Sequence[Method]
    keeps_mail: bool = False
    duplicates: int = 0
    conflicts: int = 0  # those duplicates whose labels differ
    _samples: dict[str, Sample] = field(default_factory=dict)

    @property
    def samples(self) -> list[Sample]:
        return list(self._samples.values())

    def add(self, mail: Iterable[tuple[Mail, Label | None, str | None]]) -> None:
        """Messages, each with its label and test folder. Those to learn from must come first."""
        for one, label, folder in mail:
            readings = self._read(one.raw)
            message = readings[self.methods[0].name].message
            identity = message.identity()
            if earlier := self._samples.get(identity):
                self.duplicates += 1
                self.conflicts += bool(label and earlier.label and label != earlier.label)
                if folder is None:  # the latest label wins, as in `train`
                    earlier.label, earlier.source = label, one.source
                continue
            keys = {name: reading.tokens.keys for name, reading in readings.items()}
            passages = {name: reading.tokens.passages for name, reading in readings.items()}
            about = identity, one.source, message.subject, _arrival(message), label, folder
            self._samples[identity] = Sample(
                *about, keys, passages, one.raw if self.keeps_mail else b""
            )

    def _read(self, raw: bytes) -> dict[str, Reading]:
        """Methods that make the same tokens share them."""
        shared: dict[object, Reading] = {}
        readings = {}
        for method in self.methods:
            settings = method.settings
            kind = settings.tokenizer, settings.limits, settings.policy.subject_tag
            if kind not in shared:
                shared[kind] = Reading(raw, settings)
            readings[method.name] = shared[kind]
        return readings


def _arrival(message: Message) -> int | None:
    """The top Received header is the site's own; a spammer chooses the Date."""
    for stamp in (message.header(b"received").rpartition(";")[2], message.header(b"date")):
        parts = parsedate_tz(stamp)
        if parts and 1970 <= parts[0] <= 9999:
            return mktime_tz((*parts[:9], parts[9] or 0))
    return None
