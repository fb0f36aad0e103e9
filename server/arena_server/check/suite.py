"""The probes, in order. Processes are dear, so one match serves several of them.

Where a failure could have two causes, one more match is played to tell them apart.
"""

import itertools
from collections.abc import Callable, Iterator

from arena_proto.errors import InputError
from arena_proto.messages import Hello
from arena_proto.needs import Settings
from arena_proto.rules import LEARNER, UNBOUNDED
from arena_server.check import advice, compare
from arena_server.check.edges import edges, main_rules
from arena_server.check.sparring import Sparring, Taped
from arena_server.check.verdict import Finding, Verdict
from arena_server.hosting.hosts import Host
from arena_server.referee import SharedStreamFault
from arena_server.referee.setup import new_key
from arena_server.scheduling.job import most_lanes
from arena_server.standings import text
from arena_server.strategies import Strategy

MATCH, CLOCK, SUMS = "a whole match", "the clock", "sums above 1"
SEED, LANES, MEMORY = "the same seed", "lanes", "bounded memory"

_CALM = 1  # The variant of a learner's partner that delays nothing.
_REPLICATES = (0, 1, 2)
_SAME = Finding(SEED, "passed", "the same match in a fresh process")

Difference = Callable[[Taped, Taped], str | None]


def check(
    strategy: Strategy,
    settings: Settings,
    host: Host,
    *,
    brief: bool = False,
    seed: str | None = None,
    hello: Hello | None = None,
) -> Verdict:
    """Try `strategy` under the rules that `settings` fix, and at the edges of the others.

    A `brief` check plays two short matches, on one lane. `hello` saves starting the bot to hear
    it again. Raises an `InputError` if the bot cannot be built, or its needs refuse the rules.
    """
    sparring = Sparring(strategy, host, new_key() if seed is None else seed)
    hello = hello or host.greet([strategy])[0]
    return Verdict(strategy.seat, tuple(_probes(sparring, hello, settings, brief)), sparring.key)


def _probes(sparring: Sparring, hello: Hello, settings: Settings, brief: bool) -> Iterator[Finding]:
    seat, needs = sparring.strategy.seat, hello.needs
    if failure := hello.failure:
        if failure.bad_input:
            raise InputError(failure.reason)
        silent = sparring.strategy.spec.name == "program" and not failure.details
        way_out = advice.HELLO if silent else advice.FOR_KIND[failure.kind]
        yield Finding("starting", "failed", failure.reason, failure.details, way_out)
        return
    rules = main_rules(seat, needs, settings, brief)
    first = sparring.play(rules)
    if first.fault:
        yield _blame(sparring, first)
        return
    yield _played(MATCH, first)
    yield Finding(CLOCK, "passed", f"{first.seconds:.1f} s, with both bots' start and the referee")
    lanes = hello.lanes and not brief and most_lanes(rules) >= len(_REPLICATES)
    if seat == LEARNER:
        yield _sums(first)
        yield from _repeat(sparring, first, compare.learner_difference, lanes)
    elif brief and rules.memory not in (0, UNBOUNDED):
        yield from _brief_audit(sparring, first)
    else:
        same, *in_lanes = _repeat(sparring, first, compare.adversary_difference, lanes)
        audit = _audit(sparring, first, same, (1, 2))
        # A loss that remembers too much also tends to notice where lanes cut its turns.
        yield from [same, audit] if audit.outcome == "failed" else [same, *in_lanes, audit]
    if not brief:
        for name, edge, hint in edges(rules, needs, settings):
            yield _played(name, sparring.play(edge), hint)


def _played(probe: str, match: Taped, hint: str = "") -> Finding:
    rules = text.settings(match.rules.to_dict())
    if not (fault := match.fault):
        return Finding(probe, "passed", rules)
    where = "its baseline" if match.result.void else f"round {fault.round:,}"
    way_out = f"{advice.FOR_KIND[fault.kind]} {hint}".strip()
    evidence = fault.details or fault.reason
    probe = CLOCK if fault.kind in advice.SLOW and probe == MATCH else probe
    return Finding(probe, "failed", f"at fault in {where}, with {rules}", evidence, way_out)


def _blame(sparring: Sparring, match: Taped) -> Finding:
    """The first match's fault, laid to large sums if it does not happen without them."""
    assert match.fault
    suspect = sparring.strategy.seat == LEARNER and match.tape.sums.max() > 1
    if (
        suspect
        and match.fault.kind not in advice.SLOW
        and not sparring.play(match.rules, _CALM).fault
    ):
        return _played(SUMS, match, advice.SUMS)
    return _played(MATCH, match)


def _sums(match: Taped) -> Finding:
    if (largest := match.tape.sums.max()) > 1:
        return Finding(SUMS, "passed", f"up to {largest:.3g}")
    return Finding(SUMS, "untried", "none arose under these rules")


def _repeat(
    sparring: Sparring, first: Taped, difference: Difference, lanes: bool
) -> Iterator[Finding]:
    """Play `first` again. If it comes out the same beside other lanes, it would alone too."""
    mixed = None
    if lanes:
        try:
            mixed = difference(first, sparring.play(first.rules, replicates=_REPLICATES))
        except SharedStreamFault as fault:
            mixed = f"at fault on {len(_REPLICATES)} lanes: {fault}"
    same = _same(first, sparring.play(first.rules), difference) if mixed or not lanes else _SAME
    yield same
    if lanes and same.outcome == "passed":
        if mixed:
            yield Finding(LANES, "failed", mixed, advice=advice.LANES)
        else:
            yield Finding(LANES, "passed", "the same match beside two other replicates")


def _same(first: Taped, again: Taped, difference: Difference) -> Finding:
    if again.fault:
        return _played(SEED, again, advice.SEED)
    found = difference(first, again)
    return Finding(SEED, "failed", found, advice=advice.SEED) if found else _SAME


def _audit(sparring: Sparring, first: Taped, same: Finding, variants: tuple[int, ...]) -> Finding:
    if first.rules.memory == 0:
        return Finding(MEMORY, "passed", "at memory 0 the referee holds every loss to the baseline")
    if first.rules.memory == UNBOUNDED:
        return Finding(MEMORY, "untried", "the memory is unbounded")
    if same.outcome == "failed":
        return Finding(MEMORY, "untried", "its losses must first follow from its seed")
    return _windows([first, *(sparring.play(first.rules, variant) for variant in variants)])


def _brief_audit(sparring: Sparring, first: Taped) -> Iterator[Finding]:
    """One more match serves both probes, since the histories have a common opening."""
    other = sparring.play(first.rules, 1)
    audit = _windows([first, other])
    again = other if audit.outcome != "failed" else sparring.play(first.rules)
    same = _same(first, again, compare.adversary_difference)
    yield same
    yield audit if same.outcome == "passed" else _audit(sparring, first, same, ())


def _windows(matches: list[Taped]) -> Finding:
    for match in matches:
        if match.fault:
            return _played(MEMORY, match)
    compared = 0
    for one, other in itertools.combinations(matches, 2):
        if found := compare.long_memory(one, other):
            return Finding(MEMORY, "failed", *found, advice.MEMORY)
        compared += len(compare.same_window(one, other))
    if not compared:
        return Finding(MEMORY, "untried", "the horizon is too short for this memory")
    rounds = text.counted(compared, "unsettled round")
    return Finding(MEMORY, "passed", f"{rounds} cost the same after different histories")
