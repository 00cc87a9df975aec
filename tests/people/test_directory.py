import pytest

from bayesmilter.config.loading import load_settings
from bayesmilter.config.settings import Settings
from bayesmilter.errors import ConfigError
from bayesmilter.people.alias_table import read_table
from bayesmilter.people.directory import Directory, Treatment

ALICE, DIRK = "alice@example.org", "dirk@example.org"
TABLE = """\
# virtual(5) and aliases(5), mixed
A.Smith@example.org   alice@example.org
sales@example.org     a.smith@example.org,
# a comment inside an entry
    dirk
postmaster: root
root:alice  # the admin
dirk: \\dirk, "|/usr/bin/vacation dirk", /var/archive
@old.example          @example.org
@catch.example        dirk@example.org
bob@catch.example     bob@catch.example
alice+boss@example.org dirk
one@example.org two@example.org
two@example.org one@example.org
"""


def directory(**users):
    return Directory(Settings(users=users, feedback={"login_domain": "example.org"}))


@pytest.fixture(params=["plain", "saved on Windows"])
def table(request, tmp_path):
    text = TABLE if request.param == "plain" else "\ufeff" + TABLE.replace("\n", "\r\n")
    (tmp_path / "virtual").write_bytes(text.encode())
    return tmp_path / "virtual"


def test_every_name_of_a_user_is_one_user(table):
    names = directory(alias_files=f"hash:{table}", aliases={"Ali@Example.org": "alice"})
    for name in (
        *("alice", "ALICE", "<Alice+x+y@Example.ORG.>", '"alice"@example.org', "ali+x"),
        *("a.smith+news@example.org", "postmaster@example.org", "a.smith@old.example"),
    ):
        assert names.user_of(name) == ALICE, name
    for name in ("dirk", "Dirk <dirk@example.org>", "alice+boss@example.org"):
        assert names.user_of(name) == DIRK, name
    assert names.readers_of("anyone@catch.example") == (DIRK,)
    for name in (
        "bob@catch.example",
        "anyone@catch.example",
        "root@other.example",
        "+1555@example.org",
        "",
    ):
        assert names.user_of(name) == name
    assert names.user_of("one") == names.user_of("two")


def test_an_alias_for_several_reaches_each(table):
    names = directory(alias_files=[table])
    assert names.readers_of("Sales+x@example.org") == (ALICE, DIRK)
    assert names.user_of("Sales+x@example.org") == "sales@example.org"


def test_an_international_domain_has_one_spelling():
    assert directory().user_of("Jo@Bücher.example") == "jo@xn--bcher-kva.example"


def test_an_edited_or_missing_table_is_noticed(table, caplog):
    assert directory(alias_files=[table]).user_of("root") == ALICE
    table.write_text("root dirk\n")
    assert directory(alias_files=[table]).user_of("root") == DIRK
    table.unlink()
    assert directory(alias_files=[table]).user_of("root") == "root@example.org"
    assert "No such file" in caplog.text


def test_a_table_that_is_not_text_is_refused_by_name(tmp_path):
    (tmp_path / "virtual.db").write_bytes(b"\0\0\x06\x15a")
    with pytest.raises(ConfigError, match="the file that postmap reads"):
        read_table(tmp_path / "virtual.db")
    with pytest.raises(ConfigError, match="a mysql table cannot be read"):
        load_settings(flags={"users.alias_files": "mysql:/etc/postfix/virtual.cf"}, environ={})


def test_an_address_beats_its_user_and_a_user_beats_the_domain():
    names = directory(
        aliases={"abuse": "alice", "ali": "alice"},
        unfiltered=["Abuse@example.org", "@open.example"],
        spam_thresholds={"alice": 0.9, "@example.org": 0.99, "erin@open.example": 0.8},
    )
    assert not names.treatment_of("abuse@example.org").is_filtered
    assert not names.treatment_of("x@open.example").is_filtered
    assert names.treatment_of("ali+x@example.org") == Treatment(0.9, True)
    assert names.treatment_of(DIRK) == Treatment(0.99, True)
    assert names.treatment_of("erin@open.example") == Treatment(0.8, True)
    assert names.treatment_of("x@other.example") == Treatment(None, True)
