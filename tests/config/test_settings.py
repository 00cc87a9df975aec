import re

import pytest

from bayesmilter.config.loading import load_settings, setting_keys
from bayesmilter.config.printing import commented_defaults
from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError
from tests.support.corpora import CHECKOUT

SHIPPED = CHECKOUT / "config" / "bayesmilter.yaml"


@pytest.fixture
def load(tmp_path):
    def load(content, flags=None, **environ):
        path = tmp_path / "settings.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path, flags, environ)

    return load


def test_the_shipped_file_holds_the_defaults(load):
    assert SHIPPED.read_text() == commented_defaults()
    assert load(SHIPPED.read_text()) == Settings()
    assert load(re.sub(r"(?m)^( *)# ", r"\1", SHIPPED.read_text())) == Settings()


def test_the_four_fixed_points_are_the_defaults():
    scoring = Settings().scoring
    assert (scoring.method, scoring.clues, scoring.unseen, scoring.floor) == (
        "graham",
        15,
        0.4,
        0.01,
    )
    assert scoring.floor_reading == "probability"


def test_every_setting_is_read_by_the_product():
    source = "".join(path.read_text() for path in (CHECKOUT / "bayesmilter").rglob("*.py"))
    names = {key.rpartition(".")[2] for key in setting_keys()} - {"preset"}
    assert {name for name in names if not re.search(rf"\.{name}\b", source)} == set()


def test_flags_beat_variables_which_beat_the_file(load):
    text, variable = "scoring: {clues: 1, unseen: 0.3}", {"BAYESMILTER_SCORING_CLUES": "2"}
    assert load(text).scoring.clues == 1
    assert load(text, **variable).scoring.clues == 2
    scoring = load(text, {"scoring.clues": 3}, **variable).scoring
    assert (scoring.clues, scoring.unseen) == (3, 0.3)


def test_a_key_overrides_its_preset(load):
    settings = load("preset: classic\nscoring:\n  estimator: laplace\n")
    assert (settings.scoring.estimator, settings.training.margin) == ("laplace", None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(load, encoding):
    text = "# café\xa0!\r\nadmin:\r\n  token: 0123\r\nsmtp:\r\n  listen: off\r\nmilter:\r\n"
    settings = load(text.encode(encoding))
    assert (settings.admin.token.get_secret_value(), settings.smtp.listen) == ("0123", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("scoring:\n  clue: 3", "unknown key scoring.clue (did you mean scoring.clues?)"),
        ("spam_threshold: 0.9", "did you mean policy.spam_threshold?"),
        ("scoring.clues: 3", "indented under its section"),
        ("scoring:\n  clues: many", "scoring.clues: Input should be a valid integer"),
        ("policy:\n  spam_threshold: 90", "policy.spam_threshold"),
        ("scoring:\n\tclues: 3", "line 2"),
        ("scoring: {}\nscoring: {}", "scoring is set twice"),
        ("smtp:\n  listen: localhost", "expected HOST:PORT"),
        ("access:\n  networks: [lan]", "access.networks"),
        ("headers:\n  verdict: 'X: y'", "headers.verdict"),
        ('policy:\n  subject_tag: "a\\nBcc: b"', "policy.subject_tag"),
        ("policy:\n  subject_tag: indésirable", "printable ASCII characters"),
        ("database:\xa0a\nsmtp:\n  listen: 25", "line 1: no-break space"),
        ("# a\xa0comment\nsmtp:\n  listen:\xa0off", "line 3: no-break space (U+00A0)"),
        ("smtp:\n\u2003listen: off", "line 2: em space"),
        ("admin:\n  token: \u201cabc\u201d", "line 2: left double quotation mark"),
        ("admin:\n  token: abc\u200b", "zero width space"),
        ("just text", "key: value"),
        (b"# caf\xe9", "UTF-8"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(load, text, cause):
    with pytest.raises(ConfigError) as raised:
        load(text)
    assert cause in str(raised.value)
    assert "\n" not in str(raised.value)
