"""Sends mail as fast as a daemon takes it, and says where the processors went."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.smtp_client import RECIPIENT, SENDER, SmtpClient, stuffed

_OPENING = b"MAIL FROM:%b\r\nRCPT TO:%b\r\nDATA\r\n"


@dataclass
class Load:
    latencies: list[float]
    seconds: float
    daemon_cpu: float
    machine_cpu: float

    @property
    def cpu_ms(self):
        return 1000 * self.daemon_cpu / len(self.latencies)

    def __str__(self):
        p50, p99 = 1000 * np.percentile(self.latencies, (50, 99))
        return (
            f"{len(self.latencies) / self.seconds:.0f} messages/s, p50 {p50:.1f} ms,"
            f" p99 {p99:.1f} ms, {self.cpu_ms:.2f} ms of CPU each; cores busy:"
            f" daemon {self.daemon_cpu / self.seconds:.2f},"
            f" all else {(self.machine_cpu - self.daemon_cpu) / self.seconds:.2f}"
        )


def send_timed(client, wire, recipient=RECIPIENT):
    """Pipelined, as Postfix sends. `wire` is already dot-stuffed."""
    started = time.perf_counter()
    opening = _OPENING % (SENDER, recipient)
    codes = client.write(opening), client.read(), client.read(), client.write(wire)
    assert codes == (250, 250, 354, 250), client.replies[-4:]
    return time.perf_counter() - started


def load(daemon, mail, connections, recipients=None):
    """`recipients` has an address for each message."""

    def send(share):
        with SmtpClient(daemon.port) as client:
            return [send_timed(client, wire, to) for wire, to in share]

    paths = [f"<{x}>".encode() for x in recipients] if recipients else [RECIPIENT] * len(mail)
    wires = [(stuffed(raw), path) for (_, raw), path in zip(mail, paths, strict=True)]
    send(wires[:50])
    before = _clocks(daemon)
    with ThreadPoolExecutor(connections) as pool:
        shares = list(pool.map(send, [wires[n::connections] for n in range(connections)]))
    return Load([x for share in shares for x in share], *(_clocks(daemon) - before))


def _clocks(daemon):
    """The time, and the CPU seconds of the daemon and of the whole machine."""
    stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2] for pid in daemon.children())
    ours = sum(int(ticks) for stat in stats for ticks in stat.split()[11:13])
    user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    tick = os.sysconf("SC_CLK_TCK")
    busy = user + nice + system + irq + softirq
    return np.array((time.perf_counter(), ours / tick, busy / tick))
