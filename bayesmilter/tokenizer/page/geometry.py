"""Whether a box is clipped to nothing, shrunk to nothing or moved out of the window.

Nothing is laid out, so only what holds wherever the box lies is found.
"""

import re
from typing import NamedTuple

from bayesmilter.tokenizer.page.css import WINDOW_HEIGHT, WINDOW_WIDTH, pixels
from bayesmilter.tokenizer.page.style import GEOMETRY, Style, four_sides

# All in pixels.
_SLIVER = 3  # no text can be read in a box this low or narrow
_LEAST_SHIFT = 50  # smaller ones are layout, and are not added up
_FAR_BEFORE = -500  # left of or above its place
_FAR_RIGHT, _FAR_DOWN = 3 * WINDOW_WIDTH, 8000  # one could scroll there, but sees no reason to

_LEAST_SCALE = 0.2
_LEAST_OPACITY = 0.1
_FUNCTION = re.compile(r"(?<![\w-])([\w-]++)\(([^()]*+)\)")
_CLIPPING = ("hidden", "clip", "auto", "scroll")
_EDGE_ON = re.compile(r"rotate[xy]\(\s*+-?(?:90|270)deg")


class Place(NamedTuple):
    """Where a box is, compared with where it would have been. One within it may move back."""

    right: float = 0
    down: float = 0
    indent: float = 0  # of its text
    is_clipped: bool = False  # a box within it can escape by an absolute position
    is_gone: bool = False  # none within it can escape

    @property
    def is_in_sight(self) -> bool:
        if self.is_gone or self.is_clipped:
            return False
        return _FAR_BEFORE < self.right + self.indent < _FAR_RIGHT and (
            _FAR_BEFORE < self.down < _FAR_DOWN
        )


def place_of(parent: Place, style: Style, display: str, font_size: float) -> Place:
    box, position = _Box(style, font_size), style.get("position", "static")
    if GEOMETRY.isdisjoint(style) and max(map(abs, box.margin())) < _LEAST_SHIFT:
        return parent
    is_taken_out = position in ("absolute", "fixed")
    is_positioned = is_taken_out or position == "relative"
    # A run of text has no size of its own and takes no transform. A cell grows to fit its text.
    is_box = display != "inline" or is_taken_out or style.get("float", "none") != "none"
    has_margins = is_box and not display.startswith("table-")
    is_sliver = has_margins and display != "table" and box.is_clipped_by_size()
    is_gone = (
        parent.is_gone
        or box.is_faded_or_zoomed_out()
        or box.is_cut_away()
        or (is_taken_out and box.is_clipped_by_rectangle())
        or (is_box and box.is_collapsed())
        or (is_positioned and (is_sliver or (parent.is_clipped and not is_taken_out)))
    )
    shifts = [
        box.offset() if is_positioned else (0, 0),
        box.margin() if has_margins else (0, 0),
        *(box.translations() if is_box else ()),
    ]
    right, down = (0, 0) if position == "fixed" else (parent.right, parent.down)
    right += sum(shift for shift, _ in shifts if abs(shift) >= _LEAST_SHIFT)
    down += sum(shift for _, shift in shifts if abs(shift) >= _LEAST_SHIFT)
    indent = box.length("text-indent") if is_box else None
    return Place(
        right,
        down,
        parent.indent if indent is None else indent,
        is_clipped=is_sliver or (parent.is_clipped and not is_taken_out),
        is_gone=is_gone or (position == "fixed" and down >= WINDOW_HEIGHT),
    )


class _Box:
    def __init__(self, style: Style, font_size: float) -> None:
        self._style = style
        self._font_size = font_size

    def length(self, name: str, whole: float = WINDOW_WIDTH) -> float | None:
        value = self._style.get(name)
        return pixels(value, self._font_size, whole) if value else None

    def offset(self) -> tuple[float, float]:
        left, top = self.length("left"), self.length("top", WINDOW_HEIGHT)
        # Measured from the other side, a box may cross the whole window and still be in it.
        if left is None and abs(right := self.length("right") or 0) > WINDOW_WIDTH:
            left = -right
        if top is None and abs(bottom := self.length("bottom", WINDOW_HEIGHT) or 0) > _FAR_RIGHT:
            top = -bottom
        return left or 0, top or 0

    def margin(self) -> tuple[float, float]:
        left = (self.length("margin-left") or 0) + (self.length("padding-left") or 0)
        return left, (self.length("margin-top") or 0) + (self.length("padding-top") or 0)

    def translations(self) -> list[tuple[float, float]]:
        """A percentage is of the box's own size, so it is known only for whole widths."""
        found = []
        for name, arguments in self._transforms():
            if name.startswith("translate"):
                right = self._numbers(arguments, whole=WINDOW_WIDTH / 2)[:1] or [0]
                both = [*self._numbers(arguments, whole=0), 0, 0]
                found.append((0, both[0]) if name == "translatey" else (right[0], both[1]))
        return found

    def is_faded_or_zoomed_out(self) -> bool:
        opacity = self._numbers(self._functions("filter").get("opacity", ""), whole=1)
        zoom = self.length("zoom", whole=1) or 1  # zero means normal
        return (bool(opacity) and opacity[0] < _LEAST_OPACITY) or 0 < zoom < _LEAST_SCALE

    def is_cut_away(self) -> bool:
        for shape, arguments in self._functions("clip-path").items():
            numbers = self._numbers(arguments.partition("at")[0], whole=WINDOW_WIDTH)
            if shape == "inset" and numbers:
                top, right, bottom, left = four_sides(numbers)
                return max(top + bottom, left + right) >= WINDOW_WIDTH
            if shape in ("circle", "ellipse") and numbers:
                return min(numbers) <= _SLIVER
            if shape == "polygon" and numbers:
                return len(set(numbers[0::2])) == 1 or len(set(numbers[1::2])) <= 1
        return False

    def is_clipped_by_rectangle(self) -> bool:
        if len(edges := self._numbers(self._functions("clip").get("rect", ""))) != 4:
            return False
        top, right, bottom, left = edges
        return min(bottom - top, right - left) <= _SLIVER

    def is_collapsed(self) -> bool:
        for name, arguments in self._transforms():
            numbers = self._numbers(arguments, whole=1)
            if numbers and name.startswith("scale") and min(map(abs, numbers[:2])) < _LEAST_SCALE:
                return True
            if numbers and name == "matrix" and not any(numbers[:4]):
                return True
        is_edge_on = bool(_EDGE_ON.search(self._style.get("transform", "")))
        return is_edge_on or self._style.get("content-visibility") == "hidden"

    def is_clipped_by_size(self) -> bool:
        overflows = self._style.get("overflow-x"), self._style.get("overflow-y")
        if overflows[0] not in _CLIPPING and overflows[1] not in _CLIPPING:
            return False
        # A percentage of a height that was never set means nothing.
        heights = [x for x in ("height", "max-height") if not self._style.get(x, "").endswith("%")]
        if "height" not in self._style and self.length("line-height") == 0:
            heights.append("line-height")
        return self._is_sliver(heights, "min-height", "top", "bottom") or self._is_sliver(
            ["width", "max-width"], "min-width", "left", "right"
        )

    def _is_sliver(self, caps: list[str], least: str, *sides: str) -> bool:
        sizes = [size for name in caps if (size := self.length(name)) is not None and size >= 0]
        if not sizes:
            return False
        padding = sum(self.length(f"padding-{side}") or 0 for side in sides)
        return max(min(sizes), self.length(least) or 0) + padding <= _SLIVER

    def _transforms(self) -> list[tuple[str, str]]:
        own = [(name, self._style[name]) for name in ("scale", "translate") if name in self._style]
        return own + _FUNCTION.findall(self._style.get("transform", ""))

    def _functions(self, name: str) -> dict[str, str]:
        return dict(_FUNCTION.findall(self._style[name])) if name in self._style else {}

    def _numbers(self, arguments: str, whole: float = WINDOW_WIDTH) -> list[float]:
        found = (pixels(x, self._font_size, whole) for x in arguments.replace(",", " ").split())
        return [number for number in found if number is not None]
