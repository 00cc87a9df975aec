"""`Filter.digests`: what each user's digest should ask, and the record of those that were sent."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from bayesmilter.config.settings import Settings
from bayesmilter.digest.choice import spam_balance, to_list
from bayesmilter.filter.journal import JournalPart
from bayesmilter.judging.known_senders import blocks_since
from bayesmilter.people.directory import Directory
from bayesmilter.records.journal import DecidedBy, Delivered, Entry
from bayesmilter.records.tending import DigestDraft, SentDigest
from bayesmilter.store.db.database import Database
from bayesmilter.store.models.copies import BatchModel
from bayesmilter.store.people import digests
from bayesmilter.times import DAY

_LISTED_DAYS = 3  # A digest that failed for a day or two then loses nothing.
_BY_TOKENS = (DecidedBy.TOKENS, DecidedBy.RECIPIENTS)


@dataclass(frozen=True, slots=True)
class DigestsPart:
    database: Database
    settings: Settings

    def drafts(self, now: float) -> list[DigestDraft]:
        """Returns one for each user who has something to be asked, and no digest yet today."""
        since = self.listed_from(now)
        earlier = defaultdict(list)
        for digest in digests.find_digests(self.database, since - DAY):
            earlier[digest.user].append(digest)
        listed = {x for theirs in earlier.values() for sent in theirs for x in sent.entry_ids}
        doubtful, blocked = self._doubtful(since, listed), defaultdict(list)
        for block in blocks_since(self.database, self.settings, since):
            blocked[str(block.user)].append(block.sender)
        drafts = []
        for user in sorted({*doubtful, *blocked} - digests.stopped_users(self.database)):
            asked = {x for sent in earlier[user] for x in (*sent.entry_ids, *sent.senders)}
            entries = [entry for entry in doubtful[user] if entry.id not in asked]
            senders = [sender for sender in blocked[user] if sender not in asked]
            last = max((sent.time for sent in earlier[user]), default=0)
            if (entries or senders) and date.fromtimestamp(last) != date.fromtimestamp(now):
                drafts.append(DigestDraft(user, max(last, since), entries, senders))
        return drafts

    def listed_from(self, now: float) -> float:
        return now - _LISTED_DAYS * DAY

    def begin(self, digest: SentDigest, host: str) -> bool:
        """Notes it before it is sent. Returns False if its user has had one that day."""
        return digests.begin_digest(self.database, digest, host)

    def end(self, digest: SentDigest, was_sent: bool) -> None:
        digests.end_digest(self.database, digest.id, was_sent)

    def unfinished(self, host: str) -> list[SentDigest]:
        return digests.find_digests(self.database, sending_host=host)

    def sent_to(self, user: str, digest_id: str) -> SentDigest | None:
        return next(iter(digests.find_digests(self.database, id=digest_id, user=user)), None)

    def set_stopped(self, user: str, is_stopped: bool) -> None:
        digests.set_stopped(self.database, user, is_stopped)

    def _doubtful(self, since: float, listed_before: set[str]) -> defaultdict[str, list[Entry]]:
        model = BatchModel(self.database, self.settings.tokenizer.features)
        version, directory = model.token_versions()[0], Directory(self.settings)
        journal, balances, junked = JournalPart(self.database, self.settings), {}, {}
        for mail in journal.delivered_since(since, verdict="spam"):
            entry, keys = mail.entry, mail.imprint.keys.get(version) if mail.imprint else None
            if keys is not None and (users := set(_users_to_ask(mail, directory))):
                own = sum(x.weight for x in mail.lessons if x.is_counted and x.label == "spam")
                balances[entry.id] = spam_balance(keys, model, self.settings.scoring, own)
                junked[entry.id] = entry, users
        doubtful = defaultdict(list)
        for entry_id in sorted(to_list(balances, listed_before), key=lambda x: (balances[x], x)):
            entry, users = junked[entry_id]
            for user in users:
                doubtful[user].append(entry)
        return doubtful


def _users_to_ask(mail: Delivered, directory: Directory) -> Iterator[str]:
    """Yields those in whose Junk the tokens put it, unless a person has said that it is spam."""
    entry, said = mail.entry, [lesson for lesson in mail.lessons if lesson.is_correction]
    if entry.verdict.reason or any(x.is_counted and x.label == "spam" for x in said):
        return
    settled = {x.user for x in said} | {move.user for move in mail.moves}
    for delivery in entry.deliveries:
        is_junked = entry.tag_for(delivery) == "spam" and not delivery.fate
        if is_junked and delivery.verdict.decided_by in _BY_TOKENS:
            yield from set(directory.readers_of(delivery.address)) - settled
