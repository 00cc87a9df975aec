"""Other filters' statistical classifiers, alone, behind the calls of `evaluation.life.Site`.

Needs root, and Debian's bogofilter, spamassassin, spamd, rspamd and redis-server. Each runs on its
defaults in a scratch folder, without rules and without a network.
"""

import http.client
import json
import os
import re
import socket
import subprocess
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from bayesmilter.bayes.verdict import Label, Verdict
from tests.support.command import json_lines, run
from tests.support.needs import eventually, program


def verdict(score, is_spam):
    return Verdict("spam" if is_spam else "ham", score)


class Peer:
    """`train` and `score` take a folder of messages, as each filter does that its own best way."""

    def __enter__(self):
        self._stack, self._servers = ExitStack(), []
        self.folder = Path(self._stack.enter_context(TemporaryDirectory()))
        self.folder.chmod(0o777)  # the servers give up root
        self.start()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def start(self):
        pass

    def train(self, label, folder):
        for path in sorted(folder.iterdir()):
            self.report("", path.read_bytes(), label)

    def score(self, folder):
        return [self.deliver("", path.read_bytes()) for path in sorted(folder.iterdir())]

    def end_day(self):
        pass

    def cpu_seconds(self):
        """Of the commands that have ended, and of the servers so far."""
        times, pids, ticks = os.times(), [server.pid for server in self._servers], 0
        for pid in pids:
            ticks += sum(
                map(int, Path(f"/proc/{pid}/stat").read_text().split(")")[-1].split()[11:15])
            )
            pids += Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return times.children_user + times.children_system + ticks / os.sysconf("SC_CLK_TCK")

    def serve(self, socket_name, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = self._stack.enter_context(subprocess.Popen(map(str, command), **quiet))
        self._stack.callback(server.terminate)
        self._servers.append(server)
        eventually((self.folder / socket_name).exists, 300)

    def connect(self, socket_name):
        client = socket.socket(socket.AF_UNIX)
        client.connect(str(self.folder / socket_name))
        return client


class Bayesmilter(Peer):
    """By its commands, so that start-up counts."""

    def train_both(self, spam, ham):
        self._run("train", "--spam", spam, "--ham", ham)

    def score(self, folder):
        rows = json_lines(self._run("classify", "--json", folder))
        return [Verdict(row["verdict"], row["log_odds"]) for row in rows]

    def _run(self, *arguments):
        return run("--database", f"sqlite:///{self.folder}/store.db", *arguments)


class Bogofilter(Peer):
    def train(self, label, folder):
        self._run("-s" if label == Label.SPAM else "-n", "-B", folder)

    def score(self, folder):
        names = "".join(f"{path}\n" for path in sorted(folder.iterdir())).encode()
        return [self._verdict(line) for line in self._run("-TT", "-b", stdin=names).splitlines()]

    def deliver(self, user, raw):
        return self._verdict(self._run("-TT", stdin=raw) or b"0.5")

    def report(self, user, raw, label):
        self._run("-s" if label == Label.SPAM else "-n", stdin=raw)

    def _verdict(self, line):
        spamicity = float(line.split()[-1])
        return verdict(spamicity, spamicity >= 0.99)

    def _run(self, *arguments, stdin=b""):
        command = [program("bogofilter"), "--no-config-file", "-d", self.folder, *arguments]
        return subprocess.run(command, input=stdin, capture_output=True).stdout


class SpamAssassin(Peer):
    """Its verdict is BAYES_99."""

    def start(self):
        rules = self.folder / "rules"
        rules.mkdir()
        plugins = (f"loadplugin Mail::SpamAssassin::Plugin::{x}\n" for x in ("Bayes", "Check"))
        (rules / "plugins.pre").write_text("".join(plugins))
        settings = {
            "dns_available": "no",
            "bayes_auto_learn": 0,
            "bayes_auto_expire": 0,
            "bayes_path": self.folder / "bayes",
            "bayes_file_mode": "0777",
            "body": "SCORED eval:check_bayes('0', '1')",
            "tflags": "SCORED learn",
            "add_header": "all Probability _BAYES_",
        }
        (rules / "only.cf").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
        self._flags = ["--local", "--configpath", rules, "--siteconfigpath", rules]
        listen = ["--socketpath", self.folder / "spamd", "--max-conn-per-child", 10**6]
        quiet = ["--syslog", "null", "--nouser-config", "--username", "nobody", "--max-children", 1]
        self.serve("spamd", program("spamd"), *self._flags, *listen, *quiet)

    def train(self, label, folder):
        command = [program("sa-learn"), *self._flags, "-p", self.folder / "prefs", f"--{label}"]
        subprocess.run([*command, folder], check=True, capture_output=True)

    def deliver(self, user, raw):
        with self.connect("spamd") as client:
            client.sendall(b"HEADERS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw))
            found = re.search(rb"X-Spam-Probability: ([\d.]+)", client.makefile("rb").read())
        probability = float(found[1]) if found else 0.5
        return verdict(probability, probability >= 0.99)


class Rspamd(Peer):
    """Its verdict is BAYES_SPAM at 95%. Like ours, it starts at 50 lessons of each class."""

    def start(self):
        folder = self.folder
        redis = ["--port", 0, "--unixsocket", folder / "redis", "--unixsocketperm", 777]
        self.serve("redis", program("redis-server"), *redis, "--dir", folder, "--save", "")
        (folder / "rspamd.conf").write_text(json.dumps(self._settings()))
        flags = ["--no-fork", "-u", "nobody", "-g", "nogroup", "-c", folder / "rspamd.conf"]
        flags += [f"--var={name}={folder}" for name in ("DBDIR", "RUNDIR")]
        self.serve("rspamd", "unshare", "--net", program("rspamd"), *flags)
        self.deliver("", b"Subject: ready?\n\n")

    def deliver(self, user, raw):
        symbols, score = self._post("/checkv2", raw).get("symbols", {}), 0.0
        for name, sign in (("BAYES_SPAM", 1), ("BAYES_HAM", -1)):
            if name in symbols:
                score = sign * float(symbols[name]["options"][0].removesuffix("%"))
        return verdict(score, score >= 95)

    def report(self, user, raw, label):
        self._post(f"/learn{label}", raw)

    def _post(self, path, raw):
        with closing(http.client.HTTPConnection("localhost")) as connection:
            connection.sock = self.connect("rspamd")
            connection.request("POST", path, raw)
            return json.loads(connection.getresponse().read() or "{}")

    def _settings(self):
        folder, weights = self.folder, {"BAYES_SPAM": 5.1, "BAYES_HAM": -3}
        return {
            "options": {
                "filters": "",
                "disable_hyperscan": True,
                "disable_monitoring": True,
                "allow_raw_input": True,
                "words_decay": 600,
                "classify_headers": ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"],
                "url_tld": "/usr/share/rspamd/effective_tld_names.dat",
                "dns": {"nameserver": ["127.0.0.1"]},
                "pidfile": f"{folder}/pid",
                "hs_cache_dir": str(folder),
            },
            "logging": {"type": "console", "level": "error"},
            "actions": {"reject": 15},
            "group": {"statistics": {"symbols": {k: {"weight": v} for k, v in weights.items()}}},
            "classifier": {
                "bayes": {
                    "tokenizer": {"name": "osb"},
                    "backend": "redis",
                    "servers": f"{folder}/redis",
                    "new_schema": True,
                    "cache": {},
                    "min_learns": 50,
                    "min_tokens": 11,
                    "statfile": {name: {"spam": name == "BAYES_SPAM"} for name in weights},
                }
            },
            "worker": {"controller": {"bind_socket": f"{folder}/rspamd mode=0666"}},
        }
