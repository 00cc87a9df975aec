"""How an element's text looks, from its parent's look and its own style.

Where the look cannot be told, as over a picture, the text counts as seen.
"""

import functools
from dataclasses import dataclass

from bayesmilter.tokenizer.page.colours import (
    BLACK,
    TRANSPARENT,
    WHITE,
    Colour,
    colours_in,
    css_colour,
)
from bayesmilter.tokenizer.page.css import DEFAULT_FONT_SIZE, pixels
from bayesmilter.tokenizer.page.geometry import Place, place_of
from bayesmilter.tokenizer.page.style import (
    FONT_SIZE_NAMES,
    INHERITING,
    LONGEST_CACHED_CSS,
    Block,
    Style,
    cascaded,
)

_LEAST_FONT_SIZE = 4  # pixels
_LEAST_CONTRAST = 24  # of 255: #eee on white is below it, and #ddd above


@dataclass(frozen=True, slots=True, eq=False)  # compared by identity: make them with `_look`
class Look:
    """What an element passes on to those within it."""

    colour: Colour
    background: Colour | None  # None: a picture
    font_size: float
    opacity: float
    place: Place
    is_visible: bool  # CSS's `visibility`
    has_outline: bool  # a shadow, stroke or gradient, which shows text of any colour
    shows_text: bool
    shows_pictures: bool


@functools.lru_cache(maxsize=2048)
def _look(
    colour: Colour,
    background: Colour | None,
    font_size: float,
    opacity: float,
    place: Place,
    is_visible: bool,
    has_outline: bool,
) -> Look:
    contrast = 255 * colour.alpha if background is None else colour.contrast(background)
    is_legible = (255 if has_outline else contrast) * opacity >= _LEAST_CONTRAST
    is_in_sight = is_visible and place.is_in_sight
    shows_text = is_in_sight and is_legible and font_size >= _LEAST_FONT_SIZE
    shows_pictures = is_in_sight and 255 * opacity >= _LEAST_CONTRAST
    return Look(
        colour,
        background,
        font_size,
        opacity,
        place,
        is_visible,
        has_outline,
        shows_text,
        shows_pictures,
    )


BLANK_PAGE = _look(BLACK, WHITE, DEFAULT_FONT_SIZE, 1.0, Place(), True, False)
# Dark modes recolour a page each in their own way, so text of any colour may show.
DARK_PAGE = _look(BLACK, None, DEFAULT_FONT_SIZE, 1.0, Place(), True, False)


def styled(parent: Look, display: str, blocks: list[Block], variables: Style) -> tuple[Look, str]:
    """Returns an element's look and `display`. That argument is what its tag has by default."""
    if sum([block.length for block in blocks]) <= LONGEST_CACHED_CSS and not variables:
        return _cached_styled(parent, display, *blocks)
    return _styled(parent, display, cascaded(blocks, variables))


@functools.lru_cache(maxsize=4096)
def hides(block: Block) -> bool:
    """Says whether it would, if it alone styled a box on a blank page."""
    look, display = _styled(BLANK_PAGE, "block", cascaded([block], {}))
    return display == "none" or not look.shows_text


def afresh(look: Look, body: Look) -> Look:
    """That of a table in a page with no doctype, whose colour and font size are not inherited."""
    return _look(
        body.colour,
        look.background,
        DEFAULT_FONT_SIZE,
        look.opacity,
        look.place,
        look.is_visible,
        look.has_outline,
    )


@functools.lru_cache(maxsize=4096)  # templates, and mail programs' styles, recur
def _cached_styled(parent: Look, display: str, *blocks: Block) -> tuple[Look, str]:
    return _styled(parent, display, cascaded(blocks, {}))


def _styled(parent: Look, display: str, style: Style) -> tuple[Look, str]:
    declared = style.get("display", "revert")
    if not declared.startswith("revert"):
        display = "inline" if declared in INHERITING or declared == "initial" else declared
    return _look_of(parent, style, display), display


def _look_of(parent: Look, style: Style, display: str) -> Look:
    colour = _colour(style.get("color"), parent.colour, initial=BLACK)
    colour = _colour(style.get("-webkit-text-fill-color"), colour, initial=colour)
    background = _background(style, parent.background, colour)
    font_size = _font_size(style.get("font-size"), parent.font_size)
    opacity = parent.opacity
    if "opacity" in style and (own := pixels(style["opacity"], 0, whole=1)) is not None:
        opacity *= min(1, max(0, own))
    place = place_of(parent.place, style, display, font_size)
    visibility = style.get("visibility", "inherit")
    is_visible = (
        parent.is_visible if visibility in INHERITING else visibility in ("visible", "initial")
    )
    outline = style.get("text-shadow") or style.get("-webkit-text-stroke")
    has_outline = parent.has_outline if outline is None else _is_outline(outline, background)
    if style.get("background-clip") == "text" or style.get("-webkit-background-clip") == "text":
        background, has_outline = parent.background, True  # the background fills the letters
    return _look(colour, background, font_size, opacity, place, is_visible, has_outline)


def _colour(value: str | None, inherited: Colour, initial: Colour) -> Colour:
    if value is None or value in INHERITING or value == "currentcolor":
        return inherited
    return css_colour(value) or initial


def _background(style: Style, below: Colour | None, text: Colour) -> Colour | None:
    if "(" in (picture := style.get("background-image", "")):
        return _flat_gradient(picture)
    if "inset" in style.get("box-shadow", "") or "invert" in style.get("filter", ""):
        return None
    if style.get("position") in ("absolute", "fixed"):
        below = None  # it may lie over anything
    value = style.get("background-color")
    if value is None or value in INHERITING:
        return below
    own = text if value == "currentcolor" else css_colour(value) or TRANSPARENT
    return own if own.alpha == 1 else below and own.over(below)


def _flat_gradient(picture: str) -> Colour | None:
    """Returns its colour, if it is a gradient that has just one."""
    colours = colours_in(picture.partition("gradient(")[2])
    is_flat = all(x.alpha == 1 and x.contrast(colours[0]) < _LEAST_CONTRAST for x in colours)
    return colours[0] if colours and is_flat and "url(" not in picture else None


def _font_size(value: str | None, inherited: float) -> float:
    if value is None or value in INHERITING:
        return inherited
    size = pixels(FONT_SIZE_NAMES.get(value, value), inherited, whole=inherited)
    if size is None:
        return DEFAULT_FONT_SIZE  # a formula
    return min(size, 1000)


def _is_outline(value: str, background: Colour | None) -> bool:
    """It is no outline if it is itself of the background's colour."""
    if background is None:
        return value != "none"
    return any(colour.contrast(background) >= _LEAST_CONTRAST for colour in colours_in(value))
