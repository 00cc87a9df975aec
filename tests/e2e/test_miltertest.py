"""OpenDKIM's miltertest, a client that shares no code with ours or with Postfix."""

import subprocess

import pytest

from tests.support.needs import program

pytestmark = pytest.mark.slow

SCRIPT = """
local function must(problem) if problem ~= nil then error(problem) end end
local conn = mt.connect(socket)
must(mt.conninfo(conn, "client.example.net", "192.0.2.1"))

local function start(words)
  must(mt.mailfrom(conn, "<sender@example.net>"))
  must(mt.rcptto(conn, "<user@example.org>"))
  must(mt.header(conn, "Subject", words))
  must(mt.header(conn, "X-Spam-Flag", "forged"))
  must(mt.eoh(conn))
  must(mt.bodystring(conn, words .. " \\255\\r\\n"))
end

local function finish()
  must(mt.eom(conn))
  assert(mt.getreply(conn) == SMFIR_ACCEPT)
  assert(mt.eom_check(conn, MT_HDRDELETE, "X-Spam-Flag"))
  mt.echo(mt.getheader(conn, "X-Bayesmilter", 0))
end

start("winner prize casino bonus cheap pills discount claim urgent lottery")
finish()
start("never finished")
must(mt.abort(conn))
start("meeting agenda minutes patch review release schedule budget")
finish()
mt.disconnect(conn)
"""


def test_several_messages_and_an_abort(serve, tmp_path):
    command = [program("miltertest"), "-D", f"socket=unix:{tmp_path}/milter"]
    serve(milter={"listen": f"unix:{tmp_path}/milter"})
    said = subprocess.run(command, input=SCRIPT, capture_output=True, text=True)
    assert said.returncode == 0, said.stderr
    assert [line.partition(";")[0].strip() for line in said.stdout.splitlines()] == ["spam", "ham"]
