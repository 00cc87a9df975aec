"""Under caps on memory and CPU, which end a runaway. `make bench` measures the times."""

import resource

import pytest

from tests.support.awkward import AWKWARD, awkward
from tests.support.mail import without_our_headers
from tests.support.smtp_client import SmtpClient

# Mending misnested tags may make as many elements as the page has characters.
MOST_MEGABYTES = 250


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
