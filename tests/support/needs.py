"""What a test needs from the machine: skipped with a reason if missing, but a failure in CI."""

import os
import shutil
import socket
import time
from contextlib import suppress
from itertools import count

import pytest

_PORTS = count(20_000 + 1500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]))


def missing(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")


def program(name, *folders):
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)])
    return shutil.which(name, path=path) or missing(name)


def root():
    if os.geteuid() != 0:
        missing("root, to start a private server")


def free_port():
    """Below the range that clients' own ports come from, and never the same one twice."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=30):
    """The first true value of `condition`. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(0.05)
    return value
