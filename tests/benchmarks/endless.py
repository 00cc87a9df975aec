"""As much mail as is wanted: the corpus again and again, each time in a new alphabet.

So the vocabulary grows in step with the lessons, which is faster than real mail's does.
"""

import random
import string
from itertools import count

from bayesmilter.config.settings import Settings
from bayesmilter.judging.reading import Reading
from bayesmilter.tokenizer.version1.html import read_html

_LETTERS = string.ascii_lowercase


def endless(mail):
    """Yields (label, bytes), starting with `mail` itself."""
    yield from mail
    texts = [(label, _text_of(raw)) for label, raw in mail]
    for lap in count(1):
        letters = "".join(random.Random(lap).sample(_LETTERS, len(_LETTERS)))
        cipher = bytes.maketrans(_LETTERS.encode(), letters.encode())
        for number, (label, text) in enumerate(texts):
            head = b"Message-ID: <%d.%d@example.org>\r\n\r\n" % (lap, number)
            yield label, head + text.translate(cipher) + b"\r\n"


def _text_of(raw):
    parts = Reading(raw, Settings()).message.entities
    texts = (
        read_html(part.text()).text if part.media_type == "text/html" else part.text()
        for part in parts
        if part.media_type.startswith("text/")
    )
    return " ".join(" ".join(texts).lower().split()).encode()
