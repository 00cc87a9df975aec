import pytest

from bayesmilter.config.harmful import harmful_settings
from bayesmilter.config.settings import PRESETS, Settings
from tests.support.command import run

REFUSING, EVERYONE = {"reject_above": 0.9999}, {"networks": ["0.0.0.0/0"]}
CASES = [
    ({"policy": REFUSING}, "policy.reject_above"),
    ({"policy": REFUSING, "smtp": {"protocol": "lmtp"}}, "policy.reject_above"),
    ({"policy": REFUSING, "smtp": {"listen": "off"}, "milter": {"listen": 1}}, None),
    ({"policy": {"quarantine_above": 0.9999}}, "policy.quarantine_above"),
    ({"policy": {"spam_threshold": 0.6}}, "policy.spam_threshold"),
    ({"relay": {"protocol": "lmtp"}}, "smtp.protocol"),
    ({"milter": {"listen": 1}, "smtp": {"protocol": "lmtp"}}, "milter.score_incoming"),
    (
        {"milter": {"listen": 1, "score_incoming": False}, "smtp": {"listen": "off"}},
        "milter.score_incoming",
    ),
    ({"scoring": {"min_lessons": 0}}, "scoring.min_lessons"),
    ({"limits": {"message_bytes": 500_000}}, "limits.message_bytes"),
    ({"access": EVERYONE}, None),
    ({"access": EVERYONE, "smtp": {"listen": "0.0.0.0:25"}}, "access.networks"),
    ({"access": {"networks": ["10.0.0.0/8", "fc00::/7"]}, "smtp": {"listen": "0.0.0.0:25"}}, None),
    ({"access": EVERYONE, "spamd": {"listen": "[::]:783", "allow_tell": True}}, "spamd.allow_tell"),
    ({"feedback": {"trusted_networks": ["::/0"]}}, "feedback.trusted_networks"),
    *(({"preset": name}, None) for name in PRESETS),
]


@pytest.mark.parametrize(("values", "key"), CASES)
def test_harmful_settings_are_named(values, key):
    assert list(harmful_settings(Settings.model_validate(values))) == ([key] if key else [])


def test_config_check_warns_and_still_succeeds():
    done = run("config", "check", env={"BAYESMILTER_POLICY_REJECT_ABOVE": "0.9999"})
    assert done.stdout.startswith("OK")
    assert done.stderr.startswith("warning: policy.reject_above: ")
