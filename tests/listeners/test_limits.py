import pytest

from bayesmilter.config.limits import Limits
from tests.support.mail import message, without_our_headers
from tests.support.milter_client import MilterClient
from tests.support.needs import free_port
from tests.support.smtp_client import SmtpClient, connect
from tests.support.spamd_client import ask_spamd

pytestmark = pytest.mark.slow

HAM = message("ham", 100)


@pytest.fixture
def listening(serve, hop):
    def start(**config):
        milter, spamd = free_port(), free_port()
        daemon = serve(hop, milter={"listen": milter}, spamd={"listen": spamd}, **config)
        return daemon, milter, spamd

    return start


def test_past_the_size_limit_every_listener_refuses_clearly(listening):
    daemon, milter, spamd = listening(limits={"message_bytes": 2000, "recipients": 2})
    client, large = SmtpClient(daemon.port), HAM + b"x\r\n" * 1000
    assert client.send(HAM, sender=b"<> SIZE=2001") == 552
    assert client.send(large) == 552
    assert client.send(HAM, b"<a@x>", b"<b@x>", b"<c@x>") == 250
    assert client.recipient_codes == [250, 250, 452]
    assert MilterClient(milter).send(large)[-1][1].startswith(b"552")
    assert ask_spamd(spamd, b"CHECK", large)[0].startswith(b"SPAMD/1.0 65")


def test_a_large_message_is_not_held_in_memory(serve, hop):
    daemon, raw = serve(hop), HAM + (b"x" * 998 + b"\r\n") * 100_000
    before = daemon.peak_megabytes()
    assert SmtpClient(daemon.port).send(raw) == 250
    assert without_our_headers(hop.deliveries[0].data) == raw
    assert daemon.peak_megabytes() < before + 4 * Limits().reach_bytes / 2**20


def test_an_endless_line_is_cut_off(listening):
    daemon, *others = listening()
    for port in (daemon.port, *others):
        with connect(port) as sock, pytest.raises(ConnectionError):
            for _ in range(100_000):
                sock.sendall(b"x" * 1_000_000)
    assert SmtpClient(daemon.port).send(HAM) == 250


def test_idle_connections_do_not_starve_others(listening):
    daemon, *others = listening()
    before = daemon.peak_megabytes()
    idle = [connect(port) for port in (daemon.port, daemon.port, *others) for _ in range(200)]
    assert SmtpClient(daemon.port).send(HAM) == 250
    assert daemon.peak_megabytes() < before + 40
    for sock in idle:
        sock.close()


def test_connections_are_capped_and_silent_ones_end(listening):
    daemon, milter, spamd = listening(limits={"connections": 1, "idle_seconds": 2})
    first = SmtpClient(daemon.port)
    assert SmtpClient(daemon.port).greeting == 421
    assert first.read() == 421
    assert [connect(port).recv(99) for port in (milter, spamd)] == [b"", b""]
    assert SmtpClient(daemon.port).send(HAM) == 250


def test_a_message_that_trickles_runs_out_of_time(serve, hop):
    client = SmtpClient(serve(hop, limits={"message_seconds": 1}).port)
    assert client.begin() == 354
    assert client.write(b"Subject: slow") == 421


def test_the_allow_list_holds_for_every_listener(listening):
    _, milter, spamd = listening(access={"networks": ["127.0.0.2/32"]})
    assert connect(milter).recv(99) == b""
    assert b"not in access.networks" in connect(spamd).recv(99)
