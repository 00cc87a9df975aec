"""Tokenizer 1, of release 1.0.0. Frozen: stores hold its hashes, and golden tests hold it still."""

from collections.abc import Callable, Collection

from bayesmilter.config.scoring import Tokenizer
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.message import Message
from bayesmilter.mail.mime import Entity
from bayesmilter.tokenizer.headers import authentication_tokens, header_tokens
from bayesmilter.tokenizer.html import read_html
from bayesmilter.tokenizer.links import link_tokens, urls_in, urls_in_markup
from bayesmilter.tokenizer.stop_words import STOP_WORDS
from bayesmilter.tokenizer.tokens import Family, Tokens
from bayesmilter.tokenizer.words import plain, punctuation, shouted_words, words_of

_CHARACTERS_A_WORD = 20  # text beyond limits.words times this is not even normalised
_MOST_SUBJECT_WORDS = 100
_FIRST_WORDS, _LAST_WORDS = 6, 10
_REREAD_BYTES = 524_288


def tokenize(message: Message, settings: Tokenizer, most_words: int) -> Tokens:
    if settings.features == "textbook":
        return textbook_tokens(message, most_words)
    top = message.entities[0]
    texts: list[str] = []
    markup: list[str] = []
    structure: list[bytes] = []
    read = _text_reader(message)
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
    urls = urls_in_markup(" ".join(markup), most_words) + urls_in(body)
    prefixed: dict[Family, Collection[bytes]] = {
        Family.SUBJECT: [b"subject:" + word for word in subject_words],
        Family.HEADER: header_tokens(top, message.charset)
        + authentication_tokens(top, settings.authserv_ids),
        Family.LINK: link_tokens(urls[:most_words]),
        Family.STRUCTURE: structure[:most_words],
        Family.SHOUTED: [b"caps:" + word for word in set(shouted_words(body)[:most_words])],
        Family.MARKS: [b"marks:" + run for run in punctuation(subject + b" " + body)],
        Family.EDGE: [b"first:" + word for word in words[:_FIRST_WORDS]]
        + [b"last:" + word for word in words[-_LAST_WORDS:]],
    }
    return Tokens.of(words, prefixed, pairs=settings.features == "full")


def textbook_tokens(message: Message, most_words: int) -> Tokens:
    """The textbook knows nothing of HTML, so markup is read as words."""
    read = _text_reader(message)
    text = "\n".join(read(x) for x in message.entities if x.media_type.startswith("text/"))
    words = words_of(plain(text[: most_words * _CHARACTERS_A_WORD]))
    kept = [word for word in words if len(word.decode()) >= 3 and word not in STOP_WORDS]
    return Tokens.of(kept[:most_words], {}, pairs=False)


def part_tokens(entity: Entity) -> list[bytes]:
    tokens = [b"type:" + entity.media_type.encode()]
    if name := entity.filename:
        tokens += [b"file:" + word for word in words_of(plain(name))[:8]]
        if "." in name:
            tokens.append(b"file:." + plain(name.rpartition(".")[2][:10]).lower())
    return tokens


def _text_reader(message: Message) -> Callable[[Entity], str]:
    """A text part named a.eml holds its inner parts too, so nested ones are read again."""
    bytes_left = _REREAD_BYTES + len(message.entities[0].body_view)

    def read(entity: Entity) -> str:
        nonlocal bytes_left
        bytes_left -= len(entity.body_view)
        return entity.text() if bytes_left >= 0 else ""

    return read
