"""Costs are in CPU time, which the machine's load does not change. Caps end a runaway."""

import resource

import pytest

from tests.robustness import cost
from tests.support.awkward import AWKWARD, awkward
from tests.support.mail import without_our_headers
from tests.support.smtp_client import SmtpClient

MOST_MEGABYTES = 250  # of a whole worker


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_reading_takes_little_time_and_memory(name):
    seconds, megabytes = cost.cost_of(awkward(name))
    assert seconds < 3 * cost.MOST_SECONDS  # room for a slow machine; a fault costs far more
    assert megabytes < cost.MOST_MEGABYTES


@pytest.mark.slow
def test_it_is_scored_tagged_and_delivered_whole(serve, hop):
    daemon = serve(hop)
    worker = daemon.children()[0]
    resource.prlimit(worker, resource.RLIMIT_CPU, (60, 60))
    resource.prlimit(worker, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    client = SmtpClient(daemon.port)
    for name in AWKWARD:
        assert client.send(raw := awkward(name)) == 250, name
        delivered = hop.deliveries.pop().data
        assert b"reason=" not in delivered[:200], name
        assert without_our_headers(delivered) == raw, name
        assert daemon.peak_megabytes() < MOST_MEGABYTES, name
