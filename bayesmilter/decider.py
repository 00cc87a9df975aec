"""One message's verdict for each user: what is known of its sender first, and then its tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from bayesmilter.bayes.verdict import Verdict
from bayesmilter.classifier import Classifier, Reading
from bayesmilter.people.directory import Directory
from bayesmilter.people.senders import Sender
from bayesmilter.store.acquaintances import Acquaintances

OUTGOING = "outgoing"
RECIPIENTS = "recipients"  # one copy serves users whose verdicts differ


class Decider:
    """Each method may raise StoreError. A verdict's probability is always that of the tokens."""

    def __init__(
        self,
        classifier: Classifier,
        known: Acquaintances,
        reading: Reading,
        most_clues: int | None = None,
    ) -> None:
        self.directory = Directory(classifier.settings)
        self._classifier, self._known = classifier, known
        self._reading, self._most_clues = reading, most_clues
        self._by_tokens: dict[tuple[str, float | None], Verdict] = {}

    def for_recipient(self, name: str) -> Verdict:
        """`name` is an address or a login, or empty for nobody in particular."""
        users = self.directory.users_of(name) if name else ("",)
        return self.for_one_copy([self._for_user(user, name) for user in users])

    def for_one_copy(self, verdicts: Sequence[Verdict]) -> Verdict:
        """Spam only if it is spam for each. Of several, it shows no one's own score or reason."""
        if len(verdicts) == 1:
            return verdicts[0]
        site, labels = self._tokens("", None), {verdict.label for verdict in verdicts}
        if all((x.label, x.decided_by) == (site.label, "tokens") for x in verdicts):
            return site
        if labels == {"spam"} or site.label == "spam":
            site = replace(site, label="spam" if labels == {"spam"} else "ham", reason="")
        return replace(site, decided_by=RECIPIENTS, detail="")

    def for_outgoing(self) -> Verdict:
        """It is scored all the same, as that is how a stolen account shows."""
        return replace(self._tokens("", None), label="ham", decided_by=OUTGOING, detail="")

    def is_the_sites(self, verdict: Verdict) -> bool:
        """Whether the site's tokens alone give this label."""
        return verdict.label == self._tokens("", None).label

    def _for_user(self, user: str, recipient: str) -> Verdict:
        treatment = self.directory.treatment_of(recipient, user)
        owner = user if self._classifier.has_personal_counts(user) else ""
        verdict = self._tokens(owner, treatment.spam_threshold)
        if not treatment.is_filtered:
            return replace(verdict, label="ham", reason="", decided_by="unfiltered", detail="")
        if verdict.reason == "gtube":
            return verdict
        ruling = self._sender.ruling_for(user, self.directory.address_of(recipient))
        if not ruling:
            return verdict
        if not ruling.label:
            return replace(verdict, detail=ruling.detail)
        decided = {"decided_by": ruling.decided_by, "detail": ruling.detail}
        return Verdict(ruling.label, verdict.log_odds, verdict.clues, **decided)

    def _tokens(self, user: str, threshold: float | None) -> Verdict:
        """Users with no model or threshold of their own share one scoring."""
        key = user, threshold or self._classifier.settings.policy.spam_threshold
        if key not in self._by_tokens:
            self._by_tokens[key] = self._classifier.judge(self._reading, self._most_clues, *key)
        return self._by_tokens[key]

    @cached_property
    def _sender(self) -> Sender:
        top, classifier = self._reading.message.entities[0], self._classifier
        return Sender(top, classifier.settings, self._known, classifier.sender_reports)
