"""A page's text, links and pictures as its reader sees them, at a bounded cost. Never raises.

The tree is the one that a browser builds. Scripts do not run, and nothing is fetched.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import turbohtml
from turbohtml import Doctype, Document, Element, Namespace, Node, Text, TokenType

from bayesmilter.tokenizer.page import budget
from bayesmilter.tokenizer.page.budget import Budget, TooComplex
from bayesmilter.tokenizer.page.look import BLANK_PAGE, Look, afresh, styled
from bayesmilter.tokenizer.page.sheets import Sheets

# Their content is not prose, or is only a stand-in for programs that cannot show them.
_NEVER_SHOWN = frozenset(
    "audio datalist defs desc iframe metadata noembed noframes rp script style symbol template"  # noqa: SIM905
    " title video meter progress".split()
)
_NOT_PROSE = ("script", "style", "title")
_FRAMESET = re.compile(r"<(?i:frameset)(?=[\s/>])")
_SVG_ONLY = frozenset(("defs", "desc", "metadata", "symbol"))
_BLOCKS = (
    "address article aside blockquote body br caption center dd details dialog dir div dl dt"
    " fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li"
    " listing main menu nav ol optgroup option p plaintext pre search section summary text ul xmp"
)
_DISPLAYS = {  # of a browser's own style sheet; the rest are inline
    **dict.fromkeys(_BLOCKS.split(), "block"),
    **dict.fromkeys(("button", "img", "input", "marquee", "select", "textarea"), "inline-block"),
    **dict.fromkeys(("tbody", "td", "tfoot", "th", "thead", "tr"), "table-cell"),
    "table": "table",
}
_ADDRESS_ATTRIBUTES = {
    **dict.fromkeys(("a", "area", "base"), "href"),
    **dict.fromkeys(("img", "image", "embed", "frame", "input"), "src"),
    "form": "action",
    "meta": "content",  # a refresh leads on to another page
}
_NEEDING_CARE = frozenset((*_NEVER_SHOWN, *_ADDRESS_ATTRIBUTES, "details", "select", "body"))
_SILENT_INPUTS = ("hidden", "checkbox", "radio", "password", "image")
_MOST_ADDRESS_CHARACTERS = 2_000_000  # misnested links are repeated, and their targets with them
_MOST_LINK_PIECES, _LONGEST_LINK_PIECE = 20, 300


@dataclass(slots=True)
class Page:
    text: str = ""
    hidden_text: str = ""
    links: list[tuple[str, str]] = field(default_factory=list)  # the target, and the text shown
    addresses: list[str] = field(default_factory=list)  # of pictures, forms and the like
    scripts: list[str] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)
    pictures: int = 0
    is_too_complex: bool = False  # so it was not read whole, or not with its styles


class _OpenLink(NamedTuple):
    target: str
    first_piece: int  # of the seen text
    pictures_before: int


def render(source: str, most_tags: int = budget.MOST_TAGS, work: Budget | None = None) -> Page:
    """The pages of one message share `work`, and each has its share of the tags."""
    work, kept = work or Budget(), budget.with_few_tags(source, most_tags)
    try:
        work.spend(budget.WORK_OF_A_PAGE)
        document = _parsed(kept)
        elements = int(cast(float, document.xpath("count(//*)")))
        if elements > budget.MOST_ELEMENTS:
            raise TooComplex
        work.spend(budget.WORK_OF_AN_ELEMENT * elements)
        page = _Reader(document, Sheets(document, elements, work), work).read()
    except TooComplex:
        return unstyled(source)
    page.is_too_complex = kept is not source
    return page


def unstyled(source: str) -> Page:
    """All of a page's text and links, hidden or not. No tree is built, so this is always cheap."""
    page, pieces, is_prose = Page(is_too_complex=True), [], True
    for token in turbohtml.tokenize(source):
        if token.type is TokenType.TEXT and is_prose:
            pieces.append(token.data or "")
        elif tag := token.tag:
            is_prose = tag not in _NOT_PROSE or token.type is TokenType.END_TAG
            if tag in _DISPLAYS:
                pieces.append(" ")
            if tag in _ADDRESS_ATTRIBUTES and (address := token.attr(_ADDRESS_ATTRIBUTES[tag])):
                page.addresses.append(address)
    page.text = "".join(pieces)
    return page


def _parsed(source: str) -> Document:
    source = _FRAMESET.sub("<body", source)  # mail programs drop it, and show what it would hide
    return turbohtml.parse(source, positions=False, allow_declarative_shadow_roots=False)


class _Reader:
    def __init__(self, document: Document, sheets: Sheets, work: Budget) -> None:
        self._document = document
        self._blocks = sheets.blocks
        self._variables = sheets.variables
        self._work = work
        self._page = Page()
        self._seen: list[str] = []
        self._hidden: list[str] = []
        self._body = BLANK_PAGE
        self._address_characters_left = _MOST_ADDRESS_CHARACTERS
        self._is_quirky = not any(isinstance(node, Doctype) for node in document)

    def read(self) -> Page:
        """Each node is met once, in a loop that is most of the cost of reading HTML."""
        seen, hidden, tags, blocks_of = self._seen, self._hidden, self._page.tags, self._blocks.get
        known: dict[tuple[object, ...], tuple[Look, str]] = {}  # a page repeats its styles
        # For each open element: its unread siblings, their look, and what to do at its end.
        outer: list[tuple[Iterator[Node], Look, bool, _OpenLink | None]] = []
        children: Iterator[Node] = iter(self._document)
        look = BLANK_PAGE
        while True:
            for node in children:
                if type(node) is Text:
                    (seen if look.shows_text else hidden).append(node.data)
                elif type(node) is Element:
                    tag = node.tag
                    inner, display = look, _DISPLAYS.get(tag, "inline")
                    if tag == "table" and self._is_quirky:
                        inner = afresh(look, self._body)
                    if blocks := blocks_of(node):
                        if (key := (inner, display, *blocks)) not in known:
                            self._work.spend(budget.WORK_OF_A_LOOK)
                            known[key] = styled(inner, display, blocks, self._variables)
                        inner, display = known[key]
                    if display == "none" or tag in _NEEDING_CARE:
                        content, link = self._enter(node, inner, display)
                        if content is None:
                            continue
                    else:
                        content, link = iter(node), None
                    if inner.shows_pictures:
                        tags.add(tag)
                    if breaks_words := display != "inline" and display != "contents":
                        seen.append(" ")
                    outer.append((children, look, breaks_words, link))
                    children, look = content, inner
                    break
            else:
                if not outer:
                    break
                children, look, breaks_words, link = outer.pop()
                if link:
                    self._close(link)
                if breaks_words:
                    seen.append(" ")
        self._page.text, self._page.hidden_text = "".join(seen), " ".join(hidden)
        return self._page

    def _enter(
        self, element: Element, look: Look, display: str
    ) -> tuple[Iterator[Node] | None, _OpenLink | None]:
        """The children to read, if the element is shown, and the link that it opens."""
        tag, page = element.tag, self._page
        if tag in _NEVER_SHOWN and (tag not in _SVG_ONLY or element.namespace is Namespace.SVG):
            page.tags.add(tag)
            if tag == "script":  # it does run in an attachment, which opens in a browser
                page.scripts.append(element.text)
            return None, None
        if display == "none":
            self._hidden.append(element.text)
            return None, None
        if tag == "body":
            self._body = look
        elif tag == "details" and element.attr("open") is None:
            summaries = [x for x in element if isinstance(x, Element) and x.tag == "summary"][:1]
            self._hidden += [x.text for x in element if x not in summaries]
            return iter(summaries), None
        elif tag == "select" and not (element.attr("size") or element.attr("multiple") is not None):
            chosen = element.select_one("option[selected]") or element.select_one("option")
            return iter([chosen] if chosen else []), None  # the others show once it is opened
        elif tag in _ADDRESS_ATTRIBUTES and look.shows_pictures:
            return iter(element), self._note_address(element)
        return iter(element), None

    def _note_address(self, element: Element) -> _OpenLink | None:
        tag, page = element.tag, self._page
        if tag in ("img", "image"):
            page.pictures += 1
        elif tag == "input" and (element.attr("type") or "").lower() not in _SILENT_INPUTS:
            self._seen.append(f" {element.attr('value') or element.attr('placeholder') or ''} ")
        if self._address_characters_left <= 0:
            return None
        address = element.attr(_ADDRESS_ATTRIBUTES[tag]) or element.attr("xlink:href")
        if not address:
            return None
        self._address_characters_left -= len(address)
        if tag == "a":
            return _OpenLink(address, len(self._seen), page.pictures)
        page.addresses.append(address)
        return None

    def _close(self, link: _OpenLink) -> None:
        """A link that shows nothing cannot be followed."""
        pieces = self._seen[link.first_piece : link.first_piece + _MOST_LINK_PIECES]
        text = "".join([piece[:_LONGEST_LINK_PIECE] for piece in pieces]).strip()
        if text or self._page.pictures > link.pictures_before or len(pieces) == _MOST_LINK_PIECES:
            self._page.links.append((link.target, text))
