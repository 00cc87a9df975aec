"""Message in, tokens out, by any version of the tokenizer that a store may hold."""

from bayesmilter.config.settings import Settings
from bayesmilter.mail.message import Message, parse, parse_start
from bayesmilter.tokenizer import version1, version2
from bayesmilter.tokenizer.tokens import Tokens
from bayesmilter.tokenizer.version1 import tokenize

__all__ = ["VERSION", "VERSIONS", "read_message", "tokenize"]

VERSION = 2  # raise it when the same message gives other tokens
VERSIONS = (1, 2)  # all that this release can read


def read_message(
    raw: bytes | bytearray, settings: Settings, version: int = VERSION
) -> tuple[Message, Tokens]:
    """Never raises. The message's identity is the same under every version."""
    if version == 1:
        message = parse_start(raw, settings.limits, settings.policy.subject_tag)
        return message, version1.tokenize(message, settings.tokenizer, settings.limits.words)
    message = parse(raw, settings.limits, settings.policy.subject_tag)
    return message, version2.tokenize(message, settings)
