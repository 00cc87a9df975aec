"""The declarations that bear on whether text is seen, checked and cascaded.

A browser ignores a declaration whose value it does not understand, so that an earlier one stands.
"""

import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from bayesmilter.tokenizer.page.colours import LONGEST_COLOUR, css_colour
from bayesmilter.tokenizer.page.css import DEFAULT_FONT_SIZE, Declaration, declarations, pixels

Style = dict[str, str]
_Side = TypeVar("_Side")

INHERITING = frozenset(("inherit", "unset", "revert", "revert-layer"))
FONT_SIZE_NAMES = {
    **{"xx-small": "9px", "x-small": "10px", "small": "13px", "medium": "16px", "large": "18px"},
    **{"x-large": "24px", "xx-large": "32px", "xxx-large": "48px", "initial": "16px"},
    **{"smaller": "83%", "larger": "120%"},
}
_DISPLAYS = frozenset(
    "none inline block inline-block flex inline-flex grid inline-grid table inline-table contents"  # noqa: SIM905
    " table-row table-cell table-row-group table-header-group table-footer-group table-caption"
    " table-column table-column-group list-item flow flow-root ruby -webkit-box"
    " -webkit-inline-box -webkit-flex".split()
)
_WORD = re.compile(r"(?:[^\s(/,]++|\([^()]*+\)?)++")  # of a value; a function is one word
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?:[^()]++|\([^()]*+\))*+))?\)")
_LONGEST_VALUE = 200
LONGEST_CACHED_CSS = 1000


@dataclass(frozen=True, slots=True, eq=False)  # compared by identity, which is quick
class Block:
    """The declarations of one rule or attribute."""

    declarations: tuple[Declaration, ...]
    length: int  # of its text


def block_of(css: str) -> Block:
    """Returns the valid declarations that matter here, with shorthands spelled out."""
    return _cached_block(css) if len(css) <= LONGEST_CACHED_CSS else _block(css)


def cascaded(blocks: Iterable[Block], variables: Style) -> Style:
    """Returns the winning value of each property. `blocks` go from the weakest to the strongest."""
    style: Style = {}
    important: Style = {}
    for block in blocks:
        for name, value, is_important in block.declarations:
            (important if is_important else style)[name] = value
    animation = style.get("animation", "").replace(",", " ").split() if variables else []
    if "forwards" in animation or "both" in animation:  # its last frame stays
        for frame in [variables[f"@{name}"] for name in animation[:8] if f"@{name}" in variables]:
            style.update(declaration[:2] for declaration in block_of(frame).declarations)
    style |= important
    for name, value in [item for item in style.items() if "var(" in item[1]]:
        del style[name]
        known = _VARIABLE.sub(lambda use: _value_of(use, style, variables), value).strip()
        style.update(_longhands(name, known[:_LONGEST_VALUE]) if "var(" not in known else ())
    return style


def four_sides(values: list[_Side]) -> list[_Side]:
    """Top, right, bottom and left, from one to four values. A missing side is like its opposite."""
    return [*values, values[1]] if len(values) == 3 else (values * 4)[:4]


def _value_of(use: re.Match[str], style: Style, variables: Style) -> str:
    return style.get(use[1]) or variables.get(use[1]) or use[2] or ""


def _block(css: str) -> Block:
    last: dict[tuple[str, bool], str] = {}  # so a block is small, however long its text
    for name, value, is_important in declarations(css):
        if name in _READ or (name.startswith("--") and len(last) < 100):
            value = value if len(value) <= _LONGEST_VALUE else _shortened(value)
            for longhand, text in [(name, value)] if "var(" in value else _longhands(name, value):
                last[longhand, is_important] = text
    found = [Declaration(name, value, mark) for (name, mark), value in last.items()]
    return Block(tuple(found), len(css))


_cached_block = functools.lru_cache(maxsize=4096)(_block)


def _shortened(value: str) -> str:
    return " ".join(value.split())[:_LONGEST_VALUE]


def _longhands(name: str, value: str) -> list[tuple[str, str]]:
    if name in _SHORTHANDS:
        return _SHORTHANDS[name](value)
    is_valid = _CHECKS.get(name)
    if is_valid is None or is_valid(value) or value in INHERITING or value == "initial":
        return [(name, value)]
    return []


def _is_colour(value: str) -> bool:
    return value == "currentcolor" or (len(value) <= LONGEST_COLOUR and bool(css_colour(value)))


def _is_length(value: str) -> bool:
    return pixels(value, DEFAULT_FONT_SIZE) is not None


def _is_font_size(value: str) -> bool:
    if value.startswith(("calc(", "max(", "min(", "clamp(")):
        return True
    return value in FONT_SIZE_NAMES or (_is_length(value) and not value.startswith("-"))


def _background(value: str) -> list[tuple[str, str]]:
    colour = next(filter(_is_colour, reversed(_WORD.findall(value))), "transparent")
    has_picture = "url(" in value or "gradient(" in value
    return [("background-color", colour), ("background-image", value if has_picture else "none")]


def _font(value: str) -> list[tuple[str, str]]:
    """The size comes after the weight and before the family, without which nothing is set."""
    for word in _WORD.findall(value)[:-1]:
        if _is_font_size(word) and not (word.isdigit() and word.strip("0")):
            return [("font-size", word)]
    return [("font-size", value)] if value in INHERITING else []


def _sides(prefix: str, value: str) -> list[tuple[str, str]]:
    values = value.split()[:4] or ["0"]
    top, right, bottom, left = four_sides(values)
    sides = {"top": top, "right": right, "bottom": bottom, "left": left}
    return [(prefix + side, length) for side, length in sides.items()]


def _overflow(value: str) -> list[tuple[str, str]]:
    values = value.split() or [""]
    return [("overflow-x", values[0]), ("overflow-y", values[-1])]


_SHORTHANDS: dict[str, Callable[[str], list[tuple[str, str]]]] = {
    "background": _background,
    "font": _font,
    "margin": functools.partial(_sides, "margin-"),
    "padding": functools.partial(_sides, "padding-"),
    "inset": functools.partial(_sides, ""),
    "overflow": _overflow,
    "all": lambda value: [(name, value) for name in _CHECKS if value in {*INHERITING, "initial"}],
}
_CHECKS: dict[str, Callable[[str], bool]] = {
    "display": lambda value: bool(value) and _DISPLAYS.issuperset(value.split(" ")),
    "visibility": lambda value: value in ("visible", "hidden", "collapse"),
    "color": _is_colour,
    "-webkit-text-fill-color": _is_colour,
    "background-color": _is_colour,
    "font-size": _is_font_size,
    "opacity": _is_length,
}
# Properties that can move, shrink or clip a whole box, besides its margins.
GEOMETRY = frozenset(
    "position overflow-x overflow-y text-indent transform scale translate"  # noqa: SIM905
    " zoom clip-path filter content-visibility".split()
)
_READ = frozenset(
    "background-image text-shadow -webkit-text-stroke float top right bottom left clip width"  # noqa: SIM905
    " height max-width max-height min-width min-height line-height padding-top padding-left"
    " padding-right padding-bottom margin-top margin-left box-shadow animation"
    " background-clip -webkit-background-clip mso-hide".split()
).union(_SHORTHANDS, _CHECKS, GEOMETRY)
