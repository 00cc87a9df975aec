"""The common kinds of mail program, each by how it differs from a browser on a desktop."""

import functools
import re
from dataclasses import dataclass

from bayesmilter.tokenizer.page.css import WINDOW_WIDTH, Declaration, Window
from bayesmilter.tokenizer.page.style import GEOMETRY, Block

_MOUSE = frozenset(("landscape", "hover", "fine"))
_FINGER = frozenset(("portrait", "none", "coarse"))
_PANE = Window(WINDOW_WIDTH, WINDOW_WIDTH, _MOUSE | {"light"})
# Webmail drops what could put a message's text over the page around it.
_NOT_IN_WEBMAIL = GEOMETRY - {"overflow-x", "overflow-y"} | {
    *("visibility", "animation", "clip", "margin-left", "margin-top", "-webkit-text-fill-color")
}
_NOT_IN_OUTLOOK = _NOT_IN_WEBMAIL | GEOMETRY | {"opacity", "background-image"}

# Outlook's conditional comments: <!--[if mso]> ... <![endif]-->, and the forms that others show.
_CONDITION = re.compile(
    r"<!(?:--\s?)?\[(?i:if\s([^\]]{0,100})|endif)\](?:--)?>(?:\s?<!--\s?-*+>|-->)?"
)
_NOT_FOR_OUTLOOK = re.compile(r"(?i)false|!\W*+(?:[gl]te?\s)?(?:mso|vml|support)")
_OFFICE_DATA = re.compile(r"(?is)<xml>.*?(?:</xml>|\Z)")


@dataclass(frozen=True, slots=True, eq=False)
class MailProgram:
    window: Window | None = _PANE  # None: it skips every media query
    keeps_sheets: bool = True
    # Others take only plain selectors, and know neither `hidden` nor tags such as <details>.
    is_browser: bool = True
    ignored_properties: frozenset[str] = frozenset()

    @property
    def is_dark(self) -> bool:
        return self.window is not None and "dark" in self.window.features


DESKTOP = MailProgram()
OUTLOOK = MailProgram(None, is_browser=False, ignored_properties=_NOT_IN_OUTLOOK)
OTHER_PROGRAMS = {
    "phone": MailProgram(Window(320, 440, _FINGER | {"light"})),
    "dark phone": MailProgram(Window(320, 440, _FINGER | {"dark"})),
    "dark, wide window": MailProgram(Window(WINDOW_WIDTH, 1920, _MOUSE | {"dark"})),
    "webmail": MailProgram(is_browser=False, ignored_properties=_NOT_IN_WEBMAIL),
    "old webmail": MailProgram(
        keeps_sheets=False, is_browser=False, ignored_properties=_NOT_IN_WEBMAIL
    ),
    "outlook": OUTLOOK,
}


@functools.lru_cache(maxsize=4096)
def as_understood(block: Block, program: MailProgram) -> Block:
    kept = [x for x in block.declarations if x.name not in program.ignored_properties]
    if program is OUTLOOK and hides_in_outlook(block):
        kept.append(Declaration("display", "none", is_important=True))
    return block if tuple(kept) == block.declarations else Block(tuple(kept), block.length)


def hides_in_outlook(block: Block) -> bool:
    return any(x.name == "mso-hide" and x.value == "all" for x in block.declarations)


def for_outlook(source: str) -> tuple[str, str]:
    """Returns the markup that Outlook reads, and all that is under a condition, met or not."""
    pieces = _CONDITION.split(source)
    read, conditional = [pieces[0]], []
    for condition, markup in zip(pieces[1::2], pieces[2::2], strict=True):
        markup = markup.rstrip().removesuffix("<!--") if markup[-9:].count("<!--") else markup
        if condition:
            markup = _OFFICE_DATA.sub("", markup)
            conditional.append(markup)
        if not (condition and _NOT_FOR_OUTLOOK.search(condition)):
            read.append(markup)
    return "".join(read), " ".join(conditional)
