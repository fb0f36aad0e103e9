"""The disk and the solver that a server's practice matches share."""

import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import pytest

import serving
from arena_adversaries.building import adversary_bot
from arena_clients.building import learner_bot
from arena_clients.connection import Address, Ticket, take_seat
from arena_clients.lobby import reserve
from arena_proto.rules import Rules
from arena_proto.spec import parse
from arena_server.config.contest import LimitsSection
from arena_server.practice.capacity import Allowance, Capacity
from arena_server.practice.lobby import CalledOff, Caller, Lobby
from arena_server.referee.resources import Stopped
from arena_server.seating.private_service import private_service
from commands import wait_until


def test_a_caller_may_have_half_of_the_disk_until_its_matches_end():
    capacity = Capacity(100)
    first, second, bob, cy = (Allowance(capacity, name) for name in ("ada", "ada", "bob", "cy"))
    first.take_disk(30)
    second.take_disk(20)
    with pytest.raises(Stopped, match="one caller's"):
        second.take_disk(1)
    bob.take_disk(50)
    with pytest.raises(Stopped, match="is full"):
        cy.take_disk(1)
    first.close()
    cy.take_disk(30)
    with pytest.raises(Stopped, match="is full"):
        cy.take_disk(1)


def queued(capacity):
    return sum(map(len, list(capacity._solvers.values())))


def test_callers_take_turns_at_the_solver_however_many_matches_each_has():
    capacity, order = Capacity(0), []

    def solve(caller):
        allowance = Allowance(capacity, caller)
        with allowance.solving():
            for _ in range(3):
                order.append(caller)
                allowance.pause()

    with ThreadPoolExecutor(4) as threads, Allowance(capacity, "host").solving():
        for count, caller in enumerate("aaab", 2):
            threads.submit(solve, caller)
            wait_until(lambda count=count: queued(capacity) == count)
        assert order == []
    assert "".join(order) == "abababaaaaaa"


def test_a_match_that_waits_for_the_solver_can_be_stopped():
    capacity = Capacity(0)
    waiting = Allowance(capacity, "bob")
    with ThreadPoolExecutor(1) as thread, Allowance(capacity, "ada").solving():
        turn = thread.submit(waiting.solving().__enter__)
        wait_until(lambda: queued(capacity) == 2)
        waiting.stop("gone")
        assert isinstance(turn.exception(60), Stopped)
    assert queued(capacity) == 0


@asynccontextmanager
async def lobby_of(rules, **limits):
    async with private_service() as service:
        lobby = Lobby(service, None, rules, LimitsSection(**limits))
        yield lobby, Address(service.address)
        await lobby.close()


async def room_match(lobby, address, adversary):
    async def sit(seat, build):
        caller = Caller(seat, None, "here")
        with lobby.in_room(caller, "room"):
            ticket = Ticket(address, seat, await caller.ticket)
        await take_seat(ticket, build)
        return await caller.end

    learner = sit("learner", lambda: learner_bot(parse("fixed")))
    return await asyncio.gather(learner, sit("adversary", lambda: adversary_bot(parse(adversary))))


def test_a_match_with_no_room_on_disk_is_called_off_and_a_played_one_frees_its_room():
    async def main():
        # Half of this holds one baseline of 100 rounds as bits, and none as doubles.
        async with lobby_of(rules, practice_disk_gb=600 / 2**30) as place:
            return [await room_match(*place, spec) for spec in specs]

    specs = "fatigue", "bernoulli", "bernoulli"
    rules = Rules(arms=2, horizon=100, span=2, memory=1)
    refused, *played = asyncio.run(main())
    assert [type(end) for end in refused] == [CalledOff, CalledOff]
    assert "temporary disk" in str(refused[0])
    assert [end.faults for ends in played for end in ends] == [()] * 4


CONVEX = """
learners = ["fixed"]
adversaries = ["quadratic"]
replicates = 1
game = { body = "ball", dimension = 2, horizon = 4 }
"""

# The real server, but for a search that takes steps for ever in practice, and logs that it does.
ENDLESS = """
import structlog
from arena_server.cli import main
from arena_server.referee.convex import solver

def search(space, objective, gap, wall=1):
    structlog.get_logger("arena_server").info("searching")
    while True:
        objective.allowed += 1
        objective.curved(0 * objective.total.linear, 0.1)
    yield

solver.newton.search = search
main()
"""


def test_a_search_ends_when_its_caller_leaves_and_when_the_server_does(monkeypatch, tmp_path):
    async def play_until_the_search(number, then=lambda: None):
        with reserve(server.remote(), "adversary") as reservation:
            seat = take_seat(reservation.ticket, lambda: adversary_bot(parse("cone")))
            playing = asyncio.create_task(seat)
            await asyncio.to_thread(wait_until, lambda: len(server.events("searching")) == number)
            await asyncio.to_thread(then)
            playing.cancel()
            await asyncio.gather(playing, return_exceptions=True)

    def terminate():
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0

    monkeypatch.setattr(serving, "ARENA", [serving.ARENA[0], "-c", ENDLESS])
    with serving.serving(tmp_path, CONVEX, "--open") as server:
        try:
            asyncio.run(play_until_the_search(1))
            wait_until(lambda: server.events("practice called off"))
            asyncio.run(play_until_the_search(2, terminate))
        finally:
            server.process.kill()
    assert "Traceback" not in server.log
