import numpy as np
import pytest

from bayesmilter.evaluation.figures import Rate, one_minus_roca


def test_wilsons_interval():
    assert (Rate.of(10, 100).low, Rate.of(10, 100).high) == pytest.approx(
        (0.0552, 0.1744), abs=1e-4
    )
    assert (Rate.of(0, 100).low, Rate.of(0, 100).high) == pytest.approx((0, 0.0370), abs=1e-4)


def test_one_minus_roca_counts_every_pair():
    chance = np.random.default_rng(0)
    spam, ham = np.sort(chance.integers(3, 20, 70)), np.sort(chance.integers(0, 9, 90))
    wrong = sum((h > s) + (h == s) / 2 for s in spam for h in ham)
    assert one_minus_roca(spam, ham) == pytest.approx(wrong / (70 * 90))
