"""HTML to the text that a reader sees, and its markup.

Every pattern may end at the end of the input, so nothing is scanned twice and time is linear.
"""

import html
import re
from dataclasses import dataclass

_ATTRIBUTES = r"""(?:[^>=]++|=\s*+"[^"<>]*+(?:>[^"<>]*+)*+"|=)*+"""  # a quoted value may hold ">"
_NOT_PROSE = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(style|script|title|template)\b.*?(?:</\1\s*>|\Z))",
    re.IGNORECASE | re.DOTALL,
)
_TAG = re.compile(rf"<(/?)([a-zA-Z][^\s/>]*+|[!?])({_ATTRIBUTES})>?")
_HIDES = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0(?:\.0*+)?(?![.\d])"
    r"|font-size\s*:\s*(?:0(?:\.0*+)?(?![.\d])|[01](?:\.\d+)?p[xt])"
)
_HIDDEN_ATTRIBUTE = re.compile(r"\shidden(?:[\s=/]|$)")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_ENTITY_TOO_LONG = re.compile(r"(&#[xX]?)0*+([0-9a-fA-F]{0,8})(?:(?<=[0-9a-fA-F]{8})\d++)?")
_VOID = frozenset(["area", "base", "br", "col", "hr", "img", "input", "link", "meta", "wbr"])
_BREAKS_WORDS = frozenset(
    "address article aside blockquote body br button caption center dd div dl dt fieldset figure"  # noqa: SIM905
    " footer form h1 h2 h3 h4 h5 h6 header hr img input li main nav ol option p pre section select"
    " table tbody td textarea th thead tr ul".split()
)


@dataclass(frozen=True, slots=True)
class PlainPage:
    text: str
    attributes: str  # of all the tags, where the links are
    tags: set[str]
    hides_text: bool


def read_html(source: str) -> PlainPage:
    pieces = _TAG.split(_NOT_PROSE.sub("", source))
    texts, closings, attributes = pieces[0::4], pieces[1::4], pieces[3::4]
    names = " ".join(pieces[2::4]).lower().split(" ") if closings else []
    markup = " ".join(attributes).lower()
    may_hide = "hidden" in markup or (
        ("none" in markup or "opacity" in markup or "font-size" in markup) and _HIDES.search(markup)
    )
    hides_text = bool(may_hide) and _blank_hidden(texts, closings, names, attributes)
    visible = [""] * (2 * len(texts) - 1)
    visible[0::2] = texts
    visible[1::2] = [" " if name in _BREAKS_WORDS else "" for name in names]
    markup = _unescape(markup) if "&#" in markup else markup
    return PlainPage(_unescape("".join(visible)), markup, set(names), hides_text)


def _blank_hidden(
    texts: list[str], closings: list[str], names: list[str], attributes: list[str]
) -> bool:
    """Empty the texts within hidden elements; True if any had words. texts[i + 1] follows tag i."""
    stack: list[tuple[str, bool, bool]] = []  # name, and the state outside that element
    open_count: dict[str, int] = {}
    gone = tiny = found = False
    for index, name in enumerate(names):
        if closings[index]:
            while open_count.get(name):
                closed, gone, tiny = stack.pop()
                open_count[closed] -= 1
                if closed == name:
                    break
        elif name not in _VOID:
            stack.append((name, gone, tiny))
            open_count[name] = open_count.get(name, 0) + 1
            style = attributes[index].lower()
            ways = _HIDES.findall(style)
            # Layouts zero a cell's font and set it again inside; no child undoes the other ways.
            if "font-size" in style:
                tiny = any(way.startswith("font") for way in ways)
            gone = gone or any(not way.startswith("font") for way in ways)
            if "hidden" in style and _HIDDEN_ATTRIBUTE.search(_QUOTED.sub("", style)):
                gone = True
        if gone or tiny:
            found = found or bool(texts[index + 1].strip())
            texts[index + 1] = ""
            names[index] = "span" if gone else name  # what is not laid out breaks no word
    return found


def _unescape(text: str) -> str:
    if "&#" in text:  # html.unescape raises on a number of thousands of digits
        text = _ENTITY_TOO_LONG.sub(lambda entity: entity[1] + (entity[2] or "0"), text)
    return html.unescape(text.replace("&nbsp;", " "))  # the commonest by far
