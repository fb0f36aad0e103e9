"""One pairing, played over some replicates: `arena play`."""

import os
from pathlib import Path

from arena_proto.needs import Settings
from arena_proto.rules import ADVERSARY, LEARNER, Body, Memory, as_whole
from arena_server.model.pairings import Series
from arena_server.model.refusals import check_counts
from arena_server.processes.room import cores
from arena_server.referee.setup import new_key
from arena_server.scheduling.planner import Planner, pair
from arena_server.scheduling.scheduler import Progress, play_jobs
from arena_server.scheduling.trace import tracing
from arena_server.seating.drivers import choose_driver
from arena_server.strategies import Recipe
from arena_server.strategies.arrays import Array
from arena_server.strategies.entries import enter
from arena_server.tournaments.tracebacks import Tracebacks


def play(
    learner: Recipe,
    adversary: Recipe | Array,
    *,
    arms: int | None = None,
    body: Body | None = None,
    dimension: int | None = None,
    lipschitz: float | None = None,
    horizon: int | None = None,
    span: int | None = None,
    memory: Memory | None = None,
    disclose: bool = False,
    seed: int | str | None = None,
    replicates: int = 1,
    lanes: int | None = None,
    workers: int | None = None,
    move_seconds: float | None = None,
    in_process: bool = False,
    trace: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Series:
    """Play `learner` against `adversary`. Each is a spec or a class; the keywords are the flags.

    The adversary can also be a `table`, or an array or a DataFrame of losses.

    Bad input raises an `InputError` before anything is played. A bot's fault raises nothing: it
    is in the match's result, and its traceback is printed on standard error.
    """
    settings = Settings(
        arms=arms,
        body=body,
        dimension=dimension,
        lipschitz=lipschitz,
        horizon=horizon,
        span=span,
        memory=memory,
        disclose=disclose,
    )
    replicates = as_whole(replicates)
    check_counts(replicates=replicates, lanes=lanes, workers=workers)
    planner = Planner(choose_driver(in_process, move_seconds))
    learners = planner.enter([enter(LEARNER, learner, Path())])
    adversaries = planner.enter([enter(ADVERSARY, adversary, Path())])
    with tracing(Path(trace) if trace else None) as parts:
        planner.greet()
        rules = planner.rules(settings, adversaries, learners)
        key = new_key() if seed is None else str(seed)
        [pairing] = pair(learners, adversaries, lambda *_: rules, key, replicates)
        workers = workers or cores()
        matches, tracebacks = [], Tracebacks()
        jobs = [planner.job(s, parts) for s in planner.streams([pairing], None, lanes, workers)]
        for _, results in play_jobs(jobs, workers, progress):
            tracebacks.show(pairing, results)
            matches += results
    return Series(pairing, tuple(sorted(matches, key=lambda match: match.replicate)))
