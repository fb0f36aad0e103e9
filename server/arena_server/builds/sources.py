"""From an upload's files to a program and the commands that build and run it. Nothing is run."""

import hashlib
import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from pydantic import StrictStr

from arena_proto.errors import InputError, suggest
from arena_proto.escaping import printable
from arena_proto.rules import Seat
from arena_proto.spec import StrategyKind, parse
from arena_server.config.file import parse_toml
from arena_server.config.languages import BUILT_IN, Language, RunLine, ShellLine, language_key
from arena_server.config.sections import Section
from arena_server.store.builds import Build
from arena_server.strategies import Strategy
from arena_server.strategies.bundles import FOLDER, unwrapped

MANIFEST = "bot.toml"
_MANIFEST_BYTES = 2**14


class Manifest(Section):
    language: StrictStr
    build: ShellLine | None = None
    run: RunLine


@dataclass(frozen=True, kw_only=True)
class Source(Strategy):
    """A program as it was submitted. `main` is its one source file, or else its manifest."""

    main: str
    build: Build


def on_offer(languages: Mapping[str, Language]) -> str:
    names = [f"{each.name} ({each.suffixes[0]})" for each in languages.values()]
    return f"this contest takes {', '.join(['Python (.py)', *names])}{'' if names else ' only'}"


def language_of(name: str, languages: Mapping[str, Language]) -> str | None:
    """The key of the language of the file `name`."""
    suffix = PurePosixPath(name).suffix.lower()
    return next((key for key, each in languages.items() if suffix in each.suffixes), None)


def read_source(
    files: Mapping[str, bytes],
    seat: Seat | None,
    main: str | None,
    languages: Mapping[str, Language],
) -> Source | None:
    """The program in `files`, or None if they are to be read as a Python bot."""
    if main and re.search(r"\.py(:|$)", main):
        return None
    named = unwrapped(files)
    if (main := main or _find_main(named, languages)) is None:
        return None
    if main not in named:
        raise InputError(f'there is no file "{printable(main[:80])}"; {suggest(main[:60], named)}')
    if main.lower() == MANIFEST:
        key, (command, run) = _read_manifest(main, named[main], languages)
    elif found := language_of(main, languages):
        key, (command, run) = found, languages[found].commands(main)
    else:
        raise InputError(
            f'"{printable(main[:80])}" is in no language on offer; {on_offer(languages)}'
        )
    if b"\0" in named[main]:
        raise _not_utf8(main)
    if seat is None:
        name = languages[key].name
        raise InputError(f"a bot in {name} needs its seat named (--seat learner or adversary)")

    program, *arguments = shlex.split(run)
    if "/" in program:  # As a whole path, it is found wherever the files are put.
        program = posixpath.normpath(posixpath.join(FOLDER, program))
    spec = StrategyKind.STDIO.spec(program, *arguments)
    if parse(str(spec)) != spec:  # The store keeps it as text.
        raise InputError(f"the command {run[:80]!r} cannot be kept; put it in a script")
    identity = hashlib.sha256(repr((seat, main, key, command, str(spec))).encode())
    for name, data in named.items():
        identity.update(hashlib.sha256(name.encode()).digest() + hashlib.sha256(data).digest())
    return Source(
        seat=seat,
        id=identity.hexdigest()[:32],
        spec=spec,
        folder=FOLDER,
        files={f"{FOLDER}/{name}": data for name, data in named.items()},
        main=main,
        build=Build(key, command),
    )


def _find_main(files: Mapping[str, bytes], languages: Mapping[str, Language]) -> str | None:
    python = any(name.endswith(".py") for name in files)
    for name, data in files.items():
        # A Python bot may keep settings of its own under this name.
        keys = set(re.findall(rb"(?m)^\W{0,9}(language|run)\W{0,40}=", data[:_MANIFEST_BYTES]))
        if name.lower() == MANIFEST and (len(keys) == 2 or not python):
            return name
    if python:
        return None
    sources = [name for name in files if language_of(name, {**BUILT_IN, **languages})]
    if len(sources) == 1:
        return sources[0]
    if sources:
        raise InputError(
            f"there are {len(sources):,} source files, so add a {MANIFEST} that says how to build "
            "and run them, or name the one to build (--main)"
        )
    raise InputError(
        f"there is no .py file in this submission, no other source file and no {MANIFEST}; "
        + on_offer(languages)
    )


def _read_manifest(
    name: str, content: bytes, languages: Mapping[str, Language]
) -> tuple[str, tuple[str | None, str]]:
    if len(content) > _MANIFEST_BYTES:
        raise InputError(f"{name} is past the limit of {_MANIFEST_BYTES // 2**10} KiB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise _not_utf8(name) from None
    try:
        manifest = Manifest.read(parse_toml(text, name), name)
    except InputError as error:
        raise InputError(printable(str(error))[:600]) from None  # It must fit in a gRPC status.
    keys = {each.name.lower(): key for key, each in languages.items()}
    key = keys.get(wanted := language_key(manifest.language), wanted)
    if key not in languages:
        asked = printable(manifest.language[:40])
        remedy = "a Python bot needs no manifest" if key == "python" else on_offer(languages)
        raise InputError(f'{name} asks for the language "{asked}", but {remedy}')
    return key, (manifest.build, manifest.run)


def _not_utf8(name: str) -> InputError:
    return InputError(
        f'"{printable(name[:80])}" is not UTF-8 text; save it with the encoding UTF-8'
    )
