"""Rosters, teams, and the other ways in, by the commands that a host types."""

import pytest

from arena_proto.errors import InputError
from arena_server.model.refusals import OverLimit, Unauthorised
from arena_server.people import enrolment
from arena_server.people.entrants import identify
from arena_server.store import Store
from release.releases import arena, rows

CLASS = """\
id,name,email,team,alias
007,Jo Park,jo@example.edu,,
7,Jo Park,,,Lucky
s3,Sam Reed,,Owls,
s4,=Kim(),,owls,Unused
"""


@pytest.fixture
def host(store):
    return lambda *words, **how: arena(*words, "--store", store.folder, **how)


@pytest.fixture
def enrol(host, tmp_path):
    def enrol(text, **how):
        (tmp_path / "class.csv").write_text(text, encoding="utf-8")
        return {r["id"]: r for r in rows(host("invite", "--roster", tmp_path / "class.csv", **how))}

    return enrol


def test_a_roster_gives_each_person_a_token_and_each_team_one_entrant(store, enrol):
    added = enrol(CLASS)
    names = {id: identify(store, row["token"]) for id, row in added.items()}
    assert list(names) == ["007", "7", "s3", "s4"]
    assert (names["7"], names["s3"], names["s4"]) == ("Lucky", "Owls", "Owls")
    assert not any(private in names["007"] for private in ("Jo", "Park", "007"))
    assert added["s4"]["name"] == "'=Kim()"
    assert store.database.path.stat().st_mode & 0o077 == 0


def test_a_second_run_adds_only_the_new_and_says_what_it_left(store, enrol, capsys):
    first = enrol(CLASS)
    second = enrol(CLASS.replace("Lucky", "Luckier") + "s5,Lee Ng,,OWLS,\n")
    assert {id: row["entrant"] for id, row in second.items()} == {"s5": "Owls"}
    assert identify(store, first["7"]["token"]) == "Lucky"
    assert "line 3: 7 stays Jo Park, of Lucky" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("s9,Al,,,LUCKY", 'the name "Lucky" is taken'),
        ("s9,Al,,Lucky,", 'the name "Lucky" is taken'),
        ("s9,Al,,,Owls", 'the name "Owls" is taken'),
        ("s9,Al,,,Fresh", 'the name "Fresh" is taken'),
        (f"s9,Al,,{'x' * 65},", "64"),
        ("s9,Al,,N/A,", "for none, empty the cell"),
        ("s9,Al,,-,", "for none, empty the cell"),
        ("S3,Sam Reed,,,", 'enrolled as "s3", not "S3"'),
        ("07,Jo Park,,,", "did a spreadsheet change the id"),
    ],
)
def test_a_bad_roster_names_its_line_and_changes_nothing(enrol, host, capsys, row, message):
    enrol(CLASS)
    before = host("entrants")
    assert enrol(f"{CLASS}s8,Bea,,,Fresh\n{row}\n", status=2) == {}
    refusal = capsys.readouterr().err.splitlines()[-1]
    assert "line 7" in refusal
    assert message in refusal
    assert host("entrants") == before


def test_a_newcomer_joins_a_team_that_has_been_renamed(enrol, host):
    enrol(CLASS)
    host("entrants", "--rename", "Owls", "Night Owls")
    assert enrol(CLASS + "s5,Lee Ng,,Owls,\n")["s5"]["entrant"] == "Night Owls"


def test_a_lost_list_of_tokens_is_replaced_at_once(store, enrol, host, tmp_path, capsys):
    old = enrol(CLASS)
    assert 'The largest team among them is "Owls", with 2.' in capsys.readouterr().err
    new = rows(host("invite", "--roster", tmp_path / "class.csv", "--replace"))
    assert [identify(store, row["token"]) for row in new] == [r["entrant"] for r in old.values()]
    with pytest.raises(Unauthorised):
        identify(store, old["7"]["token"])


def test_a_thousand_people_get_a_thousand_names_and_tokens(enrol):
    added = enrol("id,name\n" + "".join(f"{n:05},Same Name\n" for n in range(1000))).values()
    assert [len({row[key] for row in added}) for key in ("id", "entrant", "token")] == [1000] * 3


def test_a_lost_token_is_replaced_for_one_member_of_a_team(store, enrol, host, capsys):
    old = enrol(CLASS)
    assert identify(store, host("invite", "--id", "s3")) == "Owls"
    assert "replaced the token of Sam Reed" in capsys.readouterr().err
    assert identify(store, old["s4"]["token"]) == "Owls"
    with pytest.raises(Unauthorised):
        identify(store, old["s3"]["token"])


def test_inviting_a_name_again_says_that_it_replaced_a_token(host, capsys):
    said = []
    for _ in range(2):
        host("invite", "Ada")
        said.append("replaced" in capsys.readouterr().err)
    assert said == [False, True]


@pytest.mark.parametrize(
    ("name", "message"), [("Sam Reed", "--id s3"), ("Owls", "name one of s3, s4 with --id")]
)
def test_an_invitation_makes_no_rosters_name_public_and_replaces_no_teams_tokens(
    store, enrol, name, message
):
    enrol(CLASS)
    with pytest.raises(InputError, match=message):
        enrolment.invite(store, name)


def test_a_word_that_is_an_id_and_a_team_must_be_told_apart(enrol, host, capsys):
    enrol("id,name,team\n1,Al,2\n2,Bea,1\n")
    host("disqualify", "1", status=2)
    assert 'write "id:1" or "name:1"' in capsys.readouterr().err
    host("disqualify", "name:1")
    assert [row["disqualified"] for row in rows(host("entrants"))] == ["False", "True"]


def test_a_second_contest_takes_over_people_and_tokens_but_no_rulings(store, enrol, host, tmp_path):
    tokens = enrol(CLASS)
    host("disqualify", "Owls")
    host("revoke", "7")
    for _ in range(2):
        arena("invite", "--from", store.folder, "--store", tmp_path / "second")
    listed = rows(arena("entrants", "--store", tmp_path / "second"))
    assert listed == [row | {"disqualified": "False"} for row in rows(host("entrants"))]
    assert identify(Store(tmp_path / "second"), tokens["s4"]["token"]) == "Owls"


def test_a_takeover_with_a_name_in_both_contests_changes_nothing(store, enrol, tmp_path):
    enrol(CLASS)
    enrolment.invite(second := Store(tmp_path / "second", create=True), "owls")
    with pytest.raises(InputError, match='an entrant called "Owls"'):
        enrolment.take_over(second, store)
    assert [row["id"] for row in rows(arena("entrants", "--store", second.folder))] == ["owls"]


def test_strangers_join_up_to_the_limit_and_take_no_ones_name_or_id(store, enrol):
    ada = enrolment.invite(store, "Ada")
    with pytest.raises(InputError, match="is taken"):
        enrolment.join(store, "ADA", limit=2)
    joined = [enrolment.join(store, name, limit=2) for name in ("s3", "")]
    with pytest.raises(OverLimit, match="2 have joined"):
        enrolment.join(store, "Late", limit=2)
    assert "s3" in enrol(CLASS)
    assert [identify(store, each.token) for each in (ada, joined[0])] == ["Ada", "s3"]
