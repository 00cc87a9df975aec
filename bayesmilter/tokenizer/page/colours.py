"""Colours as CSS and HTML's old attributes write them, and how far apart two of them look."""

import functools
import math
import re
from typing import Any, NamedTuple


class Colour(NamedTuple):
    red: float  # 0 to 255
    green: float
    blue: float
    alpha: float = 1.0

    def over(self, below: "Colour") -> "Colour":
        """Returns what shows where this is painted on an opaque colour."""
        mixed = (
            self.alpha * a + (1 - self.alpha) * b for a, b in zip(self[:3], below, strict=False)
        )
        return Colour(*mixed)

    def contrast(self, below: "Colour") -> float:
        """Returns the most by which painting this changes a channel of `below`."""
        red, green, blue = self.red - below.red, self.green - below.green, self.blue - below.blue
        return self.alpha * max(abs(red), abs(green), abs(blue))


BLACK, WHITE, TRANSPARENT = Colour(0, 0, 0), Colour(255, 255, 255), Colour(0, 0, 0, 0)
LONGEST_COLOUR = 64  # characters

_RGB_SPACES = ("srgb", "srgb-linear", "display-p3", "a98-rgb", "prophoto-rgb", "rec2020")
_HEX = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
_COLOUR_LIKE = re.compile(r"(?<![\w#])#?[a-z\d]++(?:\([^()]*+\))?")
_MOST_COLOURS = 12
_NOT_HEX_DIGIT = re.compile(r"[^0-9a-f]")


@functools.lru_cache(maxsize=1024)
def css_colour(text: str) -> Colour | None:
    """Returns None if `text`, in lower case and at most LONGEST_COLOUR long, is no colour."""
    if _HEX.fullmatch(text):
        digits = text[1:] if len(text) > 5 else "".join(2 * digit for digit in text[1:])
        red, green, blue, alpha = bytes.fromhex(digits.ljust(8, "f"))
        return Colour(red, green, blue, alpha / 255)
    from tinycss2.color4 import parse_color  # most colours are hexadecimal

    try:
        parsed = parse_color(text)
        if parsed is None or isinstance(parsed, str):
            return None
        channels = parsed.coordinates if parsed.space in _RGB_SPACES else _in_srgb(parsed)
    except (NotImplementedError, ArithmeticError, ValueError):  # other colour spaces, huge numbers
        return None
    red, green, blue = (round(255 * min(1, max(0, channel or 0))) for channel in channels)
    return Colour(red, green, blue, parsed.alpha)


def colours_in(value: str) -> list[Colour]:
    words = _COLOUR_LIKE.findall(value)[:_MOST_COLOURS]
    return [colour for word in words if (colour := css_colour(word[:LONGEST_COLOUR]))]


def _in_srgb(parsed: Any) -> tuple[float | None, ...]:
    if parsed.space in ("hsl", "hwb"):
        return tuple(parsed.to("srgb").coordinates)
    # tinycss2 cannot convert these. Roughly will do: only whether two colours are alike matters.
    lightness, redness, yellowness = (value or 0 for value in parsed.coordinates)
    if parsed.space.endswith("lch"):
        chroma, hue = redness, math.radians(yellowness)
        redness, yellowness = chroma * math.cos(hue), chroma * math.sin(hue)
    if not parsed.space.startswith("ok"):
        lightness, redness, yellowness = lightness / 100, redness / 100, yellowness / 100
    return lightness + redness, lightness - redness, lightness - yellowness


def attribute_colour(text: str) -> str:
    """That of `color` or `bgcolor`, for CSS. Any text is one: HTML's "legacy colour value"."""
    text = text.strip().lower()[:LONGEST_COLOUR]
    if (len(text) in (4, 7) and _HEX.fullmatch(text)) or (text.isalpha() and css_colour(text)):
        return text
    digits = _NOT_HEX_DIGIT.sub("0", text.removeprefix("#"))
    width = max(1, -(-len(digits) // 3))
    digits = digits.ljust(3 * width, "0")
    channels = [digits[at : at + width][-8:] for at in (0, width, 2 * width)]
    while len(channels[0]) > 2 and all(channel[0] == "0" for channel in channels):
        channels = [channel[1:] for channel in channels]
    return "#" + "".join(channel[:2].zfill(2) for channel in channels)
