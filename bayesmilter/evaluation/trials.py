"""Training in memory, by the code that `train` uses, and scoring with the result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bayesmilter.bayes.counts import NO_KEYS
from bayesmilter.bayes.held_out import train_in_memory
from bayesmilter.bayes.threshold import UNFITTED
from bayesmilter.bayes.verdict import Verdict
from bayesmilter.bayes.weights import Example
from bayesmilter.evaluation.life import Habits, live
from bayesmilter.evaluation.methods import Method
from bayesmilter.evaluation.plans import Trial
from bayesmilter.evaluation.samples import Sample
from bayesmilter.judging.judge import FixedModel, Judge
from bayesmilter.records.imprint import Imprint
from bayesmilter.tokenizer.tokenize import VERSION


@dataclass(frozen=True, slots=True)
class Judged:
    sample: Sample
    verdict: Verdict
    fitted: float  # This is the threshold that `auto` had come to.
    user: str = ""
    digest: int | None = None  # This is the number of the digest that listed it.


def run_replay(
    days: Iterable[Trial],
    start: Sequence[Sample],
    habits: Habits,
    method: Method,
    with_digests: bool = False,
) -> list[list[Judged]]:
    """Returns each day's verdicts."""
    from bayesmilter.evaluation.scratch_site import scratch_site  # the other plans need no store

    with scratch_site(method.settings, start) as site:
        judged, fitted = [], site.fitted_threshold()
        # After the day's reports, a digest would know which mail is good.
        before_reports = site.send_digests if with_digests else lambda: None
        for day in live(site, (day.scored for day in days), habits, before_reports):
            judged.append([Judged(sample, verdict, fitted, user) for sample, verdict, user in day])
            fitted = site.fitted_threshold()
        listed = {identity: n for n, digest in enumerate(site.digests) for identity in digest}
        return [[replace(x, digest=listed.get(x.sample.identity)) for x in day] for day in judged]


def run_trial(trial: Trial, method: Method) -> list[Judged]:
    settings = method.settings
    lessons = {Example(x.identity, x.label): x.keys[method.name] for x in trial.learned if x.label}
    _, table = train_in_memory(lessons, settings)
    fitted = table.look_up(NO_KEYS)[1].threshold or UNFITTED
    judge, judged = Judge(settings, FixedModel(table)), []
    for sample in trial.scored:
        keys, passages = sample.keys[method.name], sample.passages.get(method.name, NO_KEYS)
        imprint = Imprint(sample.identity, "", keys={VERSION: keys}, passages={VERSION: passages})
        judged.append(Judged(sample, judge.judge(imprint).verdict, fitted))
    return judged
