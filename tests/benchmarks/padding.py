"""Spam with harmless words added, against us and against bogofilter."""

import email
import random
import re
import subprocess
from collections import Counter
from pathlib import Path

from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.filter import Filter
from bayesmilter.store.db.database import Database
from tests.benchmarks.bench import wire_halves
from tests.support.needs import program

DICTIONARY = Path("/usr/share/dict/words")


def padding(bench):
    dictionary = [word for word in DICTIONARY.read_text().split() if re.fullmatch("[a-z]+", word)]
    for corpus in ("spamassassin", "enron1", "linux-sctp"):
        taught, unseen = wire_halves(corpus)
        spam = [raw for label, raw in unseen if label == Label.SPAM]
        hammy, chance = _hammy_words(taught), random.Random(1)
        bogofilter = _Bogofilter(bench.folder / corpus, taught)
        with Database(bench.trained_store(taught)) as database:
            ours = Filter(Settings(), database).for_many_messages()
            for name, words, count in (
                ("nothing", [], 0),
                ("500 dictionary words", dictionary, 500),
                ("50 hammy words", hammy, 50),
            ):
                padded = [_padded(raw, chance.sample(words, count)) for raw in spam]
                caught = sum(ours.classify(raw).label == "spam" for raw in padded)
                yield (
                    f"{corpus} with {name}: caught {caught / len(spam):.1%},"
                    f" bogofilter {bogofilter.caught(padded) / len(spam):.1%}"
                )


def _hammy_words(taught):
    """The 50 that a spammer who could read the training mail would choose."""
    counts = {label: Counter() for label in Label}
    for label, raw in taught:
        counts[label].update(set(re.findall(rb"\b[a-z]{3,12}\b", raw.partition(b"\r\n\r\n")[2])))
    ham, spam = counts[Label.HAM], counts[Label.SPAM]
    ranked = sorted(ham, key=lambda word: (-ham[word] / (1 + spam[word]), word))
    return [word.decode() for word in ranked[:50]]


def _padded(raw, words):
    """At the end of each text part."""
    parsed = email.message_from_bytes(raw)
    for part in parsed.walk():
        if part.get_content_maintype() == "text":
            text = part.get_payload(decode=True) + b"\n" + " ".join(words).encode() + b"\n"
            del part["Content-Transfer-Encoding"]
            part.set_payload(text.decode("ascii", "surrogateescape"))
    return parsed.as_bytes()


class _Bogofilter:
    def __init__(self, folder, taught):
        folder.mkdir()
        self._folder = folder
        for label, flag in ((Label.SPAM, "-s"), (Label.HAM, "-n")):
            self._run(flag, [raw for taught_as, raw in taught if taught_as == label])

    def caught(self, mail):
        return sum(line.split()[1] == b"S" for line in self._run("-T", mail).splitlines())

    def _run(self, flag, mail):
        paths = [self._folder / f"{number}.eml" for number in range(len(mail))]
        for path, raw in zip(paths, mail, strict=True):
            path.write_bytes(raw.replace(b"\r\n", b"\n"))
        command = [program("bogofilter"), "-C", "-d", self._folder, flag, "-B", *paths]
        done = subprocess.run(command, capture_output=True)
        assert done.returncode < 3, done.stderr  # up to 2 is the last message's verdict
        return done.stdout
