"""Decoded text against the parses that stalwartlabs/mail-parser publishes with its test mail."""

import json

from bayesmilter.config.limits import Limits
from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.mail.message import parse
from tests.support import corpora

# Where we read a message otherwise on purpose.
DIFFERENT = {
    *("legacy/010", "legacy/020", "legacy/022", "legacy/027"),  # an 8-bit subject that they garble
    "thirdparty/002",  # junk in base64, which they and we turn into different junk
}


def expected_texts(parsed):
    for part in parsed["parts"]:
        ((kind, content),) = part["body"].items()
        if kind == "Message":
            yield from expected_texts(content)
        elif kind in ("Text", "Html"):
            yield content


def expected_subject(parsed):
    values = (x["value"] for x in parsed["parts"][0]["headers"] if x["name"] == "subject")
    return next((value["Text"] for value in values if isinstance(value, dict)), "")


def squeezed(text):
    return "".join(text.split())


def test_text_and_subject_are_as_published():
    different, paths = {}, sorted((corpora.folder("mime") / "stalwart").glob("*/*.eml"))
    for path in paths:
        parsed = json.loads(path.with_suffix(".json").read_bytes())
        message = parse(path.read_bytes(), Limits(scan_bytes=1 << 24))
        leaves = [x for x in message.entities if not x.media_type.startswith("multipart/")]
        ours = squeezed(message.subject + "".join(x.text() for x in leaves))
        wanted = [expected_subject(parsed), *expected_texts(parsed)]
        if lacking := [text for text in wanted if squeezed(text) not in ours]:
            different[f"{path.parent.name}/{path.stem}"] = lacking[0][:80]
    assert len(paths) > 80
    assert set(different) == DIFFERENT, different


def test_every_public_file_gives_tokens():
    files = [path for path in corpora.folder("mime").rglob("*") if path.suffix in (".eml", ".txt")]
    assert len(files) > 150
    assert [
        path for path in files if not len(Reading(path.read_bytes(), Settings()).tokens.keys)
    ] == []
