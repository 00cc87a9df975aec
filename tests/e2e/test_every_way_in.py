import json
from urllib.request import Request, urlopen

import pytest

from bayesmilter.store.db.database import Database
from bayesmilter.store.journal.entries import find_entry
from tests.support import corpora
from tests.support.command import json_lines, run
from tests.support.mail import verdict_of
from tests.support.milter_client import MilterClient, inserted
from tests.support.needs import free_port
from tests.support.smtp_client import SmtpClient
from tests.support.spamd_client import ask_spamd

pytestmark = pytest.mark.slow


def test_the_same_bytes_get_the_same_verdict_by_every_way_in(serve, hop, corpus_store):
    paths = [path for _, path in corpora.labelled("spamassassin")[-500:]]
    mail = [corpora.wire(path) for path in paths]
    milter, spamd, admin = (free_port() for _ in range(3))
    others = {"milter": {"listen": milter}, "spamd": {"listen": spamd}}
    first = serve(hop, database=corpus_store, admin={"listen": admin, "token": "t"}, **others)
    second = serve(hop, database=corpus_store, smtp={"protocol": "lmtp"})

    def relayed(client):
        for raw in mail:
            assert client.send(raw) in (250, [250])
            yield hop.deliveries[-1].data

    def asked(raw):
        url, headers = f"http://127.0.0.1:{admin}/api/v1/classify", {"Authorization": "Bearer t"}
        return json.load(urlopen(Request(url, raw, headers)))

    mta = MilterClient(milter)
    tagged = {
        "smtp": list(relayed(SmtpClient(first.port))),
        "lmtp": list(relayed(SmtpClient(second.port, lmtp=True))),
        "milter": [inserted(mta.send(raw)) for raw in mail],
        "spamd": [ask_spamd(spamd, b"PROCESS", raw)[1] for raw in mail],
        # A process for each message is slow, so `filter` gets the first few.
        "filter": [
            run("filter", "--database", corpus_store, stdin=raw).output for raw in mail[:10]
        ],
    }
    answers = json_lines(run("classify", "--json", "--database", corpus_store, *paths))
    expected = [(answer["verdict"], answer["log_odds"]) for answer in answers]
    assert {label for label, _ in expected} == {"spam", "ham", "unsure"}
    assert [(answer["verdict"], answer["log_odds"]) for answer in map(asked, mail)] == expected
    assert (first.stop(), second.stop()) == (0, 0)
    with Database(corpus_store) as database:
        for route, copies in tagged.items():
            tags = [verdict_of(raw) for raw in copies]
            found = [(tag.label, find_entry(database, tag.id).verdict.log_odds) for tag in tags]
            assert found == expected[: len(copies)], route
