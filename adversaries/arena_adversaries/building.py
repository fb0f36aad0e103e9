"""Building an adversary, its losses and its delay, from a spec."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

from arena_adversaries.adversary import Adversary, LaneAdversary
from arena_adversaries.bot import AdversaryBot
from arena_adversaries.delay import Delay
from arena_adversaries.delays import DELAYS
from arena_adversaries.losses import ADVERSARIES
from arena_adversaries.per_lane import OwnSplit, PerLaneDelay, is_delay, lane_delay
from arena_adversaries.sources.lanes import LaneSource
from arena_adversaries.sources.simple import SimpleSource
from arena_clients.building import Builder, Factory, unpickled
from arena_proto.spec import Spec, StrategyKind, parse


def adversary_bot(recipe: Spec | Factory, every_row: bool = False) -> AdversaryBot:
    """With `every_row`, one that has memory sends even the rows that are its baseline's.

    A lane must, since its rows go in one message with those of other lanes.
    """
    builder = Builder(ADVERSARIES, DELAYS, _lift)
    recipe, named = _without_delay(unpickled(recipe))
    delay = builder.build(named, DELAYS) if isinstance(named, Spec) else named
    source: LaneSource | SimpleSource = builder.build(recipe)
    if isinstance(source, LaneSource):
        source.every_row = every_row and not source.oblivious
    if delay is not None:
        return AdversaryBot(source, lane_delay(delay))
    if isinstance(source, LaneSource):
        return AdversaryBot(source, lane_delay(source.adversary.delay))
    first = source.adversaries[0]
    if type(first).split is Adversary.split and is_delay(kept := getattr(first, "delay", None)):
        return AdversaryBot(source, lane_delay(kept))
    return AdversaryBot(source, OwnSplit(source.adversaries))


def _without_delay(recipe: Spec | Factory) -> tuple[Spec | Factory, object]:
    """The user's own losses take any delay too, without naming it as a parameter."""
    if isinstance(recipe, Spec):
        if recipe.kind is StrategyKind.FILE and isinstance(recipe.kwargs.get("delay"), Spec):
            kwargs = dict(recipe.kwargs)
            named = kwargs.pop("delay")
            return replace(recipe, kwargs=kwargs), named
    elif isinstance(recipe, partial) and "delay" in recipe.keywords:
        parameters = inspect.signature(recipe.func).parameters.values()
        if not any(p.name == "delay" or p.kind is p.VAR_KEYWORD for p in parameters):
            keywords = dict(recipe.keywords)
            delay = keywords.pop("delay")
            rest = partial(recipe.func, *recipe.args, **keywords)
            return rest, parse(delay) if isinstance(delay, str) else delay
    return recipe, None


def _lift(first: Any, another: Factory) -> Any:
    match first:
        case Adversary():
            return SimpleSource(first, another)
        case LaneAdversary():
            return LaneSource(first)
        case Delay():
            return PerLaneDelay(first, another)
    return first
