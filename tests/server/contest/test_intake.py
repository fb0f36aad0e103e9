"""The bounds on loading uploads. Threads stand in for the workers, and `Gate` for the sandbox."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from arena_proto.errors import HostError, InputError
from arena_proto.messages import Failure, Hello
from arena_server.config.contest import LimitsSection
from arena_server.config.sandbox import SandboxSection
from arena_server.contest import intake, submissions
from arena_server.contest.intake import Intake
from arena_server.contest.ladder import Ladder
from arena_server.contest.phases import move_on, phase_of
from arena_server.model.refusals import NotNow, OverLimit
from arena_server.people import enrolment
from arena_server.sandbox import Sandbox
from arena_server.seating.drivers import OverGrpc
from commands import wait_until
from serving import learner, zipped


class Gate:
    """Answers every load with `hello`, once it is open."""

    def __init__(self):
        self.open, self.loads, self.hello = threading.Event(), [], Hello()
        self.open.set()

    def greet(self, bots):
        self.loads += bots
        assert self.open.wait(60)
        if isinstance(self.hello, Exception):
            raise self.hello
        return [self.hello]


@pytest.fixture
def gate():
    return Gate()


@pytest.fixture
def threads(gate):
    with ThreadPoolExecutor(16) as threads:
        yield threads
        gate.open.set()


@pytest.fixture
def taking(store, terms, gate, threads, monkeypatch):
    monkeypatch.setattr(intake.Pool, "submit", lambda _, task, tell: threads.submit(task.run, tell))
    for name in ("ada", "bob", "eve"):
        enrolment.invite(store, name)
    return Intake(store, terms, gate)


def send(taking, note="", entrant="ada", seat=None):
    return taking.submit(entrant, "bot.py", learner(top=f"# {note}").encode(), seat, None)


def test_nothing_is_loaded_for_a_named_seat_a_repeat_or_an_upload_that_is_refused(
    taking, gate, store
):
    assert [send(taking, note, seat="learner").version for note in "abc"] == [1, 2, 3]
    assert send(taking, "c").version == 3
    with pytest.raises(OverLimit, match="3 submissions in 24 hours"):
        send(taking, "d")
    move_on(store, "open", "closing")
    with pytest.raises(NotNow):
        send(taking, entrant="bob")
    assert not gate.loads


def test_loads_that_fail_cost_no_submission_and_have_a_limit_of_their_own(taking, gate, store):
    gate.hello = HostError("no room")
    with pytest.raises(HostError, match=r"--seat.*no room"):
        send(taking)
    gate.hello = Hello(failure=Failure("broken"))
    for _ in range(3):
        with pytest.raises(InputError, match="broken"):
            taking.submit("ada", "bot.py", b"1 / 0", None, None)
    with pytest.raises(OverLimit, match="no seat was found for 3"):
        send(taking)
    assert (len(gate.loads), submissions.listed(store)) == (1 + 3 * 2, [])
    gate.hello = Hello()
    assert send(taking, seat="learner").version == send(taking, entrant="bob").version == 1


def test_an_entrant_loads_one_at_a_time_in_order_and_the_server_two(taking, gate, threads):
    def begin(*arguments):
        waiting = sum(map(len, taking._waiting.values()))
        sent = threads.submit(send, taking, *arguments)
        wait_until(lambda: sum(map(len, taking._waiting.values())) > waiting)
        return sent

    gate.open.clear()
    first = begin("a")
    wait_until(lambda: gate.loads)
    later = [begin("b"), begin("c", "ada", "learner"), begin("d")]
    with pytest.raises(OverLimit, match="4 uploads waiting"):
        send(taking, "e")
    others = [begin("bob", "bob")]
    wait_until(lambda: len(gate.loads) == 2)
    others.append(begin("eve", "eve"))
    enrolment.invite(taking._store, "joe")
    assert send(taking, entrant="joe", seat="learner").version == 1
    assert [b"# bob" in bot.files["/submission/bot.py"] for bot in gate.loads] == [False, True]
    gate.open.set()
    assert [sent.result().version for sent in (first, *later[:2], *others)] == [1, 2, 3, 1, 1]
    assert isinstance(later[2].exception(), OverLimit)


def test_an_upload_that_is_loading_at_the_close_is_kept_and_the_final_waits_for_it(
    taking, gate, threads, store, terms
):
    gate.open.clear()
    sent = threads.submit(send, taking)
    wait_until(lambda: gate.loads)
    loading = datetime.now(UTC)
    move_on(store, "open", "closing")
    assert Ladder(store, terms, None, 1, taking.busy)._phase() == phase_of(store) == "closing"
    gate.open.set()
    assert loading - timedelta(minutes=5) < sent.result().submitted < loading
    assert submissions.awaiting_trial(store)
    assert not taking.busy()


def test_a_worker_ends_a_load_at_the_start_up_limit_and_goes_on_to_read_zips(store, terms):
    enrolment.invite(store, "ada")
    code = "import time\ntime.sleep(600)"
    clock = LimitsSection(startup_seconds=1.0).clock
    taking = Intake(store, terms, OverGrpc(Sandbox("none", SandboxSection()), clock))
    try:
        with pytest.raises(InputError, match="took more than 1 s to start"):
            taking.submit("ada", "bot.py", code.encode(), None, None)
        folder = zipped({"main.py": "", "mine.py": learner()})
        assert taking.submit("ada", "a.zip", folder, "learner", None).main == "mine.py"
        with pytest.raises(OverLimit, match="201 files"):
            taking.submit(
                "ada", "a.zip", zipped(dict.fromkeys(map(str, range(201)), "")), None, None
            )
    finally:
        taking.close()
    with pytest.raises(HostError, match="the server is stopping"):
        send(taking)
