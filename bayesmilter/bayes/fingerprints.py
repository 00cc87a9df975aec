"""Tokens that a message shares with its near copies, and with nothing else.

A correction counts its message's fingerprints. That stops the copies without giving the message's
everyday words a heavy weight, which would move the verdicts on unrelated mail.

They are bands of a one-permutation MinHash. Keys are hashes already, so the first key after a
fixed point is a fair sample, and two messages pick the same one as often as they share keys.
Stores hold these keys: the constants must never change.
"""

import numpy as np

from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family, Keys

COUNT = 16
_SAMPLES_IN_ONE = 5  # copies that share 90% of their keys share 9 fingerprints; at 50%, seldom 1

_SAMPLES = COUNT * _SAMPLES_IN_ONE
_POINTS = np.array([n * 2**64 // _SAMPLES - 2**63 for n in range(_SAMPLES)], np.int64)
_NUMBER_SHIFT = FAMILY_MASK.bit_length()
_SUFFIXES = np.arange(COUNT, dtype=np.int64) << _NUMBER_SHIFT | Family.FINGERPRINT.value
_SUFFIX_MASK = 0xFF
_MIXERS = np.array([pow(0x2545F4914F6CDD1D, n + 1, 2**63) for n in range(_SAMPLES_IN_ONE)])


def fingerprints(keys: Keys) -> Keys:
    """`keys` are sorted; the result is not."""
    if not len(keys):
        return keys
    samples = keys.take(keys.searchsorted(_POINTS), mode="wrap").reshape(_SAMPLES_IN_ONE, COUNT)
    found: Keys = (_MIXERS @ samples) & ~_SUFFIX_MASK | _SUFFIXES
    return found


def are_near_copies(some: Keys, others: Keys) -> bool:
    """Both come from `fingerprints`."""
    return len(some) == len(others) and int(np.count_nonzero(some == others)) >= COUNT // 4
