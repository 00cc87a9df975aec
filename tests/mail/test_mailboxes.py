import bz2
import gzip
import lzma
import tarfile

import lz4.frame
import pytest

from bayesmilter.bayes.verdict import Label
from bayesmilter.cli.reading import Reader
from bayesmilter.config.limits import Limits
from bayesmilter.mail.mailboxes import Mail, Skipped, read_mail
from bayesmilter.mail.message import parse
from tests.support.dovecot import Dovecot
from tests.support.mail import forward, message
from tests.support.mailboxes import MBOX_LINE, emlx, mbox, report_safe, write

ONE, TWO, THREE = (message("ham", n).replace(b"\r", b"") for n in range(3))
PACKERS = [gzip.compress, bz2.compress, lzma.compress, lz4.frame.compress]


def identity(raw):
    return parse(raw, Limits(), "[JUNK]").identity()


def found(path, **options):
    return list(read_mail(str(path), 1 << 20, **options))


def identities(path, **options):
    return [identity(item.raw) for item in found(path, **options) if isinstance(item, Mail)]


def lessons(label, path):
    reader = Reader([str(path)], Limits())
    return [identity(mail.raw) for mail in reader.read_as(label, str(path))]


@pytest.mark.parametrize("name", ["saved.eml", "saved"])
@pytest.mark.parametrize(
    "saved",
    [
        ONE.replace(b"\n", b"\r\n"),
        ONE.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + ONE,
        MBOX_LINE + ONE,
        b"\n" + ONE + b"\n\n",
        ONE.decode().encode("utf-16"),
        gzip.compress(ONE),
        emlx(ONE).replace(b"\n", b"\r\n"),
    ],
    ids=["crlf", "cr", "bom", "mbox-line", "blank-lines", "utf-16", "gzip", "emlx"],
)
def test_a_file_as_people_save_it_is_the_same_message(tmp_path, name, saved):
    assert identities(write(tmp_path, {name: saved})) == [identity(ONE)]


@pytest.mark.parametrize("pack", [bytes, *PACKERS, lambda x: x.replace(b"\n", b"\r\n")])
def test_mbox(tmp_path, pack):
    prose = TWO + b"\nFrom here on it is prose.\n"
    assert identities(write(tmp_path, {"m": pack(mbox(ONE, prose, THREE))}) / "m") == [
        *map(identity, (ONE, prose, THREE))
    ]


def test_maildir_with_subfolders_and_stray_files(tmp_path):
    strays = ["dovecot-uidlist", "dovecot.index.log", "cur/.DS_Store", "cmds", "x.msf", "tmp/9"]
    files = {"cur/1:2,S": ONE, "new/2": TWO, ".Lists/cur/3": THREE}
    write(tmp_path, files | dict.fromkeys(strays, message("spam")))
    assert sorted(identities(tmp_path)) == sorted(map(identity, files.values()))


def test_thunderbird_profile(tmp_path):
    deleted = b"From - Thu Jan 01 10:00:00 2026\nX-Mozilla-Status: 0009\n" + THREE
    files = {
        "prefs.js": b'user_pref("a", 1);',
        "global-messages-db.sqlite": b"SQLite format 3\0",
        "Mail/Local/Inbox": MBOX_LINE + ONE + deleted,
        "Mail/Local/Inbox.msf": b'// <!-- <mdb:mork:z v="1.4"/> -->',
        "Mail/Local/Inbox.sbd/Work": MBOX_LINE + TWO,
        "Mail/Local/Junk": MBOX_LINE + THREE,
    }
    assert identities(write(tmp_path, files), skip_junk=True) == [identity(ONE), identity(TWO)]


def test_bad_files_are_named_and_do_not_stop_the_rest(tmp_path):
    files = {
        "a.msg": b"\xd0\xcf\x11\xe0",
        "b.pst": b"!BDN",
        "c.gz": gzip.compress(ONE)[:40],
        "z": ONE,
    }
    (write(tmp_path, files) / "d").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to(tmp_path)
    reasons = [item.reason for item in found(tmp_path) if isinstance(item, Skipped)]
    for reason, cause in zip(reasons, (".msg", ".pst", "damaged", "No such file"), strict=True):
        assert cause in reason
    assert identities(tmp_path) == [identity(ONE)]


def test_the_delivered_copy_is_the_message_that_was_scanned():
    added = b"Return-Path: <a@example.net>\nReceived: by x\nX-Bayesmilter: spam\nX-Spam-Flag: YES\n"
    delivered = added + ONE.replace(b"Subject: ", b"Subject: [JUNK] ")
    assert identity(delivered.replace(b"\n", b"\r\n")) == identity(ONE)


def test_a_reused_message_id_is_another_message():
    assert identity(ONE + b"another line\n") != identity(ONE)


@pytest.mark.parametrize("method", ["zstd", "lz4", "bz2", "gz"])
def test_a_maildir_that_dovecot_compressed(method):
    long = message("ham", body=" ".join(map(str, range(40_000))))  # several chunks
    plugin = "protocol imap {\n mail_plugins = zlib\n}\nplugin {\n zlib_save = %s\n}"
    with Dovecot(plugin % method) as dovecot, dovecot.login("anna") as client:
        client.append("INBOX", long)
        (file,) = (dovecot.folder / "home/anna").glob("Maildir/[cn]*/*")
        packed = file.read_bytes()
        assert b"Subject" not in packed[:20] and len(packed) != len(long)
        assert found(file)[0].raw == long.replace(b"\r", b"")
        for damaged in (packed[:-900], packed[:16] + b"\xff" * 900):
            file.write_bytes(damaged)
            assert "damaged" in found(file)[0].reason


@pytest.mark.parametrize("pack", PACKERS)
def test_a_damaged_archive_is_named(tmp_path, pack):
    (item,) = found(write(tmp_path, {"m": pack(ONE)[:12] + b"\xff" * 99}))
    assert "damaged" in item.reason


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"2 M1e C6b2feb86\n\x01\x02N          0000000000000203\n" + ONE, "mdbox"),
        (b"CRYPTED\x03\x07\x02", "--site doveadm"),
        (gzip.compress(tarfile.TarInfo("Maildir").tobuf()), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",  # An archive holds the time.
)
def test_other_formats_are_refused_by_name(tmp_path, data, cause):
    (item,) = found(write(tmp_path, {"u.1": data}))
    assert item.is_fault and cause in item.reason


def test_a_from_line_without_end_is_read_in_linear_time(tmp_path):
    endless = b"From a" + b" 1:11" * 200_000  # quadratic, this would run into the timeout
    (mail,) = found(write(tmp_path, {"m": mbox(ONE) + endless}))
    assert mail.raw.endswith(b" 1:11")


def test_only_kept_mail_within_a_folder_is_ham(tmp_path):
    not_ham = [".Junk-E-Mail/cur/1", ".&V4NXPpCuTvY-/new/1", ".INBOX.Corbeille.2020/cur/1"]
    not_ham += ["Gesendet/cur/1", ".Drafts/cur/1", "cur/2:2,ST", "cur/3:2,D", "Spam.mbox.gz"]
    kept = {"cur/1.M1.spam": ONE, "Not spam/draft.eml": TWO}
    write(tmp_path, kept | dict.fromkeys(not_ham, THREE))
    assert lessons(Label.HAM, tmp_path) == [identity(TWO), identity(ONE)]
    assert lessons(Label.HAM, tmp_path / "Gesendet") == [identity(THREE)]


def test_apple_mail(tmp_path):
    files = {
        "INBOX.mbox/A/Data/Messages/1.emlx": emlx(ONE),
        "INBOX.mbox/A/Data/Messages/2.emlx": emlx(TWO, flags=3),
        "INBOX.mbox/A/Data/Attachments/1/2/attached.eml": TWO,
        "Junk.mbox/A/Data/Messages/3.emlx": emlx(THREE),
    }
    assert lessons(Label.HAM, write(tmp_path, files)) == [identity(ONE)]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_takeout_mbox_is_sorted_by_its_labels(tmp_path, line_end):
    def labelled(labels, raw):
        return b"X-GM-THRID: 1\nX-Gmail-Labels: %b\n" % labels + raw

    takeout = mbox(
        labelled(b'Inbox,"Sales,Spam"', b"X-Gmail-Labels: Spam\n" + ONE),
        labelled(b"Ungelesen,\n Spam", TWO),
        labelled(b"=?UTF-8?B?0JrQvtGA0LfQuNC90LA=?=,Missed", THREE),
    ).replace(b"\n", line_end)
    write(tmp_path, {"All mail.mbox": takeout, "Missed.mbox": takeout})
    assert lessons(Label.HAM, tmp_path / "All mail.mbox") == [identity(ONE)]
    assert lessons(Label.SPAM, tmp_path / "All mail.mbox") == [identity(TWO)]
    assert lessons(Label.SPAM, tmp_path / "Missed.mbox") == [identity(TWO), identity(THREE)]


@pytest.mark.parametrize(
    "wrapped", [report_safe(ONE), report_safe(ONE, b"text/plain"), report_safe(report_safe(ONE))]
)
def test_the_original_within_spamassassins_wrapper_is_learned(tmp_path, wrapped):
    assert lessons(Label.SPAM, write(tmp_path, {"m": wrapped})) == [identity(ONE)]


def test_a_persons_forward_of_such_an_original_is_a_message_of_its_own(tmp_path):
    raw = forward(ONE, part="Content-Type: message/rfc822; x-spam-type=original")
    assert lessons(Label.HAM, write(tmp_path, {"m": raw})) == [identity(raw)]
