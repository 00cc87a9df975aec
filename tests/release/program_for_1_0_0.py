"""A user's program, written against release 1.0.0. It must run as it is: never edit it.

usage: program_for_1_0_0.py URL    (of a store that does not exist yet)
"""

import sys
from collections import Counter

from bayesmilter.bayes.verdict import Label
from bayesmilter.classifier import Classifier
from bayesmilter.config.settings import Settings
from bayesmilter.mail.envelope import Envelope
from bayesmilter.pipeline import Pipeline
from bayesmilter.store.database import Database
from bayesmilter.store.models import QueriedModel
from bayesmilter.teacher import Teacher

WORDS = {
    Label.SPAM: "winner prize casino bonus cheap pills discount claim urgent lottery",
    Label.HAM: "meeting agenda minutes patch review release schedule budget draft kernel",
}


def mail(label, number):
    head = f"From: a@{label}.example\nSubject: {WORDS[label][:20]}\nMessage-ID: <{number}@{label}>"
    return f"{head}\n\n{WORDS[label]} item{number}\n".encode()


settings = Settings(database=sys.argv[1], policy={"spam_threshold": 0.99})
with Database(settings.database) as database:
    teacher = Teacher(database, settings)
    outcomes = teacher.train([(x, mail(x, n)) for x in Label for n in range(60)], "admin")
    assert outcomes == Counter({"learned": 120})

    model = QueriedModel(database, settings.tokenizer.features)
    classifier = Classifier(settings, model)
    reading = classifier.read(mail(Label.SPAM, 100))
    assert (reading.message.subject, len(reading.message.identity())) == ("winner prize casino", 32)
    assert "casino" in reading.tokens.spell(reading.tokens.keys)
    counts, totals = model.look_up(reading.tokens.keys)
    assert counts.shape == (len(reading.tokens.keys), 2)
    assert (totals.spam_lessons, totals.ham_lessons) == (60, 60)
    verdict = classifier.judge(reading)
    assert (verdict.label, verdict.reason, len(verdict.clues)) == ("spam", "", 15)
    assert verdict.probability > 0.99 and verdict.log_odds > 0
    clue = verdict.clues[0]
    assert clue.token and clue.spam > clue.ham and clue.probability > 0.5
    assert classifier.judge(reading, most_clues=0).clues == ()
    figures = classifier.describe_token("casino")
    assert (figures.token, figures.ham) == ("casino", 0) and figures.in_spam > figures.in_ham

    scans = []
    pipeline = Pipeline(classifier, scans.append)
    envelope = Envelope("smtp", "a@spam.example", ("b@example.org",), queue_id="Q1")
    decision = pipeline.check(envelope, mail(Label.SPAM, 100))
    assert (decision.verdict.label, decision.action.name) == ("spam", "DELIVER")
    assert decision.points >= 5 and ("X-Spam-Flag", "YES") in decision.edits.add
    assert (scans[0].id, scans[0].identity) == (decision.id, reading.message.identity())
    assert scans[0].keys.tolist() == reading.tokens.keys.tolist()
    assert "X-Bayesmilter" in pipeline.pass_unscored().remove

    done = teacher.correct(mail(Label.SPAM, 3), Label.HAM, "someone", "address")
    assert (done.outcome, done.subject, done.before.label) == (
        "moved",
        "winner prize casino",
        "spam",
    )
    assert done.after.log_odds < done.before.log_odds
    assert teacher.forget([mail(Label.SPAM, 3)], "admin") == Counter({"forgotten": 1})
    assert teacher.reconsider() >= 0 and teacher.expire(0.0) == 0
print("ok")
