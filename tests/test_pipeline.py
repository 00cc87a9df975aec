from dataclasses import replace

import pytest

from bayesmilter.judging.decision import Action
from bayesmilter.mail.envelope import Envelope
from bayesmilter.proof.seal import SEAL_HEADER
from tests.support.mail import message
from tests.support.model import trained_pipeline

ENVELOPE, SPAM, HAM = Envelope("smtp"), message("spam", 100), message("ham", 100)


def test_the_default_only_tags():
    decision = trained_pipeline().check(ENVELOPE, SPAM)
    assert (decision.action, decision.edits.subject_tag) == (Action.DELIVER, "")
    assert dict(decision.edits.add) == {
        "X-Bayesmilter": f"spam; probability=1.0000; id={decision.id}",
        "X-Spam-Flag": "YES",
        "X-Spam-Status": f"Yes, score={decision.points} required=5.0",
    }


@pytest.mark.parametrize(
    ("shift", "points", "label"), [(-1e-6, 5.0, "spam"), (1e-6, 4.9, "unsure")]
)
def test_five_points_is_the_spam_threshold(shift, points, label):
    scoring = {"clues": 1}
    probability = trained_pipeline(scoring=scoring).check(ENVELOPE, SPAM).verdict.probability
    pipeline = trained_pipeline(scoring=scoring, policy={"spam_threshold": probability + shift})
    decision = pipeline.check(ENVELOPE, SPAM)
    assert (decision.points, decision.verdict.label) == (points, label)


def test_beside_another_filter_its_headers_are_kept():
    edits = (
        trained_pipeline(headers={"spam_headers": False, "verdict": "X-B"})
        .check(ENVELOPE, SPAM)
        .edits
    )
    assert ([name for name, _ in edits.add], edits.remove) == (["X-B"], ("X-B", SEAL_HEADER))


@pytest.mark.parametrize(
    ("key", "action"), [("reject_above", Action.REJECT), ("quarantine_above", Action.QUARANTINE)]
)
def test_only_spam_is_refused_or_held(key, action):
    pipeline = trained_pipeline(policy={key: 1e-40})
    assert [pipeline.check(ENVELOPE, raw).action for raw in (SPAM, HAM)] == [action, Action.DELIVER]


@pytest.mark.parametrize(("rule", "action"), [("pass", Action.DELIVER), ("defer", Action.DEFER)])
def test_when_scoring_fails(rule, action):
    pipeline = trained_pipeline(policy={"on_failure": rule})
    pipeline = replace(pipeline, judge=replace(pipeline.judge, models=None))
    decision = pipeline.check(ENVELOPE, SPAM)
    assert (decision.action, decision.verdict.label) == (action, "unsure")
    assert decision.edits.add[0][1].endswith("; reason=error")
