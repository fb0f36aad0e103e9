"""Remote bots at one real server."""

import asyncio
import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import grpc
import psutil
import pytest
import trustme
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from arena_adversaries.building import adversary_bot
from arena_clients import entering
from arena_clients.building import learner_bot
from arena_clients.connection import take_seat
from arena_clients.lobby import published, reserve
from arena_clients.remote import Remote
from arena_proto.bandit_arena.v1 import referee_pb2 as pb
from arena_proto.bandit_arena.v1.referee_pb2_grpc import RefereeServiceStub
from arena_proto.errors import HostError, InputError
from arena_proto.rules import Rules
from arena_proto.spec import parse
from commands import arena, wait_until
from serving import CONTEST, learner, serving

PRACTICE = f"""{CONTEST}
[contest]
practice = ["coins", "patient", {{ spec = "bernoulli(means=[0, 1, 1])", label = "sure" }}]

[limits]
practice_per_entrant = 2
streams_per_address = 20
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("practice"), PRACTICE, "--open") as server:
        yield server


def play(remote, seat, spec, **opponent):
    build = learner_bot if seat == "learner" else adversary_bot
    with reserve(remote, seat, **opponent) as reservation:
        asyncio.run(take_seat(reservation.ticket, lambda: build(parse(spec))))
        return reservation.outcome()


def first_message(channel, ticket):
    """What a learner that asks for lanes hears first. It then hangs up."""
    hello = pb.PlayLearnerRequest(hello=pb.Hello(ticket=ticket.code, lanes=True))
    return next(RefereeServiceStub(channel).PlayLearner(iter([hello])))


def test_connect_plays_a_local_learner_against_the_house(server):
    words = "--server", server.address, "--against", "sure", "--replicates", 2, "--json"
    done = arena("connect", "fixed(arm=1)", *words)
    assert [match["policy_regret"] for match in json.loads(done.stdout)["matches"]] == [200, 200]
    assert done.returncode == 0


def test_connect_shows_a_crash_to_its_author_and_exits_1(server, tmp_path):
    (tmp_path / "bot.py").write_text(learner("print('thinking') or 1 / 0"))
    done = arena("connect", "bot.py", "--server", server.address, "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["matches"][0]["fault"]["seat"] == "learner"
    assert ("1 / 0" in done.stderr, "thinking" in done.stderr, done.returncode) == (True, True, 1)


def test_connect_seats_a_program_opposite_the_opponent_that_it_names(server, tmp_path):
    (tmp_path / "bot.py").write_text(
        "import os, runpy\nos.environ['ARENA_SPEC'] = 'bernoulli(means=[1, 1, 1])'\n"
        "runpy.run_module('arena_adversaries', run_name='__main__')"
    )
    program = f'program("{sys.executable}", "bot.py")'
    done = arena(
        "connect", program, "--server", server.address, "--against", "patient", cwd=tmp_path
    )
    assert ("200.00" in done.stdout, done.returncode) == (True, 0)


def test_a_learner_and_an_adversary_meet_in_a_room_whose_seats_hold_one_each(server):
    waiting = Event()
    with ThreadPoolExecutor() as threads:
        first = threads.submit(
            play, server.remote(), "learner", "fixed(arm=2)", room="r", waiting=waiting.set
        )
        assert waiting.wait(60)
        with pytest.raises(InputError, match='learner\'s seat in the room "r" is taken'):
            play(server.remote(), "learner", "fixed", room="r")
        second = play(server.remote(), "adversary", "bernoulli(means=[0, 0, 1])", room="r")
    assert first.result() == second
    assert second.policy_regret == 200


def test_a_bot_that_leaves_a_room_frees_its_seat(server):
    def sat_down_and_left():
        try:
            play(server.remote(), "learner", "fixed", room="left", waiting=sys.exit)
        except (InputError, SystemExit) as end:
            return isinstance(end, SystemExit)

    assert sat_down_and_left()
    wait_until(sat_down_and_left)


def test_each_match_has_one_lane_a_seed_of_its_own_and_a_ticket_that_works_once(server):
    remote, seeds = server.remote(), []
    with remote.address.blocking_channel() as channel:
        for _ in range(3):
            with reserve(remote, "learner") as reservation:
                seeds += first_message(channel, reservation.ticket).start.seeds
        with pytest.raises(grpc.RpcError, match="has been used"):
            first_message(channel, reservation.ticket)
    assert len(seeds) == len(set(seeds)) == 3


@pytest.mark.parametrize(
    "name", ["bernoulli", "patient", 'table("contest.toml")', "bot.py", 'program("true")']
)
def test_a_name_from_the_network_picks_only_what_the_host_published(server, name):
    with pytest.raises(InputError, match="the house has no adversary"):
        play(server.remote(), "learner", "fixed", against=name)


def test_a_bot_that_cannot_play_under_the_rules_is_told_so(server):
    assert published(server.remote()).rules == Rules(arms=3, horizon=200, span=2, memory=1)
    with pytest.raises(HostError, match="the adversary needs arms to be exactly 2"):
        play(server.remote(), "adversary", "parity")


def test_an_entrant_who_stalls_at_the_limit_is_refused_more_and_holds_up_nobody(server):
    ada = server.remote("ada")
    with reserve(ada, "learner"), reserve(ada, "learner"):
        with pytest.raises(InputError, match="you are at the limit of 2 practice matches"):
            play(ada, "learner", "fixed")
        assert not play(server.remote("bob"), "learner", "fixed").faults


def test_an_address_is_refused_calls_past_its_limit(server):
    remote, hang_up = server.remote("cy"), Event()

    def refusal():
        try:
            return not entering.status(remote)
        except InputError as error:
            return str(error)

    with remote.address.blocking_channel() as channel, ExitStack() as stack:
        stack.callback(hang_up.set)
        silent = []

        def refusal_beside_silent_calls():
            # One that arrives while the probe is open is itself refused, so it is replaced.
            for _ in range(20 - sum(not call.done() for call in silent)):
                silent.append(RefereeServiceStub(channel).PlayLearner(iter(hang_up.wait, True)))
            return refusal()

        assert "your address has 20 calls open" in wait_until(refusal_beside_silent_calls)
        hang_up.set()
        wait_until(lambda: all(call.done() for call in silent))
    assert not refusal()


def test_without_a_token_a_caller_can_read_the_leaderboard_but_not_enter(server):
    assert entering.leaderboard(server.remote()).name == "Course"
    for remote in (server.remote(), Remote.at(server.address, "arena_guess")):
        with pytest.raises(InputError, match="token"):
            entering.submit(remote, "bot.py", learner().encode())
        with pytest.raises(InputError, match="token"):
            entering.submission(remote, "learner", 1)


def test_the_server_answers_health_checks_and_reflection(server):
    with server.remote().address.blocking_channel() as channel:
        for service in ("", "bandit_arena.v1.LobbyService"):
            request = health_pb2.HealthCheckRequest(service=service)
            answer = health_pb2_grpc.HealthStub(channel).Check(request)
            assert answer.status == answer.SERVING
        database = ProtoReflectionDescriptorDatabase(channel)
        ours = [name for name in database.get_services() if name.startswith("bandit_arena")]
        files = [database.FindFileContainingSymbol(name) for name in ours]
    names = {service.name for file in files for service in file.service}
    assert names == {"RefereeService", "LobbyService", "ContestService"}


def test_a_server_under_tls_lets_in_only_entrants_who_trust_it_and_stops_cleanly(tmp_path):
    authority, roots, pem = trustme.CA(), tmp_path / "roots.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(roots)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    with serving(tmp_path, CONTEST, "--tls-cert", pem, "--tls-key", pem) as server:
        token = server.remote("ada").token
        assert not play(Remote.at(server.address, token, roots=roots), "learner", "fixed").faults
        with pytest.raises(InputError, match="needs the token"):
            play(Remote.at(server.address, roots=roots), "learner", "fixed")
        for tls, remedy in ((False, "add --tls"), (True, "--tls-roots")):
            with pytest.raises(HostError, match=remedy):
                published(Remote.at(server.address, token, tls))
        started = psutil.Process(server.process.pid).children(recursive=True)
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait() == 0
    wait_until(lambda: not any(map(alive, started)))
    assert server.events("stopped")


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
