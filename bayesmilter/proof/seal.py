"""The seal by which the milter tells delivery that a message came from a logged-in user.

It is a keyed hash of the time and of all that a reader is shown, so it fits no other message and
names nobody. White space is left out, and so are the headers that servers may add on the way.
"""

import hashlib
import hmac

from bayesmilter.config.limits import Limits
from bayesmilter.mail.message import Message

SEAL_HEADER = "X-Bayesmilter-Seal"

_SEAL_FIELD = SEAL_HEADER.lower().encode()
_LONGEST_SECONDS = 6 * 86_400  # Postfix gives up on a queued message after five days
_MOST_SEALS = 5
_SEALED_FIELDS = b"from reply-to content-type content-transfer-encoding".split()


def seal_for(message: Message, secret: bytes, now: float, limits: Limits) -> str:
    return _seal(_digest(message, limits), secret, int(now))


def has_seal(message: Message) -> bool:
    return _SEAL_FIELD in message.entities[0].fields


def is_sealed(message: Message, secret: bytes, now: float, limits: Limits) -> bool:
    values = message.entities[0].fields.get(_SEAL_FIELD, [])[:_MOST_SEALS]
    if not (values and secret):
        return False
    digest = _digest(message, limits)
    for value in map(bytes.strip, values):
        made = value.partition(b".")[0][:12]
        is_recent = made.isdigit() and abs(now - int(made)) < _LONGEST_SECONDS
        if is_recent and hmac.compare_digest(value, _seal(digest, secret, int(made)).encode()):
            return True
    return False


def _seal(digest: bytes, secret: bytes, made: int) -> str:
    return f"{made}.{hmac.digest(secret, b'%d.%b' % (made, digest), 'sha256').hex()[:32]}"


def _digest(message: Message, limits: Limits) -> bytes:
    top, digest = message.entities[0], hashlib.sha256()
    fields = [b"\0".join(top.fields.get(name, [])) for name in _SEALED_FIELDS]
    for piece in (*fields, message.subject.encode(errors="replace"), top.body):
        # Where a large message was cut depends on its headers, which grow on the way.
        digest.update(piece.translate(None, b" \t\r\n")[: limits.read_bytes // 2] + b"\n")
    return digest.digest()
