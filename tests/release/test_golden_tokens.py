"""Stored tokens are hashes, so the least change to a released tokenizer orphans every store.

golden_tokens/N.json holds what the release that introduced tokenizer N gave. It is never remade:
if a test here fails, the change belongs in a new version.
"""

import hashlib
import json
from pathlib import Path

import pytest

from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokenize import VERSIONS, read_message
from bayesmilter.tokenizer.tokens import FAMILY_MASK, Family
from bayesmilter.tokenizer.typed import typed_token
from tests.release.golden_mail import EVERY_FAMILY, GOLDEN_MAIL

GOLDEN = {
    int(path.stem): json.loads(path.read_bytes())
    for path in (Path(__file__).parent / "golden_tokens").glob("*.json")
}
SETTINGS = {
    features: Settings(tokenizer={"features": features, "authserv_ids": ["mx.example.org"]})
    for features in ("full", "words", "textbook")
}


def digests(keys):
    """Of each family's keys, so that a failure names the family."""
    families = {family.name: keys[keys & FAMILY_MASK == family] for family in Family}
    return " ".join(
        f"{name}:{hashlib.sha256(keys.astype('>i8').tobytes()).hexdigest()[:8]}"
        for name, keys in families.items()
        if len(keys)
    )


@pytest.mark.parametrize("version", GOLDEN)
def test_each_token_has_the_key_that_it_was_released_with(version):
    _, tokens = read_message(EVERY_FAMILY, SETTINGS["full"], version)
    found = dict(zip(tokens.spell(tokens.keys), tokens.keys.tolist(), strict=True))
    assert found == GOLDEN[version]["keys"]
    assert {text: typed_token(text, version)[1].item() for text in found} == found


@pytest.mark.parametrize("features", SETTINGS)
@pytest.mark.parametrize("version", GOLDEN)
def test_each_message_gives_the_keys_that_it_gave_when_released(version, features):
    golden = GOLDEN[version][features]
    found = {
        name: digests(read_message(GOLDEN_MAIL[name], SETTINGS[features], version)[1].keys)
        for name in golden
    }
    assert found == golden


def test_the_openings_are_those_that_were_released():
    golden = GOLDEN[2]["openings"]
    found = {
        name: digests(read_message(GOLDEN_MAIL[name], SETTINGS["full"], 2)[1].opening)
        for name in golden
    }
    assert found == golden


def test_every_version_is_pinned():
    assert set(GOLDEN) == set(VERSIONS)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_message_has_the_identity_that_the_first_release_gave_it(version):
    golden = GOLDEN[1]["identities"]
    found = {
        name: read_message(GOLDEN_MAIL[name], Settings(), version)[0].identity() for name in golden
    }
    assert found == golden
