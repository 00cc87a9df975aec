"""The addresses in a header, and what our own servers found (RFC 8601). Never raises.

The parser is ours because the `authres` package takes quadratic time, recurses on nested
comments and refuses a quoted authserv-id.
"""

import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from bayesmilter.addresses import canonical
from bayesmilter.mail.mime import Entity

_MOST_HEADERS = 20
_MOST_BYTES = 4096  # of one header; below the default limits.header_bytes, which cuts silently
_LONGEST_ADDRESS = 320

_QUOTED = r'"(?:[^"\\]|\\.)*+"?'
_OUTSIDE_COMMENT = re.compile(rf'{_QUOTED}|[^"(;]++|.', re.DOTALL)
_INSIDE_COMMENT = re.compile(r"\\.|[^()\\]++|.", re.DOTALL)
_VALUE = rf'(?:{_QUOTED}|[^\s"])*+'
_AUTHSERV_ID = re.compile(rf"\s*+({_VALUE})\s*+(?:1\s*+)?")  # 1 is the only version
_METHOD_AND_OUTCOME = re.compile(r"\s*+([a-z0-9-]++)\s*+(?:/\s*+\d++\s*+)?=\s*+([a-z0-9-]++)")
_PROPERTY = re.compile(rf"\s*+([\w-]++(?:\s*+\.\s*+[\w-]++)?)\s*+=\s*+({_VALUE})")
_QUOTED_PAIR = re.compile(r"\\(.)")
_MAILBOX_PIECE = re.compile(rf'<(?:{_QUOTED}|[^"<>])*+>|(?:{_QUOTED}|[^\s",:<])++')
_ADDRESS = re.compile(r'(?:"[^"\\\x00-\x1f]++"|[^\s"<>@,\x00-\x1f]++)@[\w.-]++')


@dataclass(frozen=True, slots=True)
class CheckResult:
    """In lower case, such as dkim, pass and {"header.d": "example.org"}."""

    method: str
    outcome: str
    properties: dict[str, str]
    is_sound: bool  # nothing suggests that a sender's text was taken for the server's


def trusted_results(top: Entity, authserv_ids: Collection[str]) -> list[CheckResult]:
    """Returns what the hosts that the admin trusts found.

    Each method is taken from the topmost header that has it. Servers add theirs at the top, so a
    forged copy that the MTA failed to remove cannot overrule them.
    """
    if not authserv_ids:
        return []
    trusted = {name.lower() for name in authserv_ids}
    results: list[CheckResult] = []
    for value in top.fields.get(b"authentication-results", [])[:_MOST_HEADERS]:
        first, *clauses = _clauses(value)
        if len(value) >= _MOST_BYTES:
            del clauses[-1:]  # cut short, a stranger's domain could read as a trusted one
        authserv_id = _AUTHSERV_ID.fullmatch(first)
        if authserv_id and _unquoted(authserv_id[1]) in trusted:
            settled = {result.method for result in results}
            is_sound = _is_sound(value)
            found = filter(None, (_result(clause, is_sound) for clause in clauses))
            results += [result for result in found if result.method not in settled]
    return results


def author_address(top: Entity) -> str:
    """Returns the one address in the one From header, in canonical form.

    It is empty if there is any doubt.
    """
    values = top.fields.get(b"from", [])
    if len(values) != 1 or len(values[0]) >= _MOST_BYTES:
        return ""
    addresses = header_addresses(values[0])
    return addresses[0] if len(addresses) == 1 else ""


def header_addresses(value: bytes) -> tuple[str, ...]:
    """Returns the distinct addresses of a From, To or Cc, but none in a comment or name."""
    return _addresses(value[:_MOST_BYTES])


@functools.lru_cache(maxsize=256)  # several steps ask for the author of one message
def _addresses(value: bytes) -> tuple[str, ...]:
    pieces = _MAILBOX_PIECE.findall(" ".join(_clauses(value)))
    candidates = (piece.removeprefix("<").removesuffix(">").strip() for piece in pieces)
    found = (text for text in candidates if len(text) <= _LONGEST_ADDRESS and "@" in text)
    return tuple(dict.fromkeys(canonical(text) for text in found if _ADDRESS.fullmatch(text)))


def _clauses(value: bytes) -> list[str]:
    """Lowers the case, drops comments, and splits at each semicolon that is not in quotes."""
    text = value[:_MOST_BYTES].decode(errors="replace").replace("\n", "").lower()
    if "(" not in text and ";" not in text:
        return [text]
    clauses: list[list[str]] = [[]]
    for piece in _without_comments(text):
        if piece == ";":
            clauses.append([])
        else:
            clauses[-1].append(piece)
    return ["".join(pieces) for pieces in clauses]


def _without_comments(text: str) -> Iterator[str]:
    """RFC 5322 3.2.2: comments nest, a backslash escapes, and a quote inside one is plain text."""
    position = depth = 0
    while found := (_INSIDE_COMMENT if depth else _OUTSIDE_COMMENT).match(text, position):
        piece, position = found[0], found.end()
        if piece == "(":
            depth += 1
        elif not depth:
            yield piece
        elif piece == ")":
            depth -= 1
            yield " "


def _is_sound(value: bytes) -> bool:
    """rspamd copies the envelope sender into a comment unescaped, and then into a property.

    A sender who closes that comment can write results of his own. The second copy gives him away.
    """
    if len(value) >= _MOST_BYTES:  # He may have pushed that copy out of sight.
        return False
    pieces = list(_without_comments(value.decode(errors="replace")))
    has_stray_bracket = any("(" in piece or ")" in piece for piece in pieces)
    return not (has_stray_bracket or b"\\" in value or value.count(b"(") != value.count(b")"))


def _result(clause: str, is_sound: bool) -> CheckResult | None:
    if not (head := _METHOD_AND_OUTCOME.match(clause)):
        return None
    properties: dict[str, str] = {}
    position = head.end()
    while found := _PROPERTY.match(clause, position):
        name = "".join(found[1].split())
        is_sound = is_sound and name not in properties
        properties.setdefault(name, _unquoted(found[2]))
        position = found.end()
    return CheckResult(head[1], head[2], properties, is_sound)


def _unquoted(value: str) -> str:
    if len(value) >= 2 and value[0] == value[-1] == '"':
        return _QUOTED_PAIR.sub(r"\1", value[1:-1])
    return value
