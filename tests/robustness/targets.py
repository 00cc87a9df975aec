"""Each of our parsers as a function of any bytes, which asserts what must always hold.

Hypothesis drives these in the tests, and `python -m tests.robustness.fuzz` with atheris.
"""

import asyncio
import atexit
import bz2
import functools
import gzip
import lzma
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import lz4.frame
from compressed_rtf import compress

from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError, InputError, ProtocolError
from bayesmilter.feedback.report import Report, Unusable
from bayesmilter.feedback.unwrap import unwrap
from bayesmilter.judging.reading import Reading
from bayesmilter.learning import integrity
from bayesmilter.learning.integrity import import_lines
from bayesmilter.listeners import milter_wire, smtp_wire, spamd_wire
from bayesmilter.listeners.milter import MilterSession
from bayesmilter.mail.envelope import Envelope
from bayesmilter.mail.folder_names import Role, role_of
from bayesmilter.mail.mailboxes import Mail, read_file
from bayesmilter.mail.received import Hop
from bayesmilter.mail.report_safe import without_wrapper
from bayesmilter.mail.splice import HeaderEdits, splice
from bayesmilter.people.alias_table import read_table
from bayesmilter.people.directory import Directory
from bayesmilter.records.lessons import Route
from bayesmilter.store.db.database import Database
from bayesmilter.store.db.schema import metadata
from tests.support import formats, milter_client
from tests.support.mail import forward, message
from tests.support.mailboxes import emlx, mbox, report_safe
from tests.support.model import trained_pipeline
from tests.support.smtp_client import stuffed
from tests.tokenizer.pages import SEEN, UNSEEN

SETTINGS, PIPELINE = Settings(), trained_pipeline(policy={"subject_tag": "[SPAM]"})
_TRUSTING = Settings(tokenizer={"authserv_ids": ["mx.example.org"]})
_DESK = SimpleNamespace(is_feedback_address=lambda to: "spam" in to, receive=lambda *report: None)
_EXPORT = (
    b'{"format":"bayesmilter","version":1,"export":"00","state":'
    b'{"last_lesson":99,"features":"full","tokenizer_version":1}}\n'
    b'["lessons",{"id":1,"identity":"a","label":"spam","weight":1,"is_current":true,'
    b'"is_correction":false,"verdict":"","reporter":"r","route":"train","time":1.5,"subject":"s",'
    b'"token_keys":"AQAAAAAAAAA="}]\n["tallies",{"hour":1,"kind":"k","name":"n","amount":1}]\n'
    b'{"rows":2}\n'
)
_MIME = (
    b"Subject: =?utf-8?b?w6k=?= =?gbk?q?=B7=A2?=\nFrom: a@example.net\nMessage-ID: <1@b>\n"
    b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html; charset=big5\n"
    b"Content-Transfer-Encoding: quoted-printable\n\n<p hidden><a href=3D'http://a.b:1/c'>&#x41;\n"
    b"--b\nContent-Disposition: attachment; filename*0*=utf-8''a; filename*1=.eml\n"
    b"Content-Transfer-Encoding: base64\n\nU3ViamVjdDogYQoKYg\n--b--\n"
)
_PAGE = (
    "<meta charset=utf-7><body link=red><a href='//a.b/?u=https%3A%2F%2Fc.d/aHR0cDovL2UuZg'>g.com"
    "</a><svg><text opacity=0>a</svg><table bgcolor=fff><td>p\u0430y \u202eab<script>'http://a'"
).encode()
_STYLE = (
    b"@media (min-width:1em){.a>p,#b:before{content:'a';--c:hsl(0 0% 9%);color:var(--c);p{top:0}}}"
    b"@keyframes k{to{opacity:0}}p{animation:k both;position:fixed;inset:1e3px;color:lch(9 1 2);"
    b"clip-path:inset(50%);transform:translate(1px,2%) scale(2);"
    b"background:linear-gradient(red,#f00)}"
)


def _in_pieces(data):
    step = 1 + len(data) % 7
    return [data[at : at + step] for at in range(0, len(data), step)]


def smtp_data(data):
    reader = smtp_wire.DataReader()
    assert b"".join(map(reader.feed, _in_pieces(stuffed(data + b"\r\n")))) == data + b"\r\n"
    assert reader.rest == b""
    wire = b"".join(smtp_wire.as_data(_in_pieces(data)))
    assert wire == b"".join(smtp_wire.as_data([data]))
    lone_dots = [x.end() for x in re.finditer(rb"(?<=[\r\n])\.(?=[\r\n])", b"\n" + wire)]
    assert lone_dots == [len(wire) - 1]  # only the last, however lenient the next hop


def smtp_commands(data):
    lines = []
    with suppress(ProtocolError):
        lines.append(smtp_wire.PathCommand.parse(b"MAIL", data).line({"SIZE"}))
    with suppress(ProtocolError):
        attributes = smtp_wire.parse_xforward(data)
        lines += smtp_wire.xforward_lines(attributes, "NAME ADDR")
        smtp_wire.xforward_value(attributes, "NAME")
    with suppress(ProtocolError):
        lines.append(smtp_wire.reply_line(data)[0])
    assert not re.search(rb"[\r\n\0]", b"".join(lines))


def splicing(data):
    edited = splice(data, HeaderEdits((("X-Ours", "1"),), ("X-Ours",)))
    assert re.match(rb"X-Ours: 1\r?\n(?![ \t])", edited)
    assert len(re.findall(rb"(?im)^x-ours[ \t]*:", re.split(rb"\n\r?\n", edited)[0])) == 1
    assert b"x-ours" in data.lower() or edited.endswith(data)


def tokenizer(data):
    reading = Reading(data, SETTINGS)
    assert len(reading.tokens.spell(reading.tokens.keys)) == len(reading.tokens.keys)
    decision = PIPELINE.check(Envelope("smtp"), data)
    assert decision.verdict.reason != "error"
    assert all(value.isascii() and value.isprintable() for _, value in decision.edits.add)


def first_tokenizer(data):
    assert (
        Reading(data, SETTINGS, 1).message.identity() == Reading(data, SETTINGS).message.identity()
    )


def page(data):
    tokenizer(b"Content-Type: text/html; name=a.html\n\n" + data)


def style(data):
    """Put where it is read as CSS, so that no effort goes into finding the way there."""
    page(b"<style>%b</style><div class=a style='%b'><p id=b>text" % (data, data))


def file(data):
    for name in (b"a.pdf", b"a.p7m", b"a.msg"):
        tokenizer(formats.file_part(b"application/octet-stream", name, data))


def milter(data):
    async def converse():
        session, buffer = MilterSession(PIPELINE, _DESK), bytearray(data)
        with suppress(ProtocolError):
            while taken := milter_wire.take_frame(buffer, 1 << 16):
                assert b"451 4.3.0" not in await session.handle(*taken)
        session.reset()

    asyncio.run(converse())


def spamd(data):
    buffer = bytearray(data)
    with suppress(spamd_wire.SpamdError):
        if request := spamd_wire.take_request(buffer):
            assert request.user.isprintable()
            request.lesson()
            body = spamd_wire.BodyReader(request, 5000)
            assert sum(map(len, body.feed(bytes(buffer)))) <= 5000
            body.finish()


def unwrapping(data):
    Hop.parse(data)
    report = Report(data, "spam", Route.ADDRESS, "user@example.org", "user@example.org")
    with suppress(Unusable):
        assert unwrap(report, Reading(data, SETTINGS).message, SETTINGS)


def authentication(data):
    """No passing result can be made up without the word itself."""
    header = b"Authentication-Results: mx.example.org;" + data.replace(b"\n", b"\n ")
    proof = Reading(b"From: a@example.net\n%b\n\n" % header, _TRUSTING).proof
    assert not proof.of_author or b"pass" in data.lower().replace(b"\\", b"")


@functools.cache
def _scratch_folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def stored_mail(data):
    path = _scratch_folder() / "1700000000.mail:2,S"
    path.write_bytes(data)
    for item in read_file(str(path), 100_000, was_named=True):
        if isinstance(item, Mail):
            assert len(without_wrapper(item.raw, SETTINGS.limits)) <= len(item.raw)


def aliases(data):
    path = _scratch_folder() / "virtual"
    path.write_bytes(data)
    with suppress(ConfigError):
        directory = Directory(Settings(users={"alias_files": [path]}))
        for alias in list(read_table(path))[:20]:
            assert directory.readers_of(alias)


def folder_name(data):
    assert role_of(data.decode(errors="surrogateescape")) in (None, *Role)


@functools.cache
def _scratch_store():
    """A new store, and the rows that it starts with."""
    database = Database(f"sqlite:///{_scratch_folder()}/store.db")
    with database.write() as connection:
        tables = metadata.sorted_tables
        return database, {x: connection.execute(x.select()).mappings().all() for x in tables}


def importing(data):
    database, first_rows = _scratch_store()
    try:
        import_lines(database, data.splitlines())
    except InputError:
        integrity.recount(database)
    assert integrity.verify(database).agrees
    with database.write() as connection:
        for table, rows in reversed(first_rows.items()):
            connection.exec_driver_sql(f"DELETE FROM {table.name}")
            if rows:
                connection.execute(table.insert(), rows)


# Each target, with well-formed input to start from.
TARGETS = {
    smtp_data: [b"a\r\n.\r\n..b\n.\nc\r.\r"],
    smtp_commands: [b'FROM:<@r:"a\\"b"@c> SIZE=1 RET=HDRS', b"NAME=a+2Bb ADDR=::1", b"250-Ok\r\n"],
    splicing: [b"A: 1\r\nX-Ours: a\r\n b\nx-ours : c\r\n\r\nX-Ours: d\n"],
    tokenizer: [_MIME, message("spam")],
    first_tokenizer: [_MIME],
    page: [_PAGE, *(text.encode() for text in SEEN[::9] + UNSEEN[::9])],
    style: [_STYLE, *(text.encode() for text in UNSEEN[:60:3])],
    file: [
        formats.pdf(b"<</URI(http://a.b)>>", is_compressed=True),
        formats.signed_in_chunks([b"Content-Type: text/html\n\n", b"a"]),
        formats.tnef({0x1009: compress(rb"{\rtf1\ansicpg1251\uc1\u9?\'e0 a}")}, [(b"a.htm", b"a")]),
        formats.tnef({0x1009: compress(rb"{\rtf1\ansicpg932\u-9000?\'e0}", compressed=False)}),
        formats.msg({0x007D: "Subject: s\r\n", 0x1000: "a"}),
    ],
    milter: [
        milter_client.offer()
        + milter_client.frame(b"C", b"host\x004\0\x19192.0.2.1\0")
        + milter_client.transaction(message("spam"), to=(b"<spam@x>", b"<b@x>"))
    ],
    spamd: [
        b"TELL SPAMC/1.5\r\nUser: u\r\nSet: local\r\nMessage-class: ham\r\n\r\na",
        b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\nx\x9cK\x04\x00\x00b\x00b",
    ],
    unwrapping: [forward(_MIME), b"From: user@example.org\n\n> *From:* A <a@b.c>\n> Subject: s\n"],
    authentication: [
        b" dkim/1=pass (a (b) \\) c) header.d=example.net;\n dmarc=fail header.from=example.net",
        b' spf=pass smtp.mailfrom="a\\"; b"@example.net reason="c"',
    ],
    stored_mail: [
        mbox(b"X-Gmail-Labels: Spam,=?UTF-8?Q?=C3=A9?=\nStatus: RO\n" + _MIME, message("ham")),
        emlx(_MIME),
        report_safe(_MIME),
        *(codec.compress(_MIME) for codec in (bz2, lzma, lz4.frame)),
        gzip.compress(_MIME, mtime=0),
        b"Dovecot-LZ4\x0d\x2a\x9b\xc5\0\1\0\0\0\0\0\x0b\xa0Subject: a",
    ],
    aliases: [
        b'# a\nteam@example.org a, "b c"@x\n  @example.net\nroot: \\a, |b\na team@example.org\n'
    ],
    folder_name: [b"INBOX.Courrier ind&AOk-sirable", b"[Gmail]/&BCEEPwQwBDw-"],
    importing: [_EXPORT],
}
