"""Looks for mail that is costly to read: python -m tests.robustness.cost SECONDS [SEED]

Coverage does not lead to such mail, which is a few pieces repeated many times. So this breeds
recipes of pieces and counts, and keeps those that took the most time and the most memory.
"""

import multiprocessing
import random
import re
import sys
import time
from pathlib import Path

from bayesmilter.config.settings import Settings
from bayesmilter.tokenizer.tokenize import read_message
from tests.support.awkward import HTML

MOST_SECONDS, MOST_MEGABYTES = 1, 100
_SETTINGS = Settings()
_TAGS = """
    a b nobr font p div li dd table tr td caption col select option button form object template
    svg math text details summary frameset body html h1 ruby rt bdo img br style xml
""".split()  # noqa: SIM905
# In each piece, # stands for a number that differs at each repetition.
_PIECES = [
    *(form % tag for tag in _TAGS for form in ("<%s>", "</%s>", "<%s class=a a#=1>")),
    *("x", "w# ", "&amp", "\0", "\u0430a ", "<!---->", "<!--[if mso]>", "<![endif]-->", "<", '"'),
    *("<b hidden>", "<a href=//a#.b/?u=//c.d>", " www.\xfc#.example ", "<bdo dir=rtl>", "<x#>"),
    *("<p style=color:#000#>", "<p style='color:lab(# 1 2)'>", "<i style=font-size:#%>"),
    *("<b style=position:absolute;left:#px>", "<font color=a#>", "<img alt='a b c#'>", "<p id=a#>"),
    *("<style>p{color:#fff}</style>", "<style>.a *{margin:#px}</style>", "p,", "{", "}", "a:b;"),
    *("<style>@media(max-width:#px){.a{display:none}}</style>", "p:has(~a){top:#}", "(", "/*"),
    *("<style>*{--a#:red;color:var(--a#)}</style>", "<style>*:after{content:'a#'}</style>"),
    "<style>@media(prefers-color-scheme:dark){*{opacity:.#}}</style>",
]
_COUNTS = (1, 1, 3, 16, 100, 500, 600, 2000, 3500, 7000, 30_000, 100_000)


def cost_of(raw):
    """The CPU seconds and megabytes that reading takes, in a process of its own."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(_measure, [raw]).get(timeout=120)


def _measure(raw):
    read_message(HTML + "<p style=color:red>a\u0430".encode(), _SETTINGS)  # for the imports
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before, started = _peak_megabytes(), time.process_time()
    message, tokens = read_message(raw, _SETTINGS)
    assert message.identity() and tokens.passages is not None
    return time.process_time() - started, _peak_megabytes() - before


def _peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10


def _mail(recipe):
    runs = (
        "".join(re.sub(r"#(?!\w)|#(?=px)", str(n), piece) for n in range(min(count, 20_000)))
        if "#" in piece
        else piece * count
        for piece, count in recipe
    )
    return HTML + "".join(run[:500_000] for run in runs).encode()


def _changed(recipe, chance):
    piece = "".join(chance.choices(_PIECES, k=chance.randint(1, 3)))
    at = chance.randint(0, len(recipe))
    if at < len(recipe) and chance.random() < 0.3:
        return [*recipe[:at], (recipe[at][0], chance.choice(_COUNTS)), *recipe[at + 1 :]]
    return [*recipe[:at], (piece, chance.choice(_COUNTS)), *recipe[at + chance.randint(0, 1) :]][:6]


def main(seconds, seed="0"):
    chance, tried = random.Random(seed), [((0, 0), [])]
    end = time.monotonic() + float(seconds)
    cost_of(b"")
    while time.monotonic() < end:
        measure = chance.randint(0, 1)
        costliest = sorted(tried, key=lambda each: -each[0][measure])[:8]
        recipe = _changed(chance.choice(costliest)[1], chance)
        tried.append((cost_of(_mail(recipe)), recipe))
    slowest, largest = (max(tried, key=lambda each: each[0][measure]) for measure in (0, 1))
    print(f"{len(tried)} recipes\n{slowest[0][0]:.2f} s: {slowest[1]}")
    print(f"{largest[0][1]} MB: {largest[1]}")
    return slowest[0][0] > MOST_SECONDS or largest[0][1] > MOST_MEGABYTES


if __name__ == "__main__":
    _measure(b"")
    sys.exit(main(*sys.argv[1:]))
