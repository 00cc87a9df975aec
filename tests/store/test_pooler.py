"""PostgreSQL behind a real PgBouncer, in transaction mode."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
import sqlalchemy as sa

import bayesmilter
from bayesmilter.learning import integrity
from tests.support import needs
from tests.support.mail import message
from tests.support.store import labelled_mail


@pytest.fixture
def pooled_url(postgres_url):
    direct, port = sa.make_url(postgres_url), needs.free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"{direct.username}" "{direct.password or ""}"')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host={direct.host} port={direct.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = trust\nauth_file = {folder}/users\npool_mode = transaction\n"
        )
        command = [needs.program("pgbouncer"), "-q", f"{folder}/pgbouncer.ini"]
        with subprocess.Popen(command, user="nobody" if os.geteuid() == 0 else None) as pooler:
            try:
                needs.eventually(lambda: is_listening(port))
                yield direct.set(port=port).render_as_string(hide_password=False)
            finally:
                pooler.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_several_processes_share_the_poolers_connections(pooled_url):
    for start in (0, 100):
        with bayesmilter.open(pooled_url) as site:
            site.train(labelled_mail(start=start))
            for number in range(start + 500, start + 510):
                site.learn(message("spam", number), "spam", "dirk@example.org")
                assert site.classify(message("spam", number)).label == "spam"
            site.maintain()
            assert integrity.verify(site.database).agrees
