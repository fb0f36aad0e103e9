"""Building a strategy from its spec."""

import inspect
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from arena_clients.bot import LearnerBot
from arena_clients.catalog import Catalog
from arena_clients.learners import LEARNERS
from arena_clients.per_lane import lift_learner
from arena_clients.user_files import load_class
from arena_proto.errors import InputError, suggest
from arena_proto.spec import Spec, StrategyKind, Value, split_target

Factory = Callable[[], Any]


@dataclass(frozen=True)
class Builder:
    """Turns specs into objects.

    The outer call is looked up in `seat`, and calls among its arguments in `nested`.
    `lift(first, another)` puts a strategy of the simple form into the array form, with `another` to
    make one for each lane.
    """

    seat: Catalog
    nested: Catalog
    lift: Callable[[Any, Factory], Any]

    def build(self, recipe: Spec | Factory, catalog: Catalog | None = None) -> Any:
        """The strategy of a spec, or of a function that makes one, in the array form."""
        catalog = catalog or self.seat
        recipe = unpickled(recipe)
        if isinstance(recipe, Spec):
            another = self._factory(recipe, catalog)
        else:
            another, call = recipe, partial(recipe)  # A partial of a partial is one partial.
            if inspect.isclass(call.func):
                check_call(call.func.__name__, call.func, call.args, call.keywords)
        first = another()
        if not isinstance(first, catalog.bases):
            base = catalog.bases[0].__name__
            raise InputError(f"{type(first).__name__} is no {catalog.noun}: it must extend {base}")
        return self.lift(first, another)

    def _factory(self, spec: Spec, catalog: Catalog) -> Factory:
        make, args = _find(spec, catalog)
        title = make.__name__ if spec.kind is StrategyKind.FILE else spec.name
        check_call(title, make, args, spec.kwargs)

        def factory() -> Any:
            values = [self._argument(value) for value in args]
            named = {name: self._argument(value) for name, value in spec.kwargs.items()}
            try:
                return make(*values, **named)
            except InputError as error:
                raise InputError(f"{title}: {error}") from None

        return factory

    def _argument(self, value: Value) -> Any:
        if isinstance(value, list):
            return [self._argument(item) for item in value]
        return self.build(value, self.nested) if isinstance(value, Spec) else value


def _find(spec: Spec, catalog: Catalog) -> tuple[Callable[..., Any], tuple[Value, ...]]:
    """What `spec` calls, and with which positional arguments."""
    if spec.kind is StrategyKind.FILE:
        path, name = split_target(str(spec.args[0]) if spec.args else "")
        return load_class(Path(path), name, catalog.bases, catalog.noun), spec.args[1:]
    if make := catalog.find(spec.name):
        return make, spec.args
    way_out = suggest(spec.name, catalog.names())
    raise InputError(f'no {catalog.noun} is called "{spec.name}"; {way_out}')


def check_call(
    title: str, make: Callable[..., Any], args: tuple[Value, ...], kwargs: dict[str, Value]
) -> None:
    if inspect.isabstract(make):
        missing = " and ".join(sorted(make.__abstractmethods__))  # type: ignore[attr-defined]
        raise InputError(f"{title} must define {missing}")
    signature = inspect.signature(make)
    parameters = signature.parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    for name in kwargs:
        if name not in parameters and not takes_any:
            raise InputError(f'{title} has no parameter "{name}"; {suggest(name, parameters)}')
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"{title}: {error}") from None


def unpickled(recipe: Spec | Factory) -> Spec | Factory:
    """`recipe`, or the class that it stands for, found where the caller of `play` would find it."""
    if not isinstance(recipe, Spec) or recipe.kind is not StrategyKind.CLASS:
        return recipe
    search_path, payload = pickle.loads(Path(str(recipe.args[0])).read_bytes())
    sys.path.extend(folder for folder in search_path if folder not in sys.path)
    factory: Factory = pickle.loads(payload)
    return factory


def learner_bot(recipe: Spec | Factory) -> LearnerBot:
    return LearnerBot(Builder(LEARNERS, LEARNERS, lift_learner).build(recipe))
