"""A message's tokens as release 1.0.0 made them. Golden tests hold every one still."""

import re
from collections.abc import Collection, Iterable
from functools import partial

from bayesmilter.config.limits import Limits
from bayesmilter.config.scoring import Tokenizer
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.identity import first_entities, first_subject, identity_of_top
from bayesmilter.mail.message import Message, first_charset
from bayesmilter.mail.mime import Entity
from bayesmilter.tokenizer.headers import header_tokens, part_tokens
from bayesmilter.tokenizer.links import url_tokens
from bayesmilter.tokenizer.textbook import text_reader, textbook_tokens
from bayesmilter.tokenizer.tokens import Family, Tokens
from bayesmilter.tokenizer.version1.html import read_html
from bayesmilter.tokenizer.words import plain, punctuation, words_of

_CHARACTERS_A_WORD = 20  # text beyond limits.words times this is not even normalised
_MOST_SUBJECT_WORDS = 100
_FIRST_WORDS, _LAST_WORDS = 6, 10
_LONGEST_FOREIGN_URL = 120
_SHOUTED = re.compile(rb"[A-Z][A-Z][A-Z]+")
_URL_IN_TEXT = re.compile(rb"""://([^\s<>"')\]?#]{1,500})""")
_COMMENT_OR_QUOTE = re.compile(rb'\([^()]*+\)|"[^"]*+"')
_AUTH_RESULT = re.compile(rb";\s*+([a-z-]{2,12})\s*+=\s*+([a-z]{2,12})")


def parse(raw: bytes | bytearray, limits: Limits, subject_tag: str | None = None) -> Message:
    """Reads only the first `limits.scan_bytes`."""
    entities = list(first_entities(raw, limits))
    charset = first_charset(entities)
    read = entities[0], charset, subject_tag
    return Message(entities, charset, first_subject(*read), partial(identity_of_top, *read))


def tokenize(message: Message, settings: Tokenizer, most_words: int) -> Tokens:
    if settings.features == "textbook":
        return textbook_tokens(message, most_words)
    top = message.entities[0]
    texts: list[str] = []
    markup: list[str] = []
    structure: list[bytes] = []
    read = text_reader(message)
    for entity in message.entities:
        if entity.is_message and entity is not top:
            texts.append(decode_header(entity.field(b"subject"), message.charset, entity.decode))
        structure += part_tokens(entity)
        if entity.media_type == "text/html":
            page = read_html(read(entity))
            texts.append(page.text)
            markup.append(page.attributes)
            structure += [b"tag:" + tag[:20].encode() for tag in sorted(page.tags)]
            if page.hides_text:
                structure.append(b"html:hidden-text")
        elif entity.media_type.startswith("text/") and not entity.holds_message:
            texts.append(read(entity))
    body = plain("\n".join(texts)[: most_words * _CHARACTERS_A_WORD])
    subject = plain(message.subject)
    subject_words = words_of(subject)[:_MOST_SUBJECT_WORDS]
    words = (subject_words + words_of(body))[:most_words]
    structure.append(b"size:%d" % (1 << len(words).bit_length()))
    urls = _urls_in_markup(" ".join(markup), most_words) + _urls_in(body)
    prefixed: dict[Family, Collection[bytes]] = {
        Family.SUBJECT: [b"subject:" + word for word in subject_words],
        Family.HEADER: header_tokens(top, message.charset, plain)
        + _authentication_tokens(top, settings.authserv_ids),
        Family.LINK: _link_tokens(urls[:most_words]),
        Family.STRUCTURE: structure[:most_words],
        Family.SHOUTED: [b"caps:" + word for word in set(_SHOUTED.findall(body)[:most_words])],
        Family.MARKS: [b"marks:" + run for run in punctuation(subject + b" " + body)],
        Family.EDGE: [b"first:" + word for word in words[:_FIRST_WORDS]]
        + [b"last:" + word for word in words[-_LAST_WORDS:]],
    }
    return Tokens.of(words, prefixed, pairs=settings.features == "full")


def _urls_in(plain_text: bytes) -> list[bytes]:
    """Returns each without its scheme, query and fragment."""
    return _URL_IN_TEXT.findall(plain_text)


def _urls_in_markup(attributes: str, most: int) -> list[bytes]:
    """Only the URLs are made plain: the markup around them may be most of the message."""
    return [
        url if url.isascii() else plain(url[:_LONGEST_FOREIGN_URL].decode(errors="ignore"))
        for url in _urls_in(attributes.encode())[:most]
    ]


def _link_tokens(urls: Iterable[bytes]) -> list[bytes]:
    return list({token for url in set(urls) for token in url_tokens(url)})


def _authentication_tokens(entity: Entity, authserv_ids: tuple[str, ...]) -> list[bytes]:
    """RFC 8601 results, from the hosts that the admin trusts and no others."""
    trusted = {name.lower().encode() for name in authserv_ids}
    tokens = []
    for value in entity.fields.get(b"authentication-results", ()) if trusted else ():
        value = _COMMENT_OR_QUOTE.sub(b" ", value.lower())
        if trusted.intersection(value.partition(b";")[0].split()[:1]):
            tokens += [b"auth:%b=%b" % result for result in _AUTH_RESULT.findall(value)]
    return tokens
