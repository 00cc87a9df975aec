import unicodedata

import pytest
from imapclient import imap_utf7

from bayesmilter.mail.folder_names import NAMES, Role, decode_utf7, role_of

ROLES = {
    "junk": Role.JUNK,
    ".Junk-E-Mail": Role.JUNK,
    "INBOX.Spam": Role.JUNK,
    "[Gmail]/Spam": Role.JUNK,
    ".Courrier ind&AOk-sirable": Role.JUNK,
    unicodedata.normalize("NFD", "Courrier indésirable"): Role.JUNK,
    ".&V4NXPpCuTvY-": Role.JUNK,
    ".&XfJSIJZk-": Role.TRASH,
    "Inbox/Papierkorb": Role.TRASH,
    "Trash.Junk": Role.TRASH,
    "Gesendete_Elemente": Role.SENT,
    "Archives/2024": Role.ARCHIVE,
    "INBOX": None,
    "": None,
    "Not spam": None,
    "Lists.spam": None,
    "Junkers": None,
}


@pytest.mark.parametrize(("name", "role"), ROLES.items())
def test_a_name_gives_the_role(name, role):
    assert role_of(name) == role


def test_every_name_has_one_role_in_both_encodings():
    for role, names in NAMES.items():
        for name in names:
            assert role_of(name) == role_of(imap_utf7.encode(name).decode()) == role, name


def test_a_flag_beats_the_name():
    assert role_of("Werbung", ["\\HasNoChildren", "\\junk"]) == Role.JUNK
    assert role_of("Spam", ["\\Trash"]) == Role.TRASH


@pytest.mark.parametrize("name", ["R&D", "R&D-Team", "Q&A-", "&", "Büro"])
def test_a_name_that_is_not_utf7_is_left_alone(name):
    assert decode_utf7(name) == name
