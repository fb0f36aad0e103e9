"""Versions, the field that they make, and what the public and the host then see."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from arena_proto.messages import Fault
from arena_server.contest import submissions
from arena_server.contest.leaderboard import Snapshot
from arena_server.contest.pairings import update_pairings
from arena_server.contest.phases import move_on
from arena_server.grading.exports import save_submissions, standing_rows
from arena_server.model.refusals import NotNow, OverLimit
from arena_server.model.results import Result
from arena_server.people import enrolment
from arena_server.standings import standings
from arena_server.strategies import from_files
from serving import SEED

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


@pytest.fixture
def send(store, terms):
    def send(code, trial="passed", entrant="ada", seat="learner", at=NOON, terms=terms):
        enrolment.invite(store, entrant)
        strategy = from_files(seat, {"bot.py": code.encode()})
        sent = submissions.add(store, terms, entrant, strategy, at)
        submissions.judge(store, sent, trial, "")
        return sent

    return send


def planned(store, terms):
    with store.database.writing() as db:
        plan = update_pairings(db, terms)
    return {(p.learner.label, p.adversary.label): p for p in plan}


def result(replicate, regret, *faults):
    curve = regret * np.arange(1, 5) / 4
    return Result(replicate=replicate, loss=4.0, policy_regret=regret, curve=curve, faults=faults)


def test_the_version_that_stands_is_the_last_that_passed(store, send):
    for code, trial in (("a", "passed"), ("b", "passed"), ("c", "failed")):
        send(code, trial)
    assert [each.version for each in submissions.standing(store)] == [2]
    assert [each.version for each in submissions.listed(store)] == [1, 2, 3]


def test_the_latest_version_sent_again_is_not_counted_twice_but_an_older_one_comes_back(send):
    assert [send(code).version for code in "aaba"] == [1, 1, 2, 3]


def test_the_daily_limit_says_when_it_lifts_and_spares_a_trial_that_the_host_failed(send):
    for hours, trial in enumerate(["unplayed", "failed", "passed", "passed"]):
        send(str(hours), trial, at=NOON + hours * HOUR)
    with pytest.raises(OverLimit, match="the next is allowed at 2030-01-02T13:00:00Z"):
        send("more", at=NOON + 24 * HOUR)
    assert send("more", entrant="bob").version == 1
    assert send("more", at=NOON + 25 * HOUR).version == 5


def test_nothing_is_taken_from_the_deadline_on_or_after_the_close(store, terms, send):
    due = terms.model_copy(update={"deadline": NOON})
    send("early", at=NOON - timedelta(seconds=1), terms=due)
    with pytest.raises(NotNow):
        send("late", terms=due)
    move_on(store, "open", "closing")
    for code in ("late", "early"):  # The second is the version that stands, sent again.
        with pytest.raises(NotNow):
            send(code)


@pytest.mark.parametrize(
    ("mode", "meet"), [("all", {("ada", "ada"), ("ada", "bob")}), ("house", set())]
)
def test_entrants_meet_the_house_and_perhaps_every_entry_their_own_included(
    store, terms, send, mode, meet
):
    send("l")
    send("a", seat="adversary")
    send("b", seat="adversary", entrant="bob")
    house = {("steady", "coins"), ("steady", "ada"), ("steady", "bob"), ("ada", "coins")}
    assert set(planned(store, terms.model_copy(update={"pairings": mode}))) == house | meet


def test_an_entrant_cannot_take_the_label_of_a_house_entry(store, terms, send):
    send("l", entrant="steady")
    assert set(planned(store, terms)) == {("steady", "coins"), ("steady (entrant)", "coins")}


def test_the_public_sees_no_key_spec_single_curve_or_bots_words(store, terms, send):
    def public():
        snapshot = Snapshot.of(store, revision=0)
        profile = snapshot.entry("learner", "ada")
        return repr(snapshot.leaderboard) + repr(profile), profile.series[0]

    send("l")
    pairing = planned(store, terms)["ada", "coins"]
    store.add(
        pairing,
        [result(0, 1.0, Fault("learner", 3, "the best arm is 0", "my source", "exception"))],
    )
    assert public()[1].curve is None
    store.add(pairing, [result(1, 3.0)])
    text, series = public()
    assert (series.cell.mean, series.curve) == (2.0, [0.5, 1.0, 1.5, 2.0])
    assert [(each.reason, each.count) for each in series.faults] == [("raised an exception", 1)]
    assert not any(secret in text for secret in (SEED, "0.875", "best arm", "my source"))
    move_on(store, "open", "closed")
    assert not any(words in public()[0] for words in ("best arm", "my source"))


def test_the_standings_sheet_has_the_standing_version_and_those_who_sent_nothing(
    store, terms, send
):
    send("first")
    send("second", at=NOON + HOUR)
    send("broken", "failed")
    enrolment.invite(store, "idle")
    plan = planned(store, terms)
    store.add(plan["ada", "coins"], [result(0, 1.0, Fault("learner", 0, "")), result(1, 3.0)])
    sheet = {row["entrant"]: row for row in standing_rows(store, *standings(store.record()))}
    wanted = {"version": 2, "submitted": "2030-01-01T13:00:00Z", "score": 2, "rank": 1, "faults": 1}
    assert wanted.items() <= sheet["ada"].items()
    assert sheet["idle"] == {"entrant": "idle"}


def test_every_version_is_saved_inside_the_folder_whatever_its_entrant_is_called(
    store, send, tmp_path
):
    entrants = ["..", "../up", "..%2Fup", "C:\\x", "Zoë Ng"]
    for entrant in entrants:
        send(entrant, entrant=entrant)
    save_submissions(store, tmp_path / "code")
    saved = [path.read_bytes().decode() for path in tmp_path.glob("code/*/learner-1/bot.py")]
    assert sorted(saved) == sorted(entrants)
