"""The tokens of the textbook form of naive Bayes: body words, less English function words."""

from collections.abc import Callable

from bayesmilter.mail.message import Message
from bayesmilter.mail.mime import Entity
from bayesmilter.tokenizer.tokens import Tokens
from bayesmilter.tokenizer.words import plain, words_of

_CHARACTERS_A_WORD = 20
_REREAD_BYTES = 524_288
_STOP_WORDS = frozenset(
    b"""
    the this that these those each every either neither some any all both few more most other such
    own same another much many several
    she her hers herself him his himself its itself our ours ourselves you your yours yourself
    yourselves they them their theirs themselves myself mine who whom whose which what
    are was were been being have has had having does did doing can could may might must shall
    should will would aren't can't couldn't didn't doesn't don't hasn't haven't isn't shouldn't
    wasn't weren't won't wouldn't i'm i've i'll i'd it's that's you're you've you'll we're they're
    about above across after against along among around before behind below between down during
    for from into off onto out over through toward under until upon with within without
    and but nor yet because although though unless while whether than then once since
    not only very too also just here there when where why how again further now ever never
    """.split()
)


def textbook_tokens(message: Message, most_words: int) -> Tokens:
    """The textbook knows nothing of HTML, so markup is read as words."""
    read = text_reader(message)
    text = "\n".join(read(x) for x in message.entities if x.media_type.startswith("text/"))
    words = words_of(plain(text[: most_words * _CHARACTERS_A_WORD]))
    kept = [word for word in words if len(word.decode()) >= 3 and word not in _STOP_WORDS]
    return Tokens.of(kept[:most_words], {}, pairs=False)


def text_reader(message: Message) -> Callable[[Entity], str]:
    """A text part named a.eml holds its inner parts too, so nested ones are read again."""
    bytes_left = _REREAD_BYTES + len(message.entities[0].body_view)

    def read(entity: Entity) -> str:
        nonlocal bytes_left
        bytes_left -= len(entity.body_view)
        return entity.text() if bytes_left >= 0 else ""

    return read
