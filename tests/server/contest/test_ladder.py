"""The ladder's decisions, on matches played in its own thread."""

import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import Mock

import pytest

from arena_proto.errors import HostError
from arena_proto.messages import Fault
from arena_server.config.sandbox import SandboxSection
from arena_server.contest import closing, ladder, postponed, rulings, submissions
from arena_server.contest.phases import move_on, phase_of, stall_of
from arena_server.contest.trials import TrialJob
from arena_server.model.refusals import NotNow
from arena_server.people import decisions, enrolment
from arena_server.sandbox import Sandbox
from arena_server.scheduling.workers import ThisProcess
from arena_server.seating.drivers import InProcess
from arena_server.strategies import from_files
from arena_server.strategies.entries import enter
from commands import wait_until
from serving import learner


class Watched(InProcess):
    """A driver that calls `before` with each match's learner."""

    before = None

    def play(self, setup, learner, adversary):
        self.before(learner)
        return super().play(setup, learner, adversary)


@pytest.fixture
def playing(store, terms, monkeypatch):
    house = {"learner": enter("learner", "fixed", Path())}
    house["adversary"] = enter("adversary", "bernoulli", Path())
    store.set_pairings([], [strategy for _, strategy in house.values()], {})
    terms = terms.model_copy(update={"house": {seat: [e] for seat, (e, _) in house.items()}})
    monkeypatch.setattr(ladder, "Pool", lambda _: ThisProcess())
    monkeypatch.setattr(type(terms), "driver", lambda *_: Watched())
    monkeypatch.setattr(postponed, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(ladder, "_TICK_SECONDS", 0.02)
    monkeypatch.setattr("arena_server.contest.trials.TrialJob.run", lambda *_: ("passed", ""))

    @contextmanager
    def playing(before=lambda learner: None, sandbox=True, **changes):
        monkeypatch.setattr(Watched, "before", staticmethod(before))
        confined = Sandbox("none", SandboxSection()) if sandbox else None
        running = ladder.Ladder(store, terms.model_copy(update=changes), confined, workers=1)
        thread = threading.Thread(target=running.run, args=[stop := threading.Event()])
        thread.start()
        try:
            yield running
        finally:
            stop.set()
            thread.join()

    return playing


@pytest.fixture
def send(store, terms):
    enrolment.invite(store, "ada")

    def send(arm):
        strategy = from_files("learner", {"bot.py": learner(str(arm)).encode()})
        return submissions.add(store, terms, "ada", strategy, datetime.now(UTC))

    return send


def test_a_new_version_drops_the_queued_matches_of_the_old(playing, send, store):
    old, played = send(0), []

    def before(learner):
        played.append(learner.id)
        if played.count(old.strategy) == 1:
            send(1)

    with playing(before, replicates=10) as running:
        wait_until(lambda: running.backlog.played == 20)
    assert played.count(old.strategy) < 4
    assert played.count(submissions.standing(store)[0].strategy) == 10


def test_a_match_that_the_host_fails_at_holds_up_no_other_and_is_charged_to_no_bot(
    playing, send, store
):
    broken = [send(0).strategy]

    def before(learner):
        if learner.id in broken:
            raise HostError("the sandbox will not start")

    with playing(before) as running:
        wait_until(lambda: running.backlog.stalled and running.backlog.played == 2)
        broken.clear()
        wait_until(lambda: running.backlog.played == 4 and not running.backlog.stalled)
    assert not any(result.faults for each in store.record().played for result in each.results)


def test_a_trial_that_the_host_fails_at_is_no_failure_of_the_bot(playing, send, store, monkeypatch):
    monkeypatch.setattr("arena_server.contest.trials.TrialJob.run", lambda *_: 1 / 0)
    send(0)
    with playing():
        assert wait_until(lambda: submissions.listed(store, trial="unplayed"))


@pytest.mark.parametrize(
    ("where", "times"), [((ThisProcess, "submit"), 8), ((TrialJob, "run"), 2)], ids=["start", "run"]
)
def test_a_trial_outlasts_a_passing_failure_of_the_host(
    playing, send, store, monkeypatch, where, times
):
    real, failures = getattr(*where), [OSError("Too many open files")] * times

    def failing_at_first(*arguments):
        if failures:
            raise failures.pop()
        return real(*arguments)

    monkeypatch.setattr(*where, failing_at_first)
    send(0)
    with playing():
        wait_until(lambda: not submissions.listed(store, trial="pending"))
    assert [each.trial for each in submissions.listed(store)] == ["passed"]


def test_with_no_sandbox_an_entry_from_before_waits_and_is_never_run(playing, send, store):
    submissions.judge(store, entry := send(0), "passed", "")
    played = []
    with playing(lambda learner: played.append(learner.id), sandbox=False) as running:
        wait_until(lambda: running.backlog.stalled)
    assert (len(played), running.backlog.left) == (2, 2)
    assert entry.strategy not in played


def test_at_the_deadline_a_trial_still_pending_is_played_and_then_the_final(
    playing, send, store, terms
):
    send(0)
    with playing(deadline=datetime.now(UTC)):
        wait_until(lambda: phase_of(store) == "closed")
    final = [(each.pairing.key, len(each.results)) for each in store.record().played]
    assert final == [(terms.final_key, terms.final_replicates)] * 2
    assert [(d.decision, d.reason) for d in decisions.listed(store)] == [("close", "the deadline")]


@pytest.mark.timeout(60)
@pytest.mark.parametrize("trial", ["pending", "passed"])
def test_close_says_why_a_server_with_no_sandbox_cannot_finish(
    playing, send, store, trial, monkeypatch
):
    submissions.judge(store, send(0), trial, "")
    with store.held(), playing(sandbox=False) as running:
        wait_until(lambda: running.revision)
        with pytest.raises(HostError, match="no working sandbox"):
            closing.close(store, 1, lambda *_: None)
    assert stall_of(store)
    monkeypatch.setattr(closing, "_play_out", lambda *_: move_on(store, phase_of(store), "closed"))
    monkeypatch.setattr(closing, "complete_final", lambda *_: None)
    closing.close(store, 1, lambda *_: None)
    assert stall_of(store) is None


def test_the_final_waits_for_a_version_whose_trial_the_host_failed_at(
    playing, send, store, monkeypatch
):
    outcomes = []
    monkeypatch.setattr("arena_server.contest.trials.TrialJob.run", lambda *_: outcomes[0])
    monkeypatch.setattr(postponed, "PAUSE_SECONDS", 0.5)
    submissions.judge(store, send(0), "passed", "")
    last = send(1)
    with playing(deadline=datetime.now(UTC)):
        assert "ada's learner" in wait_until(lambda: stall_of(store))
        assert phase_of(store) == "closing"
        outcomes.append(("passed", ""))
        wait_until(lambda: phase_of(store) == "closed")
    assert last.strategy in [each.pairing.learner.strategy for each in store.record().played]


@pytest.mark.parametrize("ending", ["time", "reveal", "undo", "disqualify"])
def test_the_final_waits_for_an_extension_while_the_ladder_goes_on(
    playing, send, store, terms, ending, monkeypatch
):
    monkeypatch.setattr(closing, "_POLL_SECONDS", 0.02)
    enrolment.invite(store, "bob")
    until = datetime.now(UTC) + timedelta(hours=1)
    rulings.extend(store, "ada", until)
    with store.held(), playing(deadline=datetime.now(UTC)) as running:
        wait_until(lambda: phase_of(store) == "closing")
        assert closing.close(store, 1, lambda *_: None) == until
        with pytest.raises(NotNow, match="closed to submissions"):
            submissions.admit(store, terms, "bob", [], datetime.now(UTC))
        late = send(0)
        wait_until(lambda: running.backlog.played == 4)
        assert phase_of(store) == "closing"
        {
            "time": lambda: rulings.extend(store, "ada", datetime.now(UTC) + timedelta(seconds=1)),
            "reveal": lambda: closing.close(store, 1, lambda *_: None, reveal=True),
            "undo": lambda: rulings.extend(store, "ada", None),
            "disqualify": lambda: rulings.disqualify(store, "ada"),
        }[ending]()
        wait_until(lambda: phase_of(store) == "closed")
    final = {each.pairing.learner.strategy: each for each in store.record().played}
    assert (late.strategy in final) == (ending != "disqualify")
    assert {(each.seed, len(each.matches)) for each in final.values()} == {(terms.final_key, 3)}


def test_an_extension_given_as_the_final_is_about_to_begin_holds_it_back(
    playing, send, store, monkeypatch
):
    awaiting, steps = submissions.awaiting_trial, []

    def at_the_last_moment(store):
        if sys._getframe(1).f_code.co_name == "_phase" and not steps:
            steps.append(rulings.extend(store, "ada", datetime.now(UTC) + timedelta(hours=1)))
        return awaiting(store)

    monkeypatch.setattr(submissions, "awaiting_trial", at_the_last_moment)
    move_on(store, "open", "closing")
    with playing() as running:
        wait_until(lambda: running.backlog.played >= 2)
    assert (steps, phase_of(store)) == (["ada"], "closing")


def test_a_withdrawn_entry_leaves_the_standings_and_no_late_verdict_brings_it_back(
    playing, send, store
):
    entry = send(0)
    with playing() as running:
        wait_until(lambda: running.backlog.played == 4)
        rulings.revoke(store, "ada", withdraw=True)
        submissions.judge(store, entry, "passed", "")
        wait_until(lambda: running.backlog.played == 2)
    assert [each.pairing.learner.entrant for each in store.record().played] == [None]


def test_a_match_for_which_no_worker_would_start_is_played_later(playing, monkeypatch):
    submit, failures = ThisProcess.submit, [OSError("Too many open files")]

    def failing_once(*arguments):
        if failures:
            raise failures.pop()
        return submit(*arguments)

    monkeypatch.setattr(ThisProcess, "submit", failing_once)
    with playing() as running:
        assert wait_until(lambda: running.backlog.played == 2)


def test_a_fault_of_the_house_is_an_error_in_the_log_and_an_entrants_is_not(
    playing, send, monkeypatch
):
    def at_fault(*arguments):
        faults = (Fault("learner", 0, "ZeroDivisionError", kind="exception"),)
        return [replace(result, faults=faults) for result in InProcess.play(*arguments)]

    monkeypatch.setattr(Watched, "play", at_fault)
    monkeypatch.setattr(ladder, "log", log := Mock())
    send(0)
    with playing() as running:
        wait_until(lambda: running.backlog.played == 4)
    assert [call.kwargs["learner"] for call in log.error.call_args_list] == ["fixed"] * 2


def test_the_projected_time_is_the_measured_pace_times_the_matches_left(playing, monkeypatch):
    now, seen = [0.0], []
    monkeypatch.setattr(ladder, "time", type("Time", (), {"monotonic": lambda: now[0]}))

    def before(learner):
        now[0] += 7

    publish = ladder.Ladder._publish

    def recording(self, stall):
        publish(self, stall)
        seen.append((self.backlog.left, self.backlog.seconds_left))

    monkeypatch.setattr(ladder.Ladder, "_publish", recording)
    with playing(before, replicates=4) as running:
        wait_until(lambda: running.backlog.played == 4)
    assert seen[:4] == [(4, None), (3, 21), (2, 14), (1, 7)]
