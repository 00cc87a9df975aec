"""Stored tokens are hashes, so a change to the key of a text orphans every store.

Frozen are the key of a given text, the families, message identity, and the whole of tokenizer 1.
Tokenizer 2 may find more of a message, or less. golden_tokens/N.json is from the release that
introduced tokenizer N, and is never remade.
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
def test_each_text_has_the_key_that_it_was_released_with(version):
    golden = GOLDEN[version]["keys"]
    assert {text: typed_token(text, version)[1].item() for text in golden} == golden
    _, tokens = read_message(EVERY_FAMILY, SETTINGS["full"], version)
    found = dict(zip(tokens.spell(tokens.keys), tokens.keys.tolist(), strict=True))
    shared = {text: key for text, key in found.items() if text in golden}
    assert shared.items() <= golden.items()
    assert {key & FAMILY_MASK for key in shared.values()} == {
        key & FAMILY_MASK for key in golden.values()
    }


@pytest.mark.parametrize("features", SETTINGS)
def test_tokenizer_1_gives_each_message_the_keys_that_it_gave_when_released(features):
    golden = GOLDEN[1][features]
    found = {
        name: digests(read_message(GOLDEN_MAIL[name], SETTINGS[features], 1)[1].keys)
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
