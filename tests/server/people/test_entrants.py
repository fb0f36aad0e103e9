import pytest

from arena_clients.remote import Remote
from arena_proto.errors import InputError
from arena_server.contest import rulings
from arena_server.contest.phases import move_on
from arena_server.grading.exports import people_rows
from arena_server.model.refusals import Unauthorised
from arena_server.people import enrolment, entrants
from commands import arena


def names(store):
    return [row["entrant"] for row in people_rows(store)]


def test_invite_prints_only_a_token_of_which_the_store_keeps_no_copy(store):
    token = arena("invite", "Ada", "--store", store.folder).stdout.removesuffix("\n")
    assert token.isidentifier()
    assert entrants.identify(store, token) == "Ada"
    assert not any(token[6:].encode() in path.read_bytes() for path in store.folder.iterdir())


def test_a_token_ends_when_it_is_replaced_or_revoked(store):
    first, second = enrolment.invite(store, "Ada").token, enrolment.invite(store, "Ada").token
    assert entrants.identify(store, second) == "Ada"
    rulings.revoke(store, "Ada")
    for token in (first, second, "", "' OR 1 --"):
        with pytest.raises(Unauthorised):
            entrants.identify(store, token)
    assert names(store) == ["Ada"]


def test_a_token_that_was_copied_badly_is_not_called_revoked(store):
    token = enrolment.invite(store, "Ada").token
    for pasted in (f'"{token}"', f"{token}.", token[:-1], token.removeprefix("arena_")):
        with pytest.raises(Unauthorised, match="copy it again"):
            entrants.identify(store, pasted)


def test_a_tls_switch_that_is_not_understood_is_never_taken_for_off(monkeypatch):
    monkeypatch.setenv("ARENA_TLS", "1 ")
    assert Remote.at("localhost:1").address.tls
    monkeypatch.setenv("ARENA_TLS", "true")
    with pytest.raises(InputError, match="1 or 0"):
        Remote.at("localhost:1")


def test_after_the_close_no_entry_can_be_withdrawn(store):
    token = enrolment.invite(store, "Ada").token
    move_on(store, "open", "closed")
    refused = arena("revoke", "Ada", "--withdraw", "--store", store.folder)
    assert (refused.returncode, entrants.identify(store, token)) == (2, "Ada")
    assert "the contest is closed" in refused.stderr


def test_a_name_is_the_same_however_it_was_saved(store):
    for name in ("Zoë Ng", "Zoe\u0308 Ng", "\ufeffZoë\u00a0 Ng\r"):
        assert entrants.identify(store, enrolment.invite(store, name).token) == "Zoë Ng"


@pytest.mark.parametrize("name", ["", " ", "x" * 65, "red\x1b[31m", "ADA"])
def test_a_name_that_would_mislead_is_refused(store, name):
    enrolment.invite(store, "Ada")
    with pytest.raises(InputError):
        enrolment.invite(store, name)
    assert names(store) == ["Ada"]


def test_revoking_a_mistyped_name_suggests_the_right_one(store):
    enrolment.invite(store, "Lovelace")
    with pytest.raises(InputError, match='did you mean "Lovelace"'):
        rulings.revoke(store, "Lovelase")
