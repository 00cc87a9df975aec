"""What an inline forward quotes of the original: our id, or its sender and subject.

Mail programs differ in the line that opens the quote, in the order of the fields and in their
decoration. All give each field a line of its own, so only those lines are looked for.
"""

import re
from dataclasses import dataclass
from itertools import accumulate, takewhile

from bayesmilter.feedback.report import addresses_in
from bayesmilter.mail.mime import Entity

_FROM = re.compile(  # without spaces, which some programs put between the characters
    r"(?i)from|von|de|da|van|fra|från|frá|od|odesílatel|nadawca|lähettäjä|saatja|feladó|dela"
    r"|expéditeur|expeditor|remitente|mittente|afzender|absender|šalje|nuo|kimden|gönderen|από|от"
    r"|откого|отправитель|від|מאת|من|จาก|từ|dari|发件人|發件人|寄件者|寄件人|差出人|送信者|送信元"
    r"|보낸사람|보낸이"
)
_SUBJECT = re.compile(
    r"(?i)subject|betreff|objet|sujet|asunto|assunto|assumpte|oggetto|onderwerp|emne|ämne|efni|aihe"
    r"|teema|temat|tema|předmět|predmet|zadeva|tárgy|subiect|konu|θέμα|тема|относно|נושא|الموضوع"
    r"|เรื่อง|chủđề|tiêuđề|subjek|perihal|主题|主題|主旨|件名|제목"
)
_FORWARD_PREFIX = re.compile(
    r"(?i)(?:\[[^\[\]:]{1,30}\] ?){0,2}"  # a gateway's tag, such as [EXT]
    r"\[?(?:fwd?|wg|wtr|tr|rv|reenv|enc|i|doorst|vs|vb|vl|fs|pd|továbbítás|[iİ]lt|πρθ|пересл"
    r"|הועבר|إعادة توجيه|ส่งต่อ|chuyển tiếp|trs|转发|轉寄|轉發|転送|전달)\.?\s?[:：]"
)
_FORWARD_SUFFIX = " (fwd)"  # Alpine's
_FIELD = re.compile(r"([^:：@<]{1,20}?)\*?[:：]\*?(.*)")  # plain text shows bold as *From:*
_DIRECTION_MARKS = re.compile(r"[\u200e\u200f\u202a-\u202e]")
_ID = re.compile(r"(?<![0-9a-z])[0-9a-f]{21}(?![0-9a-z])")
_LINE_BREAK = re.compile(r"(?i)<(?=br\b|/?(?:div|p|tr|blockquote)\b)")
_MOST_CHARACTERS = 200_000  # of each part: the quoted fields come near the top
_LONGEST_LINE = 2000
_MOST_IDS = 20
_WRAPPED_LINES = 4


@dataclass(frozen=True, slots=True)
class Quote:
    ids: tuple[str, ...] = ()
    sender: str = ""  # an address or, as Outlook may show no more, a display name
    subjects: tuple[str, ...] = ()  # its line, then with each further line that may continue it


def is_forward_subject(subject: str) -> bool:
    return bool(_FORWARD_PREFIX.match(subject)) or subject.endswith(_FORWARD_SUFFIX)


def read_quote(subject: str, texts: list[str]) -> Quote | None:
    """`subject` is the report's own, and `texts` come from `visible_text`."""
    ids = dict.fromkeys(found for text in (subject, *texts) for found in _ID.findall(text))
    quoted_ids = tuple(ids)[:_MOST_IDS]
    for text in texts:
        lines = _lines(text)
        sender, subjects = _value(lines, _FROM), _value(lines, _SUBJECT)
        if not (sender and subjects):
            sender, subjects = _fields_in_any_language(lines, subject)
        if sender and subjects and (name := _sender(sender)):
            return Quote(quoted_ids, name, tuple(accumulate(subjects, "{} {}".format)))
    return Quote(quoted_ids) if quoted_ids else None


def visible_text(part: Entity) -> str:
    text = part.text()[:_MOST_CHARACTERS]
    if part.media_type != "text/html":
        return text
    from bayesmilter.tokenizer.page.render import render  # its parser is slow to import

    return render(_LINE_BREAK.sub("\n<", " ".join(text.split()))).text


def _lines(text: str) -> list[str]:
    plain = _DIRECTION_MARKS.sub("", text).replace("\xa0", " ")
    return [line.lstrip("> \t\u3000*")[:_LONGEST_LINE] for line in plain.splitlines()]


def _value(lines: list[str], names: re.Pattern[str]) -> list[str]:
    """Returns the first field of one of these names, and the lines after it up to a blank one."""
    for index, line in enumerate(lines):
        field = _FIELD.match(line)
        if field and names.fullmatch("".join(field[1].split())):
            following = takewhile(str.strip, lines[index + 1 : index + _WRAPPED_LINES])
            return [field[2].strip(), *(more.strip() for more in following)]
    return []


def _fields_in_any_language(lines: list[str], own_subject: str) -> tuple[list[str], list[str]]:
    """The first field with an address is the sender, if another repeats the report's subject."""
    prefixed = _FIELD.match(own_subject)
    values = [field[2].strip() for field in map(_FIELD.match, lines) if field]
    if not prefixed or (subject := prefixed[2].strip()) not in values:
        return [], []
    return [value for value in values if addresses_in(value)][:1], [subject]


def _sender(lines: list[str]) -> str:
    value = " ".join([lines[0], *takewhile(lambda line: not _FIELD.match(line), lines[1:])])
    # A display name may look like an address; the real one is then the first in brackets.
    found = addresses_in(value.partition("<")[2]) or addresses_in(value)
    return found[0] if found else lines[0].strip("\"'* ")
