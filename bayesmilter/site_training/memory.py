"""Which messages earlier runs have dealt with, so that a run reads only what has changed."""

from collections import defaultdict

import numpy as np
from xxhash import xxh3_64_intdigest

from bayesmilter.filter import Filter
from bayesmilter.records.lessons import SITE_TRAINER
from bayesmilter.site_training.folders import Folder, Listed
from bayesmilter.tokenizer.tokens import Keys


class Memory:
    """A message is new again once it shows another opinion, as when it is flagged."""

    def __init__(self, spam_filter: Filter | None, is_blank: bool) -> None:
        self._mailboxes = spam_filter and spam_filter.mailboxes
        # A new tokenizer needs all the mail again, and so does a store whose lessons were undone.
        self._versions = self._mailboxes and self._mailboxes.token_versions()
        self._is_blank = is_blank or not (
            spam_filter and spam_filter.lessons(1, reporter=SITE_TRAINER)
        )
        self._listed: dict[int, Keys | None] = {}
        self._failed: defaultdict[int, list[int]] = defaultdict(list)

    def new_among(self, folder: Folder, listing: list[tuple[Listed, str]]) -> list[bool]:
        """Takes each message of a folder with what it shows, and says which are new."""
        key = self._key(folder)
        now = np.array([_hash_of(listed, shown) for listed, shown in listing], np.int64)
        if self._is_blank or not self._mailboxes:
            self._listed[key] = now
            return [True] * len(listing)
        before = self._mailboxes.seen(key)
        is_new = ~np.isin(now, before)
        self._listed[key] = now if is_new.any() or len(now) != len(before) else None
        return list(is_new.tolist())

    def try_again(self, folder: Folder, listed: Listed, shown: str) -> None:
        self._failed[self._key(folder)].append(_hash_of(listed, shown))

    def save(self) -> None:
        """Call it last, so that an interrupted run is done again."""
        for key, failed in self._failed.items():
            if (now := self._listed[key]) is not None:
                self._listed[key] = now[~np.isin(now, failed)]
        if self._mailboxes:
            self._mailboxes.note_seen(self._listed)

    def _key(self, folder: Folder) -> int:
        return _hash(f"{self._versions} {folder.user} {folder.name}")


def _hash_of(listed: Listed, shown: str) -> int:
    name = listed.key.rpartition("/")[2].partition(":")[0]  # A Maildir's flags follow the colon.
    return _hash(f"{name} {listed.time:.0f} {shown}")


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode(errors="replace")) >> 1
