"""Which declarations apply to each element: from its attributes, the style sheets and `style`."""

import functools
from collections import defaultdict
from collections.abc import Iterator

from turbohtml import Document, Element, SelectorSyntaxError, Text

from bayesmilter.tokenizer.page import budget, css, selectors
from bayesmilter.tokenizer.page.colours import LONGEST_COLOUR, attribute_colour
from bayesmilter.tokenizer.page.style import Block, Style, block_of

_WITH_BACKGROUND = ":is(body,table,thead,tbody,tfoot,tr,td,th,marquee)"
_LINK_COLOUR = "#0000ee"
# What a browser's own style sheet says, where it matters here.
_DEFAULTS = {
    "[hidden],[popover],dialog:not([open])": block_of("display:none"),
    "button,select,textarea,mark": block_of("color:#000;background:#eee;font-size:13px"),
    "font[size]": block_of("font-size:16px"),  # even size 1 can be read
}
# Within SVG only these elements draw their text.
_SVG_DEFAULTS = {"svg": block_of("font-size:0"), "text,foreignObject": block_of("font-size:16px")}
_SVG_STYLE_ATTRIBUTES = ("display", "visibility", "opacity", "font-size")
_COLOUR_ATTRIBUTES = (
    ("font[color]", "color", "color"),
    ("body[text]", "text", "color"),
    (f"[bgcolor]{_WITH_BACKGROUND}", "bgcolor", "background-color"),
)
_PICTURE_BEHIND = block_of("background-image:url()")
_USUAL_DEPTH, _MOST_DEPTH = 40, 512  # the parser nests no deeper, like Chromium
_DEEPER_THAN_USUAL = ">".join("*" * _USUAL_DEPTH)


class Sheets:
    """Raises TooComplex. Text that a rule generates is put into the document."""

    def __init__(self, document: Document, elements: int, work: budget.Budget) -> None:
        self.blocks: dict[Element, list[Block]] = defaultdict(list)  # the weakest first
        self.variables: Style = {}  # of the whole page, with each animation's last frame as @name
        self._document = document
        self._elements = elements
        self._spend = work.spend
        self._parsed: dict[str, Block] = {}
        self._attribute_lengths: dict[str, int] = {}  # by name, in the whole page
        self._apply_defaults()
        self._apply_attributes()
        self._apply_sheets()
        for element in document.select("bdo[dir=rtl i]"):  # as the characters that do the same
            element.insert(0, Text("\u202e"))
            element.append(Text("\u202c"))
        for element, style in self._values("[style]", "style"):
            if (block := self._block(style)).declarations:
                self.blocks[element].append(block)

    def _apply_defaults(self) -> None:
        link_colour = next(self._values("body[link]", "link"), (None, _LINK_COLOUR))[1]
        defaults = {"a[href]": _colour_block("color", link_colour[:LONGEST_COLOUR]), **_DEFAULTS}
        if self._document.select_one("svg"):
            defaults |= _SVG_DEFAULTS
        for selector, block in defaults.items():
            for element in self._document.select(selector):
                self.blocks[element].append(block)
        for name in _SVG_STYLE_ATTRIBUTES if "svg" in defaults else ():
            for element, value in self._values(f":is(svg,g,text,tspan)[{name}]", name):
                self.blocks[element].append(self._block(f"{name}:{value}"))

    def _apply_attributes(self) -> None:
        for selector, name, declared in _COLOUR_ATTRIBUTES:
            for element, value in self._values(selector, name):
                self.blocks[element].append(_colour_block(declared, value[:LONGEST_COLOUR]))
        for element, _ in self._values(f"[background]{_WITH_BACKGROUND}", "background"):
            self.blocks[element].append(_PICTURE_BEHIND)

    def _apply_sheets(self) -> None:
        generated: dict[tuple[Element, str], list[tuple[Block, str]]] = defaultdict(list)
        for selector, declarations in self._rules_weakest_first():
            selector, side = selectors.generated_side(selector)
            block = self._block(declarations)
            text = css.generated_text(declarations) if side else ""
            matches = self._matches(selector) if block.declarations or text else []
            work = budget.WORK_OF_A_DECLARATION * (len(block.declarations) + len(text))
            self._spend(budget.WORK_OF_A_CHARACTER_READ * len(declarations))
            self._spend(len(matches) * (budget.WORK_OF_A_MATCH + work))
            for element in matches:
                if side:
                    generated[element, side].append((block, text))
                else:
                    self.blocks[element].append(block)
            if matches:
                self.variables.update(x[:2] for x in block.declarations if x.name[:2] == "--")
        for (element, side), rules in generated.items():
            if text := next((text for _, text in reversed(rules) if text), ""):
                span = Element("span", children=[Text(text)])
                element.insert(0 if side == "before" else len(element), span)
                self.blocks[span] = [block for block, _ in rules]

    def _rules_weakest_first(self) -> list[tuple[str, str]]:
        """Each selector that may match, with its declarations."""
        sheets = self._sheets()
        marks = sum(sheet.count(mark) for sheet in sheets for mark in "{},(")
        self._spend(budget.WORK_OF_A_RULE // 2 * marks)
        rules = [rule for sheet in sheets for rule in css.rules(sheet)]
        names = self._names() if rules else set()
        found = []
        for rule in rules:
            if rule.selectors.startswith("@"):
                self.variables[rule.selectors] = rule.declarations[:1000]
                continue
            # Most of a newsletter's rules name a class that this issue of it does not use.
            listed = selectors.selectors_in(rule.selectors)
            possible = [selector for selector in listed if selectors.may_match(selector, names)]
            if possible and (len(listed) == 1 or selectors.is_valid(rule.selectors)):
                self._spend(budget.WORK_OF_A_RULE * len(possible))
                for selector in possible:
                    strength = not rule.is_in_layer, selectors.specificity(selector)
                    found.append((strength, selector, rule.declarations))
        found.sort(key=lambda rule: rule[0])
        return [(selector, declarations) for _, selector, declarations in found]

    def _sheets(self) -> list[str]:
        sheets = self._document.select("style")
        if sheets and self._document.select_one("template"):  # those within one do not apply
            sheets = self._document.remove("template").select("style")
        return [
            "".join([child.data for child in sheet if isinstance(child, Text)])
            for sheet in sheets
            if (sheet.attr("type") or "text/css").lower() == "text/css"
            and css.media_matches(sheet.attr("media") or "")
        ]

    def _names(self) -> set[str]:
        classes = " ".join(value for _, value in self._values("[class]", "class")).lower().split()
        ids = {f"#{value.lower()}" for _, value in self._values("[id]", "id")}
        return ids.union(f".{name}" for name in set(classes))

    def _matches(self, selector: str) -> list[Element]:
        if len(selector) > selectors.LONGEST_SELECTOR:
            raise budget.TooComplex
        for name in selectors.searched_attributes(selector):
            if name not in self._attribute_lengths:
                lengths = (len(value) for _, value in self._values(f"[{name}]", name))
                self._attribute_lengths[name] = sum(lengths)
            self._spend(self._attribute_lengths[name])
        steps = selectors.steps_for_each_element(selector, self._elements, self._depth)
        self._spend(self._elements * steps)
        try:
            return self._document.select(selector.replace(":link", "[href]"))
        except SelectorSyntaxError:  # a pseudo-element, or no selector at all
            return []

    @functools.cached_property
    def _depth(self) -> int:
        return _MOST_DEPTH if self._document.select_one(_DEEPER_THAN_USUAL) else _USUAL_DEPTH

    def _values(self, selector: str, name: str) -> Iterator[tuple[Element, str]]:
        """Misnested tags are repeated with their attributes, so reading those is work too."""
        for element in self._document.select(selector):
            if value := element.attr(name):
                self._spend(budget.WORK_OF_A_CHARACTER_READ * len(value))
                yield element, value

    def _block(self, declarations: str) -> Block:
        if declarations not in self._parsed:
            self._spend(budget.WORK_OF_A_CHARACTER_PARSED * len(declarations))
            self._spend(budget.WORK_OF_A_FUNCTION * declarations.count("("))
            self._parsed[declarations] = block_of(declarations)
        return self._parsed[declarations]


@functools.lru_cache(maxsize=1024)
def _colour_block(name: str, attribute: str) -> Block:
    return block_of(f"{name}:{attribute_colour(attribute)}")
