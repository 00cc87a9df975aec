"""Message in, tokens out, by any version of the tokenizer that a store may hold."""

from bayesmilter.config.settings import Settings
from bayesmilter.mail.message import Message, parse
from bayesmilter.tokenizer import version2
from bayesmilter.tokenizer.tokens import Tokens

VERSION = 2  # raise it when the same text gets another key, which costs every site its lessons
VERSIONS = (1, 2)  # all that this release can read


def read_message(
    raw: bytes | bytearray, settings: Settings, version: int = VERSION
) -> tuple[Message, Tokens]:
    """Never raises. The message's identity is the same under every version."""
    if version == 1:
        from bayesmilter.tokenizer.version1 import tokenize as version1  # few stores need it

        message = version1.parse(raw, settings.limits, settings.policy.subject_tag)
        return message, version1.tokenize(message, settings.tokenizer, settings.limits.words)
    message = parse(raw, settings.limits, settings.policy.subject_tag)
    return message, version2.tokenize(message, settings)
