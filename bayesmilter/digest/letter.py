"""The digest as a mail message, in text and HTML, from templates that a site may replace."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import default
from email.utils import formatdate
from pathlib import Path
from typing import Any, Literal

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from bayesmilter.addresses import ascii_domain
from bayesmilter.config.settings import Settings
from bayesmilter.digest import steps
from bayesmilter.errors import ConfigError
from bayesmilter.text import printable

TEMPLATES = Path(__file__).with_name("templates")

_LONGEST_TEXT = 120  # characters of a name or a subject
_ADDRESS = re.compile(r"\s*<[^<>]*>\s*$")
# Mail programs make links of whatever looks like a host, a URL, a share or a telephone number.
_LOOKS_LIKE_A_LINK = (
    (re.compile(r"(?<=[\w-])\.(?=[^\W\d]|\d+[^\W\d]|\d+[.-]\w)|(?<=\w)。(?=[A-Za-z])"), "·"),
    (re.compile(r"\s*@\s*"), " @ "),
    (re.compile(r"(?<=[^\W\d]):(?=\S)|:(?=/)"), ": "),
    (re.compile(r"([/\\])(?=[/\\])"), r"\1 "),
)
_TELEPHONE = re.compile(r"\d(?:[ ().·-]{0,2}\d){6,}")
_WORD_JOINER = "\u2060"


@dataclass(frozen=True, slots=True)
class Line:
    """One message in Junk."""

    author: str  # its From header
    address: str  # the address in that
    subject: str
    time: float
    reason: Literal["words", "unproven", "form"]  # the templates put it in words
    words: Sequence[str] = ()  # those that counted most against it


@dataclass(frozen=True, slots=True)
class Letter:
    id: str
    user: str
    lines: Sequence[Line]
    others: int  # unread messages in Junk that are not listed
    blocked: Sequence[str]  # senders, whose numbers follow those of the lines


class LetterWriter:
    """A fault in the settings or in a template raises ConfigError."""

    def __init__(self, settings: Settings) -> None:
        if not settings.feedback.ham_address:
            raise ConfigError("the digest needs feedback.ham_address, which takes the answers")
        own = settings.digest.templates
        if own and not own.is_dir():
            raise ConfigError(f"digest.templates: {own} is not a folder")
        self._local_part, _, domain = settings.feedback.ham_address.rpartition("@")
        self._domain, self._header = ascii_domain(domain), settings.headers.verdict
        self._templates = SandboxedEnvironment(  # `tend` can become root.
            loader=jinja2.FileSystemLoader([own, TEMPLATES] if own else TEMPLATES, "utf-8-sig"),
            autoescape=jinja2.select_autoescape(),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def write(self, letter: Letter) -> bytes:
        values = self._values(letter)
        name, subject = (
            " ".join(self._render(part, values).split()) for part in ("from.txt", "subject.txt")
        )
        mail = EmailMessage(default.clone(cte_type="7bit"))
        mail[self._header] = f"{steps.MARK}; id={letter.id}"
        mail["From"] = Address(name, self._local_part, self._domain)
        local_part, _, domain = letter.user.rpartition("@")
        mail["To"] = Address("", local_part or domain, ascii_domain(domain) if local_part else "")
        mail["Subject"] = subject
        mail["Date"] = formatdate(localtime=True)
        mail["Message-ID"] = steps.message_id(letter.id, self._domain)
        mail["Auto-Submitted"] = "auto-generated"  # RFC 3834
        mail["X-Auto-Response-Suppress"] = "All"  # Outlook heeds only this one
        mail.set_content(self._render("digest.txt", values))
        mail.add_alternative(self._render("digest.html", values), subtype="html")
        return mail.as_bytes()

    def _values(self, letter: Letter) -> dict[str, Any]:
        address = f"{self._local_part}@{self._domain}"
        lines = [
            {
                "number": number,
                "name": inert(_ADDRESS.sub("", line.author).replace(line.address, "").strip('" ')),
                "address": inert(line.address),
                "subject": inert(line.subject),
                "time": datetime.fromtimestamp(line.time),
                "reason": line.reason,
                "words": [inert(word) for word in line.words],
                "link": steps.link(address, "rescue", letter.id, number),
            }
            for number, line in enumerate(letter.lines, 1)
        ]
        blocked = [
            {
                "number": number,
                "address": inert(sender),
                "link": steps.link(address, "unblock", letter.id, number),
            }
            for number, sender in enumerate(letter.blocked, len(lines) + 1)
        ]
        stop_link = steps.link(address, "stop", letter.id)
        return {"lines": lines, "others": letter.others, "blocked": blocked, "stop_link": stop_link}

    def _render(self, name: str, values: dict[str, Any]) -> str:
        try:
            return self._templates.get_template(name).render(values)
        except jinja2.TemplateSyntaxError as error:
            raise ConfigError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except UnicodeError:
            raise ConfigError(f"digest template {name}, or one it uses, is not UTF-8") from None
        except Exception as error:  # a template is a program, and may fail in any way
            raise ConfigError(f"digest template {name}: {error}") from None


def inert(text: str) -> str:
    """Returns a stranger's text as one short line, of which no mail program makes a link."""
    text = printable(" ".join(unicodedata.normalize("NFKC", text).split()))
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    for pattern, replacement in _LOOKS_LIKE_A_LINK:
        text = pattern.sub(replacement, text)
    return _TELEPHONE.sub(lambda number: _WORD_JOINER.join(number[0]), text)


def sample_letter(now: float) -> Letter:
    """Returns a digest with every part, on which to try the templates."""
    lines = [
        Line(
            "Garden Club <news@garden.example>",
            "news@garden.example",
            "Spring offers: free seeds for members",
            now - 3600,
            "words",
            ("offers", "free", "members"),
        ),
        Line("accounts@supplier.example", "accounts@supplier.example", "Invoice", now, "unproven"),
        Line("Tickets <mail@rail.example>", "mail@rail.example", "", now, "form"),
    ]
    return Letter("0" * 16, "user@example.org", lines, 14, ["deals@shop.example"])
