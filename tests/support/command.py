"""The real command, in a process of its own."""

import json
import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "bayesmilter"]


def environment(extra=None):
    """Without the settings of whoever runs the tests, and with no name server to ask."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("BAYESMILTER_")}
    ours = {"BAYESMILTER_CONFIG": os.devnull, "BAYESMILTER_DKIM_RESOLVER": "off"}
    return {**inherited, **ours, **(extra or {})}


def run(*arguments, stdin=b"", env=None, check=True):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, env=environment(env), capture_output=True
    )
    done.output = done.stdout  # as bytes
    done.stdout, done.stderr = (s.decode(errors="replace") for s in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def refusal(done):
    """The one line that a failed command printed."""
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line
