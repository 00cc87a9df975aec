import base64
import re
import ssl

import dkim
import pytest
import trustme
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.daemon import Daemon, trained_database
from tests.support.mail import message, verdict_of, without_our_headers
from tests.support.needs import eventually
from tests.support.next_hop import HANG_UP, STALL, STEPS, NextHop
from tests.support.smtp_client import SmtpClient, stuffed

SPAM, HAM = message("spam", 100), message("ham", 100)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxy")
    with NextHop() as hop:
        relay = {"address": hop.address, "reply_seconds": 2, "connect_seconds": 2}
        with Daemon(folder, {"database": trained_database(folder), "relay": relay}) as daemon:
            yield daemon, hop


@pytest.fixture
def proxy(shared):
    daemon, hop = shared
    hop.faults.clear()
    hop.deliveries.clear()
    with SmtpClient(daemon.port) as client:
        yield client, hop
    hop.release()
    eventually(lambda: not hop.open)


@pytest.mark.parametrize(
    "raw",
    [
        SPAM,
        HAM + b".\r\n..\r\n.leading dot\r\n",
        HAM + b"x" * 3_000_000 + b"\r\n",
        HAM + b"bare\nLF, bare\rCR, \0 and \xff\xfe\r\n",
        "Subject: Grüße\r\n\r\n你好\r\n".encode(),
        b"no header at all\r\n",
        b"",
    ],
    ids=["spam", "dots", "long line", "odd bytes", "utf-8", "no header", "empty"],
)
def test_only_our_headers_change(proxy, raw):
    client, hop = proxy
    assert client.send(b"X-Spam-Flag: NO\r\nx-bayesmilter: ham;\r\n forged\r\n" + raw) == 250
    assert without_our_headers(hop.deliveries[0].data) == raw


def test_a_dkim_signature_survives(proxy):
    client, hop = proxy
    key, form = rsa.generate_private_key(65537, 2048), serialization
    private = key.private_bytes(
        form.Encoding.PEM, form.PrivateFormat.TraditionalOpenSSL, form.NoEncryption()
    )
    public = key.public_key().public_bytes(
        form.Encoding.DER, form.PublicFormat.SubjectPublicKeyInfo
    )
    raw = SPAM + "trailing space \r\n.dot é\r\n".encode()
    signature = dkim.sign(raw, b"s", b"example.net", private, canonicalize=(b"simple", b"simple"))
    assert client.send(signature + raw) == 250
    record = b"v=DKIM1; p=" + base64.b64encode(public)
    assert dkim.verify(hop.deliveries[0].data, dnsfunc=lambda *name, **options: record)


def test_the_envelope_passes_through(proxy):
    client, hop = proxy
    sender = b"<> BODY=8BITMIME SMTPUTF8 RET=HDRS ENVID=a+2Bb SIZE=10"
    recipients = [
        b'<"a..b> c"@example.org> NOTIFY=SUCCESS,FAILURE ORCPT=rfc822;Mixed@Case',
        "<δοκιμή@παράδειγμα.example>".encode(),
        b"<=?utf-8?q?a=0D=0Ab?=@example.org>",
        b"<Postmaster>",
        *(b"<u%d@[127.0.0.1]>" % n for n in range(1000)),
    ]
    xforward = b"NAME=client.example.net ADDR=192.0.2.1 IDENT=QUEUE1"
    assert client.send(HAM, *recipients, sender=sender, xforward=xforward) == 250
    expected = [
        b"XFORWARD " + xforward,
        b"MAIL FROM:" + sender,
        *(b"RCPT TO:" + x for x in recipients),
    ]
    assert hop.deliveries[0].commands == expected


def test_pipelining(proxy):
    client, hop = proxy
    envelope = b"MAIL FROM:<a@example.net>\r\nRCPT TO:<b@example.org>\r\nDATA\r\n"
    client.socket.sendall(envelope + stuffed(SPAM) + envelope + stuffed(HAM) + b"QUIT\r\n")
    assert [client.read() for _ in range(9)] == [250, 250, 354, 250] * 2 + [221]
    assert [verdict_of(x.data).label for x in hop.deliveries] == ["spam", "ham"]


def test_a_refused_recipient_is_refused_alone(proxy):
    client, hop = proxy
    hop.faults["RCPT"] = lambda line: b"550 5.1.1 Who?" if b"<b@" in line else None
    assert client.send(HAM, b"<a@example.org>", b"<b@example.org>") == 250
    assert (client.recipient_codes, hop.deliveries[0].recipients) == ([250, 550], ["a@example.org"])


def test_no_250_until_the_next_hop_has_accepted(proxy):
    client, hop = proxy
    for answer, code in ((b"452 4.3.1 Full", 452), (b"554 5.7.1 No", 554), (HANG_UP, 451)):
        hop.faults["dot"] = answer
        assert client.send(HAM) == code
    assert hop.deliveries == []


@pytest.mark.parametrize("fault", [HANG_UP, STALL, b"nonsense", b"421 4.3.2 Closing"])
@pytest.mark.parametrize("step", STEPS)
def test_a_fault_of_ours_never_causes_a_5xx(proxy, step, fault):
    client, hop = proxy
    hop.faults[step] = fault
    assert client.send(SPAM, b"<lost@example.org>", xforward=b"IDENT=1") == 451
    hop.faults.clear()
    assert client.send(HAM) == 250
    (delivery,) = hop.deliveries
    assert (delivery.recipients, without_our_headers(delivery.data)) == (["user@example.org"], HAM)


@pytest.mark.parametrize("dot", [b"\n.\n", b"\n.\r\n", b"\r.\r", b"\r\n.\n"])
def test_no_command_can_be_smuggled_past_a_lenient_next_hop(proxy, dot):
    client, hop = proxy
    assert client.begin() == 354
    assert client.write(HAM + b"x" + dot + b"MAIL FROM:<evil@example.net>\r\n.\r\n") == 250
    assert b"evil" in hop.deliveries[0].wire
    assert not re.search(rb"[\r\n]\.[\r\n]", hop.deliveries[0].wire)


def test_a_client_that_vanishes_delivers_nothing(proxy):
    client, hop = proxy
    assert client.begin() == 354
    client.socket.sendall(HAM)
    client.close()
    eventually(lambda: not hop.open)
    assert hop.deliveries == []


def test_one_log_line_a_message(shared, proxy):
    client, hop = proxy
    assert client.send(SPAM, xforward=b"IDENT=A1+0Aforged+1B") == 250
    (line,) = [
        x for x in shared[0].log().splitlines() if verdict_of(hop.deliveries[0].data).id in x
    ]
    assert re.search(r"queue_id=A1\\nforged\\x1b route=smtp verdict=spam .* score=\d.* ms=\d", line)


def test_only_configured_networks_may_connect(serve, hop):
    daemon = serve(hop, access={"networks": ["127.0.0.1/32"]})
    assert SmtpClient(daemon.port, source="127.0.0.2").greeting == 421
    assert SmtpClient(daemon.port).greeting == 220


def test_rejecting_spam(serve, hop):
    client = SmtpClient(serve(hop, policy={"reject_above": 0.9999}).port)
    assert [client.send(raw) for raw in (SPAM, HAM)] == [550, 250]
    assert len(hop.deliveries) == 1


def test_parameters_that_the_next_hop_lacks_are_left_out(serve):
    with NextHop(extensions=[b"8BITMIME"]) as hop:
        client = SmtpClient(serve(hop).port)
        assert client.send(HAM, b"<a@b> NOTIFY=NEVER", sender=b"<> SIZE=9 BODY=7BIT") == 250
    assert hop.deliveries[0].commands == [b"MAIL FROM:<> BODY=7BIT", b"RCPT TO:<a@b>"]


@pytest.mark.parametrize(("name", "code"), [("localhost", 250), ("other.example.net", 451)])
def test_starttls_on_both_sides_verifies_the_certificate(serve, tmp_path, name, code):
    authority, hop_tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate, ca_file, ours = (
        authority.issue_cert("localhost"),
        tmp_path / "ca",
        tmp_path / "pem",
    )
    authority.cert_pem.write_to_path(ca_file)
    certificate.private_key_and_cert_chain_pem.write_to_path(ours)
    certificate.configure_cert(hop_tls)
    with NextHop(tls=hop_tls) as hop:
        smtp = {"tls_certificate": str(ours), "tls_required": True}
        relay = {"starttls": True, "tls_ca": str(ca_file), "tls_name": name}
        client = SmtpClient(serve(hop, smtp=smtp, relay=relay).port)
        assert client.send(HAM) == 451
        assert client.start_tls(ssl.create_default_context(cafile=ca_file)) == 250
        assert client.send(HAM + b"long\r\n" * 200_000) == code
    assert len(hop.deliveries) == (code == 250)


def test_lmtp_on_unix_sockets_answers_for_each_recipient(serve, tmp_path):
    with NextHop(path=tmp_path / "hop", lmtp=True) as hop:
        hop.faults["dot"] = lambda line: b"452 4.2.2 Full" if b"<b@" in line else None
        smtp = {"listen": f"unix:{tmp_path}/in", "protocol": "lmtp"}
        serve(hop, smtp=smtp, relay={"protocol": "lmtp"}, access={"socket_mode": "0600"})
        client = SmtpClient(tmp_path / "in", lmtp=True)
        assert client.send(HAM, b"<a@x>", b"<b@x>", b"<c@x>") == [250, 452, 250]
    assert (tmp_path / "in").stat().st_mode & 0o777 == 0o600


def test_smtp_into_lmtp_defers_all_if_one_recipient_is_deferred(serve):
    with NextHop(lmtp=True) as hop:
        hop.faults["dot"] = lambda line: b"452 4.2.2 Full" if b"<b@" in line else None
        client = SmtpClient(serve(hop, relay={"protocol": "lmtp"}).port)
        assert client.send(HAM, b"<a@x>", b"<b@x>") == 452


def test_smtp_into_lmtp_bounces_only_the_recipient_that_was_refused(serve):
    with NextHop(lmtp=True) as hop:
        hop.faults["dot"] = lambda line: b"552 5.2.2 Full" if b"<b@" in line else None
        client = SmtpClient(serve(hop, relay={"protocol": "lmtp"}).port)
        assert client.send(HAM, b"<a@x>", b"<b@x>", b"<c@x>") == 451
        assert client.send(HAM, b"<a@x>", b"<b@x>", b"<c@x>") == 250
        assert client.recipient_codes == [250, 452, 250]
        assert client.send(HAM, b"<b@x>", b"<c@x>") == 552
        assert client.recipient_codes == [250, 452]
        hop.faults.clear()
        assert client.send(HAM, b"<b@x>") == client.send(HAM, b"<a@x>", b"<b@x>") == 250
        assert client.recipient_codes == [250, 250]


def test_no_international_address_goes_to_a_next_hop_without_smtputf8(serve):
    with NextHop(extensions=[b"8BITMIME"]) as hop:
        client, raw = SmtpClient(serve(hop).port), "Subject: Grüße\r\n\r\nx\r\n".encode()
        assert client.send(raw, sender="<jörg@x> SMTPUTF8".encode()) == 550
        assert client.send(raw, "<jörg@x>".encode(), b"<a@x>", sender=b"<b@x> smtputf8") == 250
        assert client.recipient_codes == [553, 250]
    assert all(command.isascii() for command in hop.commands)
    assert without_our_headers(hop.deliveries[0].data) == raw
