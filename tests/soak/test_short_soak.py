from contextlib import nullcontext

import pytest

from tests.soak.run import soak
from tests.support.postgres import Postgres


@pytest.mark.slow
@pytest.mark.parametrize("server", [nullcontext, Postgres], ids=["sqlite", "postgres"])
def test_nothing_is_lost_under_faults(server, tmp_path):
    with server() as postgres:
        result = soak(tmp_path, postgres, messages=3000, connections=10, seed=1, fault_seconds=0.3)
    assert result.problems() == []
    assert (result.accepted, result.lessons) == (3000, 147)
    assert result.answers[451] and result.answers[0]  # the faults did strike
