"""The report as one HTML file, which runs no script and loads nothing."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from bayesmilter import __version__
from bayesmilter.evaluation import charts
from bayesmilter.evaluation.markup import tag
from bayesmilter.evaluation.report import Chapter, Evaluation

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_TITLE = "bayesmilter evaluation"


def as_html(report: Evaluation) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", _TITLE),
        _verbatim("style", files("bayesmilter.evaluation").joinpath("page.css").read_text()),
    )
    body = tag(
        "body",
        tag("h1", _TITLE),
        tag(
            "section",
            tag("h2", "In short"),
            *(tag("p", x) for x in report.answer()),
            class_="answer",
        ),
        *(tag("p", line) for line in report.introduction()),
        *map(_section, report.summary()),
        tag("div", *_figures(report), class_="figures"),
        *map(_section, report.details()),
        tag("footer", f"bayesmilter {__version__}"),
    )
    page = tag("html", head, body, lang="en")
    return "<!doctype html>\n" + tostring(page, "unicode", "html")


def _section(section: Chapter) -> Element:
    element = tag("section", tag("h2", section.title), tag("p", section.note))
    if section.rows:
        heading = tag("tr", *(tag("th", name) for name in section.columns))
        rows = (tag("tr", *(tag("td", cell) for cell in row)) for row in section.rows)
        element.append(tag("table", heading, *rows))
    return element


def _figures(report: Evaluation) -> Iterator[Element]:
    results = report.results
    if not results[0].has_both_classes:
        yield tag("p", "Charts need both spam and ham with labels among the scored mail.")
        return
    methods = [(x.method.name, charts.style_of(number)) for number, x in enumerate(results)]
    note = "Every possible threshold; lower left is better. A dot marks the threshold in force."
    yield _figure("ROC curve", note, charts.roc_chart(results), methods)
    note = "Solid is spam missed, dashed is ham lost."
    if results[0].periods:
        yield _figure("Errors over time", note, charts.time_chart(results), methods)
    else:
        note += " While they still fall, more mail will help."
        yield _figure("Learning curve", note, charts.learning_chart(results), methods)
    for result in results:
        title = "Scores" + (f" of {result.method.name}" if len(results) > 1 else "")
        note = "Mail between the dashed thresholds is unsure. The end bars hold all beyond them."
        yield _figure(title, note, charts.histogram(result), [("ham", "ham"), ("spam", "spam")])


def _figure(title: str, note: str, svg: Element, legend: Iterable[tuple[str, str]]) -> Element:
    keys = tag("ul", *(tag("li", name, class_=style) for name, style in legend))
    return tag("section", tag("h2", title), tag("p", note), svg, keys)


def _verbatim(name: str, text: str) -> Element:
    """It is for several lines of our own."""
    element = Element(name)
    element.text = text
    return element
