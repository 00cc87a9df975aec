"""What we take to be seen, against what Chromium shows. It runs no script and fetches nothing."""

import random
import re

import pytest

from bayesmilter.config.limits import Limits
from bayesmilter.mail.message import parse
from bayesmilter.tokenizer.page.css import WINDOW_HEIGHT, WINDOW_WIDTH
from bayesmilter.tokenizer.page.render import render
from tests.support import corpora
from tests.support.browser import chromium
from tests.tokenizer.pages import SEEN, UNSEEN

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        window = {"width": WINDOW_WIDTH, "height": WINDOW_HEIGHT}
        context = browser.new_context(java_script_enabled=False, offline=True, viewport=window)
        context.route("**/*", lambda route: route.abort())
        yield context.new_page()


def laid_out_text(tab, source):
    """Without what has no box or is invisible, but with text of any colour and size."""
    tab.set_content(source, wait_until="domcontentloaded")
    return tab.evaluate("document.documentElement.innerText")


def words(text):
    return re.findall(r"\w+", text.lower())


def test_the_word_changes_pixels_on_just_those_pages_where_we_read_it(tab):
    def picture(page, word):
        tab.set_content(page.replace("WORD", word), wait_until="domcontentloaded")
        return tab.screenshot()

    # Digits are all of one width, so the layout stays as it is.
    seen = [page for page in SEEN + UNSEEN if picture(page, "2020") != picture(page, "8888")]
    assert not set(seen) ^ set(SEEN), "\n".join(set(seen) ^ set(SEEN))


_TAGS = "a b div span p li ul table tr td h1 font button title-x center pre form nobr".split()  # noqa: SIM905
_ATTRIBUTES = [
    *[""] * 12,
    *("hidden", "class=a", "class='b c'", "id=d", "title='<!--'", 'title="display:none>"'),
    *("style=display:none", "style=display:inline", "style='display:none;display:block'"),
    *("style=visibility:hidden", "style=visibility:visible"),
]
_ODDITIES = ["<!--", "-->", "<br>", "<hr>", "<title>", "</title>", "<", "&amp", "<?", ">", "</"]
_SELECTORS = [".a", ".b", "#d", "p", "div .a", "b>*", ".a+p", "span.c", "li:first-child", "td"]
_DECLARATIONS = ["display:none", "display:block", "display:none!important", "visibility:hidden"]


def tag_soup(chance):
    pick = chance.choice
    rules = "".join(f"{pick(_SELECTORS)}{{{pick(_DECLARATIONS)}}}" for _ in range(3))
    pieces = [pick(["", "<!doctype html>"]), f"<style>{rules}</style>"]
    for number in range(40):
        opening, closing = f"<{pick(_TAGS)} {pick(_ATTRIBUTES)}>", f"</{pick(_TAGS)}>"
        pieces.append(chance.choices([opening, closing, pick(_ODDITIES)], [10, 10, 1])[0])
        pieces.append(f" w{number} ")
    return "".join(pieces)


def test_misnested_and_styled_tags_show_the_same_words(tab):
    chance = random.Random(1)
    for source in (tag_soup(chance) for _ in range(200)):
        ours, theirs = render(source).text, laid_out_text(tab, source)
        assert re.findall(r"w\d+", ours) == re.findall(r"w\d+", theirs), source


@pytest.mark.parametrize("corpus", ["spamassassin", "today"])
def test_real_mail_shows_nearly_the_same_words(tab, corpus):
    sources = [
        part.text()
        for _, path in corpora.labelled(corpus)
        for part in parse(path.read_bytes(), Limits()).entities
        if part.media_type == "text/html"
    ]
    # These lead elsewhere, or have text that Chromium gives out but does not show.
    sources = [x for x in sources if not re.search(r"(?i)refresh|<frameset|<select", x)][::8]
    laid_out = lost = added = 0
    for source in sources:
        theirs, ours = set(words(laid_out_text(tab, source))), render(source)
        read = set(words(ours.text))
        laid_out += len(theirs)
        # Chromium's text includes what is too small, too faint or clipped.
        lost += len(theirs - read - set(words(ours.hidden_text)))
        added += len(read - theirs)
    print(f"{len(sources)} pages, {laid_out} words: {lost} lost, {added} added")
    assert len(sources) > 100
    assert lost <= 0.001 * laid_out
    assert added <= 0.005 * laid_out
