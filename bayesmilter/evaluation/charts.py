"""The report's charts, as inline SVG. Colours come from the page's style sheet, by class."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from bayesmilter.bayes.verdict import log_odds_of
from bayesmilter.evaluation.figures import Rate, roc_curve
from bayesmilter.evaluation.markup import tag
from bayesmilter.evaluation.results import Result

_WIDTH, _HEIGHT = 480, 310
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 460, 10, 264
_BINS = 50
_COLOURS = 6


@dataclass(frozen=True, slots=True)
class _Axis:
    title: str
    ticks: Sequence[tuple[float, str]]  # the first and the last are its ends
    is_logarithmic: bool = False

    def share(self, value: float) -> float:
        low, high = self.ticks[0][0], self.ticks[-1][0]
        value = min(max(value, low), high)
        if self.is_logarithmic:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)


class _Chart:
    def __init__(self, name: str, across: _Axis, up: _Axis) -> None:
        self._across, self._up = across, up
        self.svg = tag("svg", viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=name)
        for value, text in across.ticks:
            self.rule(value, "grid")
            self._text(text, x=self._x(value), y=_BOTTOM + 17)
        for value, text in up.ticks:
            y = self._y(value)
            self.svg.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y, class_="grid"))
            self._text(text, x=_LEFT - 6, y=y + 4, class_="end")
        self._text(across.title, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 6)
        self._text(up.title, transform=f"translate(12 {(_TOP + _BOTTOM) / 2}) rotate(-90)")

    def rule(self, value: float, style: str) -> None:
        x = self._x(value)
        self.svg.append(tag("line", x1=x, x2=x, y1=_TOP, y2=_BOTTOM, class_=style))

    def line(self, points: Iterable[tuple[float, float]], style: str) -> None:
        places = dict.fromkeys(f"{self._x(x):.0f},{self._y(y):.0f}" for x, y in points)
        self.svg.append(tag("polyline", points=" ".join(places), class_=style))

    def dot(self, x: float, y: float, style: str) -> None:
        self.svg.append(tag("circle", cx=self._x(x), cy=self._y(y), r=3.5, class_=style))

    def bar(self, start: float, end: float, height: float, style: str) -> None:
        x, y = self._x(start), self._y(height)
        width = self._x(end) - x - 0.6
        self.svg.append(tag("rect", x=x, y=y, width=width, height=_BOTTOM - y, class_=style))

    def _text(self, text: str, **attributes: object) -> None:
        self.svg.append(tag("text", text, **attributes))

    def _x(self, value: float) -> float:
        return _LEFT + self._across.share(value) * (_RIGHT - _LEFT)

    def _y(self, value: float) -> float:
        return _BOTTOM - self._up.share(value) * (_BOTTOM - _TOP)


def style_of(number: int) -> str:
    """Returns the class that colours the method in this place."""
    return f"method{number % _COLOURS}"


def roc_chart(results: Sequence[Result]) -> Element:
    across = _rate_axis("Ham lost", len(results[0].ham))
    chart = _Chart("ROC curve", across, _rate_axis("Spam missed", len(results[0].spam)))
    for number, result in enumerate(results):
        chart.line(roc_curve(result.spam, result.ham), style_of(number))
        figures = result.figures
        chart.dot(figures.ham_lost.rate or 0, figures.spam_missed.rate or 0, style_of(number))
    return chart.svg


def learning_chart(results: Sequence[Result]) -> Element:
    curves = [[(n, y.spam_missed, y.ham_lost) for n, y in x.learning_curve] for x in results]
    return _error_chart("Learning curve", "Messages learned", curves)


def time_chart(results: Sequence[Result]) -> Element:
    curves = [[(y.last_day, y.spam_missed, y.ham_lost) for y in x.periods] for x in results]
    return _error_chart("Errors over time", "Day", curves)


def _error_chart(name: str, title: str, curves: list[list[tuple[int, Rate, Rate]]]) -> Element:
    """Returns a curve for each method, of points with the spam missed and the ham lost."""
    across = _Axis(title, _even_ticks(0, max(curves[0][-1][0], 6)))
    scored = max(rate.total for _, *rates in curves[0] for rate in rates)
    chart = _Chart(name, across, _rate_axis("Error rate", scored))
    for number, curve in enumerate(curves):
        missed = [(at, rate.rate) for at, rate, _ in curve]
        lost = [(at, rate.rate) for at, _, rate in curve]
        for rates, style in ((missed, style_of(number)), (lost, f"{style_of(number)} ham-lost")):
            points = [(at, rate) for at, rate in rates if rate is not None]
            chart.line(points, style)
            for point in points:
                chart.dot(*point, style)
    return chart.svg


def histogram(result: Result) -> Element:
    policy = result.method.settings.policy
    spam_from = result.fitted if policy.spam_threshold == "auto" else policy.spam_threshold
    thresholds = [log_odds_of(policy.ham_threshold), log_odds_of(spam_from)]
    # A few long messages would squeeze naive Bayes's other scores into one bar.
    low, high = np.percentile(np.concatenate((result.spam, result.ham)), (2, 98))
    ticks = _even_ticks(min(low, thresholds[0] - 1), max(high, thresholds[1] + 1))
    edges = np.linspace(ticks[0][0], ticks[-1][0], _BINS + 1)
    heights = {
        style: np.histogram(scores.clip(edges[0], edges[-1]), edges)[0]
        for style, scores in (("ham", result.ham), ("spam", result.spam))
    }
    digits = len(str(max(int(counts.max()) for counts in heights.values())))
    powers = [(10.0**power, f"{10**power:,}") for power in range(digits + 1)]
    up = _Axis("Messages", [(0.5, ""), *powers], is_logarithmic=True)
    chart = _Chart("Score histogram", _Axis("Log odds of spam", ticks), up)
    for style, counts in heights.items():
        for place in counts.nonzero()[0]:
            chart.bar(edges[place], edges[place + 1], counts[place], style)
    for threshold in thresholds:
        chart.rule(threshold, "threshold")
    return chart.svg


def _rate_axis(title: str, total: int) -> _Axis:
    """Logarithmic, down to below one message in `total`; that end stands for none."""
    digits = len(str(total))
    powers = [(10.0**-power, f"{100 * 10.0**-power:g}%") for power in range(digits - 1, -1, -1)]
    return _Axis(title, [(10.0**-digits, "0"), *powers], is_logarithmic=True)


def _even_ticks(low: float, high: float) -> list[tuple[float, str]]:
    unit = 10 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= (high - low) / 6)
    steps = range(math.floor(low / step), math.ceil(high / step) + 1)
    return [(at * step, f"{at * step:,g}") for at in steps]
