"""The public interface of the installed arena, as facts about named subjects."""

import ast
import dataclasses
import importlib
import inspect
import json
import pkgutil
import re
import typing
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import typer
from google.protobuf import descriptor_pb2 as proto
from pydantic import BaseModel

from arena_proto.bandit_arena import v1
from arena_server.cli import app
from arena_server.config.file import TournamentFile
from release.releases import arena

Facts = Iterator[tuple[str, str]]
Interface = Mapping[str, list[str]]

MODULES = [
    "arena_clients",
    "arena_clients.gymnasium",
    "arena_clients.learners.river",
    "arena_adversaries",
    "arena_adversaries.convex",
    "arena_server",
    "arena_server.attack",
]
REQUIRES = "requires "
"""Begins a fact that asks something of a user's program. These may go, and may not be added."""

_OPERATOR = re.compile(r"__(r?(add|sub|mul|truediv|matmul|pow|and)|neg|abs|contains|getitem)__")


def interface(scratch: Path) -> Interface:
    """All but the web routes, and the CSV of a store, which `stores.py` gets from real ones."""
    commands = _command("arena", typer.main.get_command(app))
    keys = _keys("file", TournamentFile)
    return gather([*_python(), *commands, *_specs(), *keys, *_protocol(), *_printed(scratch)])


def gather(facts: Iterable[tuple[str, str]]) -> Interface:
    subjects: dict[str, set[str]] = {}
    for subject, fact in facts:
        subjects.setdefault(subject, set()).add(fact)
    return {subject: sorted(subjects[subject]) for subject in sorted(subjects)}


def breaks(released: Interface, now: Interface) -> list[str]:
    """Each change that could stop a program written for `released`."""
    found = []
    for subject, facts in released.items():
        if subject not in now:
            found.append(f"{subject} is gone")
            continue
        lost, added = set(facts) - set(now[subject]), set(now[subject]) - set(facts)
        found += [f"{subject} has lost: {f}" for f in sorted(lost) if not f.startswith(REQUIRES)]
        found += [f"{subject} now {f}" for f in sorted(added) if f.startswith(REQUIRES)]
    return found


def fields(subject: str, document: Any, path: str = "") -> Facts:
    """The path of each field in some JSON, with its type unless it is null."""
    if isinstance(document, dict):
        for name, value in document.items():
            yield subject, f"{path}.{name}"
            yield from fields(subject, value, f"{path}.{name}")
    elif isinstance(document, list):
        for value in document:
            yield from fields(subject, value, f"{path}[]")
    elif document is not None:
        kind = {str: "text", bool: "true or false"}.get(type(document), "a number")
        yield subject, f"{path} is {kind}"


def _python() -> Facts:
    for name in MODULES:
        module = importlib.import_module(name)
        for public in module.__all__:
            yield name, f"has {public}"
            value, subject = getattr(module, public), f"{name}.{public}"
            if inspect.isfunction(value):
                yield from _parameters(subject, value)
            elif inspect.isclass(value):
                yield from _class(subject, value)


def _class(subject: str, cls: type) -> Facts:
    yield subject, "is a class"
    for base in cls.__mro__[1:-1]:
        if base.__module__ == "builtins":
            yield subject, f"extends {base.__name__}"
    for method in getattr(cls, "__abstractmethods__", ()):
        yield subject, f"{REQUIRES}a subclass to define {method}"
    if inspect.isfunction(cls.__init__):
        yield from _parameters(subject, cls)
    yield from _members(subject, cls)


def _members(subject: str, cls: type) -> Facts:
    for base in filter(_is_ours, cls.__mro__):
        for name in {*vars(base), *inspect.get_annotations(base)}:
            if not name.startswith("_") or _OPERATOR.fullmatch(name):
                yield subject, f"has {name}"
                member = inspect.getattr_static(cls, name, None)
                if inspect.isroutine(member) and callable(getattr(member, "__func__", member)):
                    yield from _parameters(f"{subject}.{name}", getattr(cls, name))
    # What a result holds is reached through it, as in `record.played[0].pairing.learner.label`.
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            for held in (field.type, *typing.get_args(field.type)):
                if dataclasses.is_dataclass(held):
                    yield from _members(f"{subject}.{field.name}", held)


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("arena_")


def _parameters(subject: str, function: Any) -> Facts:
    yield subject, "can be called"
    for position, p in enumerate(inspect.signature(function).parameters.values()):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            yield subject, f"takes more {p.kind.description} arguments"
            continue
        if p.kind != p.KEYWORD_ONLY:
            yield subject, f"{p.name} is argument {position}"
        if p.kind != p.POSITIONAL_ONLY:
            yield subject, f"takes {p.name}"
        if p.default is p.empty:
            yield subject, REQUIRES + p.name
        else:
            yield subject, f"{p.name}={getattr(p.default, '__qualname__', repr(p.default))}"


def _command(subject: str, command: Any) -> Facts:
    yield subject, "is a command"
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for p in command.params:
        name = f"argument {arguments.index(p)}" if p in arguments else p.opts[0]
        spellings = [] if p in arguments else [*p.opts, *p.secondary_opts]
        yield from ((subject, f"takes {each}") for each in [name, *spellings])
        yield subject, REQUIRES + name if p.required else f"{name}={p.default}"
        if p.multiple:
            yield subject, f"{name} can be repeated"
        if p not in arguments:
            yield subject, f"{name} takes {'no' if p.is_flag else 'a'} value"
        if p.envvar:
            yield subject, f"{name} is also {p.envvar}"
    for name, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{subject} {name}", inner)


def built_in_calls() -> dict[str, str]:
    """The parameters of each built-in, as `arena list` shows them."""
    return dict(re.findall(r"^  (\w+)(\(.*(?:\n {8}.*)*\))?$", arena("list"), re.MULTILINE))


def _specs() -> Facts:
    for name, parameters in built_in_calls().items():
        subject = f"spec {name}"
        yield subject, "is built in"
        given = ast.parse(f"def call{parameters or '()'}: ...").body[0].args
        defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
        for position, p in enumerate(given.args):
            yield subject, f"{p.arg} is argument {position}"
        everyone = zip(given.args + given.kwonlyargs, defaults + given.kw_defaults, strict=True)
        for p, default in everyone:
            yield subject, f"{p.arg}={ast.unparse(default)}" if default else REQUIRES + p.arg
        if given.kwarg:
            yield subject, "takes more keywords"


def _keys(subject: str, table: type[BaseModel]) -> Facts:
    for name, field in table.model_fields.items():
        yield subject, f"takes {name}"
        inner = list(_tables(field.annotation))
        if field.is_required():
            yield subject, REQUIRES + name
        elif not inner:
            yield subject, f"{name}={field.default!r}"
        for each in inner:
            yield from _keys(f"{subject}.{name}", each)


def _tables(annotation: Any) -> Iterator[type[BaseModel]]:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from _tables(inner)


def _protocol() -> Facts:
    for module in pkgutil.iter_modules(v1.__path__):
        if not module.name.endswith("_pb2"):
            continue
        descriptor = importlib.import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR
        file = proto.FileDescriptorProto.FromString(descriptor.serialized_pb)
        yield from _messages(file.package, file.message_type, file.enum_type)
        for service in file.service:
            for call in service.method:
                sent = "stream " * call.client_streaming + call.input_type
                answer = "stream " * call.server_streaming + call.output_type
                yield f"{file.package}.{service.name}", f"{call.name}({sent}) returns {answer}"


def _messages(scope: str, messages: Iterable[Any], enums: Iterable[Any]) -> Facts:
    for enum in enums:
        yield from ((f"{scope}.{enum.name}", f"{v.name} = {v.number}") for v in enum.value)
    for message in messages:
        subject = f"{scope}.{message.name}"
        yield subject, "is a message"
        for field in message.field:
            kind = field.type_name or field.Type.Name(field.type).removeprefix("TYPE_").lower()
            if field.label == field.LABEL_REPEATED:
                kind = f"repeated {kind}"
            elif field.proto3_optional:
                kind = f"optional {kind}"
            elif field.HasField("oneof_index"):
                kind = f"oneof {message.oneof_decl[field.oneof_index].name}: {kind}"
            yield subject, f"{kind} {field.name} = {field.number}"
        yield from _messages(subject, message.nested_type, message.enum_type)


def _printed(scratch: Path) -> Facts:
    (bot := scratch / "stray.py").write_text(
        "import arena_clients\nclass Stray(arena_clients.Learner):\n    def act(self): return 9"
    )
    short = "--horizon", 1000, "--seed", 1, "--workers", 1, "--in-process", "--json"
    for learner, adversary, flags, status in [
        (bot, "bernoulli", ["--disclose"], 1),
        ("fixed", "bernoulli", [], 0),
        ("fixed", "cone", [], 0),
    ]:
        seats = "--learner", learner, "--adversary", adversary, "--trace", scratch / "trace.csv"
        printed = arena("play", *seats, *flags, *short, status=status)
        yield from fields("arena play --json", json.loads(printed))
        header = (scratch / "trace.csv").read_text().splitlines()[0].split(",")
        subject = f"arena play --trace, against {adversary}"
        yield from ((subject, f"{name} is column {n}") for n, name in enumerate(header))
    found = arena("attack", "--learner", "fixed", "--budget", 5000, "--replicates", 2, *short)
    yield from fields("arena attack --json", json.loads(found))
