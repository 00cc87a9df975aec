"""A message as its reader sees it, with what its source holds besides."""

from dataclasses import dataclass, field

from bayesmilter.config.limits import Limits
from bayesmilter.mail.encodings import decode_header
from bayesmilter.mail.excerpts import shares
from bayesmilter.mail.message import Message
from bayesmilter.mail.mime import Entity
from bayesmilter.mail.shown import Kind, shown_parts, text_of
from bayesmilter.tokenizer.invitations import invitation_text
from bayesmilter.tokenizer.page.budget import MOST_TAGS, Budget
from bayesmilter.tokenizer.redirects import targets_in

_SAMPLED_BYTES = 4096  # of an alternative that is not shown


@dataclass(slots=True)
class View:
    body: list[str] = field(default_factory=list)  # the text of each part
    attached: list[str] = field(default_factory=list)
    links: list[tuple[str, str]] = field(default_factory=list)  # the target, and the text shown
    addresses: list[str] = field(default_factory=list)  # of pictures, forms and scripts' targets
    parts: list[Entity] = field(default_factory=list)  # those shown, files among them
    tags: set[str] = field(default_factory=set)
    pictures: int = 0
    files: int = 0  # other than pictures
    hidden_text: str = ""
    passed_over_text: str = ""  # a sample of a plain alternative that is not shown
    is_too_complex: bool = False


def view_of(message: Message, limits: Limits) -> View:
    shown, view = (
        shown_parts(message.entities[0]),
        View(is_too_complex=message.entities[-1].is_cut_short),
    )
    texts = shown.body + shown.attached
    sizes = [0 if kind is Kind.MESSAGE else len(entity.body_view) for entity, kind in texts]
    sources = [
        decode_header(entity.field(b"subject"), message.charset)
        if kind is Kind.MESSAGE
        else text_of(entity, kind, most_bytes)
        for (entity, kind), most_bytes in zip(texts, shares(sizes, limits.scan_bytes), strict=True)
    ]
    tags = [x.count("<") * (kind is Kind.HTML) for x, (_, kind) in zip(sources, texts, strict=True)]
    work = Budget()
    for place, most_tags in enumerate(shares(tags, MOST_TAGS)):
        (entity, kind), text = texts[place], sources[place]
        is_attached = place >= len(shown.body)
        if kind is not Kind.MESSAGE:
            view.parts.append(entity)
        if kind is Kind.HTML:
            runs_scripts = is_attached or bool(entity.filename)
            text = _add_page(view, text, most_tags, work, runs_scripts)
        elif kind is Kind.CALENDAR:
            text = invitation_text(text)
        (view.attached if is_attached else view.body).append(text)
    view.parts += shown.files
    pictures = sum(entity.media_type.startswith("image/") for entity in shown.files)
    view.pictures += pictures
    view.files = len(shown.files) - pictures
    if shown.passed_over:
        largest = max(shown.passed_over, key=lambda entity: len(entity.body_view))
        sample = largest.content(most_base64_runs=_SAMPLED_BYTES)[:_SAMPLED_BYTES]
        view.passed_over_text = largest.decode(sample, largest.charset)
    return view


def _add_page(view: View, source: str, most_tags: int, work: Budget, runs_scripts: bool) -> str:
    from bayesmilter.tokenizer.page.render import render  # its parser is slow to import

    page = render(source, most_tags, work)
    view.links += page.links
    view.addresses += page.addresses
    if runs_scripts:
        view.addresses += targets_in(" ".join(page.scripts))
    view.tags |= page.tags
    view.pictures += page.pictures
    view.hidden_text += page.hidden_text
    view.is_too_complex |= page.is_too_complex
    return page.text
