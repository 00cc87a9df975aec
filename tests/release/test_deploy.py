"""What can be checked of deploy/ without a container engine or a running systemd."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bayesmilter.config.harmful import harmful_settings
from bayesmilter.config.loading import load_settings
from tests.support.corpora import CHECKOUT
from tests.support.needs import program

DEPLOY = CHECKOUT / "deploy"


@pytest.mark.parametrize(
    "path", sorted(DEPLOY.rglob("bayesmilter.yaml")), ids=lambda x: x.parent.name
)
def test_the_settings_load(path):
    assert load_settings(path, environ={}).model_fields_set


@pytest.mark.parametrize(("name", "exposure"), [("bayesmilter", 20), ("bayesmilter-tend", 45)])
def test_the_systemd_units(tmp_path, name, exposure):
    unit, installed = tmp_path / f"{name}.service", str(Path(sys.executable).parent.parent)
    shipped = (DEPLOY / "systemd" / unit.name).read_text()
    unit.write_text(shipped.replace("/opt/bayesmilter", installed))
    analyze = program("systemd-analyze")
    verified = subprocess.run([analyze, "verify", unit], capture_output=True, text=True)
    assert (verified.returncode, verified.stderr) == (0, "")
    security = [analyze, "security", "--offline=true", f"--threshold={exposure}", unit]
    subprocess.run(security, check=True)


def test_the_daemon_starts_before_debian_12s_postfix_and_needs_no_procps():
    shipped = (DEPLOY / "systemd/bayesmilter.service").read_text()
    assert "postfix@-.service" in re.search(r"(?m)^Before=.*", shipped)[0].split()
    assert not re.search(r"(?m)^Exec.*=\S*/kill", shipped)


def test_compose_publishes_the_ports_that_the_daemon_listens_on():
    service = yaml.safe_load((DEPLOY / "container/compose.yaml").read_text())["services"][
        "bayesmilter"
    ]
    settings = load_settings(DEPLOY / "container/bayesmilter.yaml", environ=service["environment"])
    ports = [x.listen.port for x in (settings.milter, settings.spamd, settings.admin)]
    assert service["ports"] == [f"127.0.0.1:{port}:{port}" for port in ports]


@pytest.mark.parametrize("folder", ["postfix/personal", "postfix/lmtp", "rspamd", "container"])
def test_no_recipe_is_warned_of(folder):
    assert not harmful_settings(load_settings(DEPLOY / folder / "bayesmilter.yaml", environ={}))
