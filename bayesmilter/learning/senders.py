"""What a person's word about a message does to its sender, beyond the lesson itself."""

from collections.abc import Iterable, Iterator

from bayesmilter.batches import batches
from bayesmilter.bayes.verdict import Label
from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.proof.proof import Lack
from bayesmilter.proof.prover import Prover
from bayesmilter.records.lessons import Kind, NewLesson
from bayesmilter.store.journal.entries import EntryFilter, find_entries
from bayesmilter.store.ledger.change import Change
from bayesmilter.store.people.blocks import lift_block_for
from bayesmilter.store.people.contacts import spend_message_ids

_PROVEN_AT_ONCE = 20
_MOST_COPIES = 1000


def with_proofs(
    reports: Iterable[tuple[Label, Reading]], prover: Prover, settings: Settings
) -> Iterator[tuple[Label, Reading]]:
    """Seeks the proof of each junked message, as only a proven one counts against its sender."""
    for batch in batches(reports, _PROVEN_AT_ONCE):
        junked = [x for label, x in batch if label == Label.SPAM and not x.claims.is_shared]
        wanting = [reading for reading in junked if reading.proof.lack == Lack.UNCHECKED]
        proofs = prover.wait_for([reading.inquiry() for reading in wanting], settings)
        for reading, proof in zip(wanting, proofs, strict=True):
            reading.proof = proof
        yield from batch


def note(change: Change, lesson: NewLesson) -> None:
    """Junking spends the Message-IDs that a message cites. The admin's "ham" lifts a block."""
    claims, user = lesson.imprint.claims, lesson.origin.user
    is_the_admins = lesson.origin.kind == Kind.ADMIN and not user
    if user and lesson.label == Label.SPAM:
        spend_message_ids(change.connection, ((user, key) for key in claims.cited), lesson.time)
    elif is_the_admins and lesson.label == Label.HAM and claims.author:
        copies = find_entries(change, EntryFilter(identity=lesson.imprint.identity), _MOST_COPIES)
        readers = {delivery.user for entry in copies for delivery in entry.deliveries}
        lift_block_for(change, claims.author, readers or None)
