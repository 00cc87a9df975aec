import subprocess
import sys
import venv

import pytest

from tests.support.command import environment
from tests.support.corpora import CHECKOUT
from tests.support.mail import write_folder
from tests.support.needs import missing, program

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def from_a_wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "-w", folder, CHECKOUT], check=True)
    return next(folder.glob("*.whl"))


def from_a_git_url(folder):
    program("git")
    return f"git+{CHECKOUT.as_uri()}" if (CHECKOUT / ".git").exists() else missing("a git checkout")


@pytest.mark.slow
@pytest.mark.parametrize("source", [from_a_wheel, from_a_git_url])
def test_an_installed_wheel_creates_and_upgrades_its_own_database(source, tmp_path):
    """With only the dependencies that it declares, and a home folder as the only set-up."""
    venv.create(tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    subprocess.run(
        [*PIP, "--python", python, "install", "--no-compile", source(tmp_path)], check=True
    )

    def bayesmilter(*arguments):
        env = environment({"HOME": str(tmp_path)})
        command = [python.with_name("bayesmilter"), *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=env, text=True)

    assert ".local/share/bayesmilter/store.db is at schema" in bayesmilter("db", "upgrade")
    mail = [
        x
        for label in ("spam", "ham")
        for x in (f"--{label}", write_folder(tmp_path / label, label, 70))
    ]
    bayesmilter("train", *mail)
    assert bayesmilter("classify", "spam/00001.eml").startswith("spam")
    bayesmilter("evaluate", *mail, "--html", "report.html")
    assert list(tmp_path.glob("venv/lib/*/site-packages/bayesmilter/admin/static/index.html"))
    recipe = "from bayesmilter.setup.site_files import recipe; print(recipe('dovecot/sieve/teach'))"
    assert "spamc" in subprocess.check_output([python, "-c", recipe], cwd=tmp_path, text=True)


@pytest.mark.slow
def test_the_demo_runs_without_a_terminal():
    shown = subprocess.check_output([sys.executable, "-m", "demo"], cwd=CHECKOUT, text=True)
    assert "X-Bayesmilter: spam;" in shown
    assert "X-Bayesmilter: ham;" in shown
    assert shown.count("P(S|W)") == 2
    assert "decided_by=known-sender" in shown
