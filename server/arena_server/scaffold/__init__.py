"""`arena new`: a first bot, copied from `starters` under the user's own name."""

import keyword
import re
import shlex
import sys
from pathlib import Path

from arena_proto.errors import InputError, suggest
from arena_proto.rules import Seat
from arena_proto.spec import StrategyKind
from arena_server.config.languages import BUILT_IN, PYTHON, language_key

__all__ = ["SUFFIXES", "local_commands", "starter", "write_new", "write_starter"]

SUFFIXES = {PYTHON: ".py", **{key: language.suffixes[0] for key, language in BUILT_IN.items()}}
"""The languages that have starters."""

# A bot's folder comes first on its import path, so a file with one of these names hides a module.
_MODULES = sys.stdlib_module_names | {"google", "grpc", "gymnasium", "numpy", "river", "scipy"}


def starter(seat: Seat, language: str = PYTHON, name: str = "starter") -> str:
    """The source of a working bot called `name`, in one of the languages of `SUFFIXES`."""
    file = Path(__file__).with_name("starters") / f"{seat}{SUFFIXES[language]}"
    return file.read_text(encoding="utf-8").replace("Starter", _class_name(name))


def write_starter(seat: Seat, name: str, language: str | None = None) -> Path:
    """Write a working bot to `name`, with or without its suffix. Nothing is overwritten.

    With no `language`, it is that of the suffix, or else Python.
    """
    key = language_key(language) if language else _language_of(name)
    if (suffix := SUFFIXES.get(key)) is None:
        raise InputError(f'there is no starter in "{language}"; {suggest(key, SUFFIXES)}')
    path = Path(name.removesuffix(suffix) + suffix).expanduser()
    if not re.fullmatch(r"\w[\w -]*", stem := path.name.removesuffix(suffix)):
        raise InputError(f'cannot call a bot "{stem}"; use letters, digits, "_" and "-"')
    if key == PYTHON and (stem in _MODULES or stem.startswith("arena_")):
        raise InputError(f"{path.name} would hide the module {stem} from your bot; try my_{stem}")
    write_new(path, starter(seat, key, stem))
    return path


def write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise InputError(f"{error.filename} is there already; choose another name") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def local_commands(path: Path) -> tuple[str | None, str]:
    """The command that builds the starter at `path` as a contest would, and then its spec."""
    if (key := _language_of(path.name)) == PYTHON:
        return None, path.as_posix()
    build, run = BUILT_IN[key].commands(path.as_posix())
    if run != "./bot":
        return None, str(StrategyKind.STDIO.spec(*shlex.split(run)))
    program = path.with_suffix("").as_posix()
    program = program if path.is_absolute() else f"./{program}"
    build = build and build.replace("-o bot", f"-o {shlex.quote(program)}", 1)
    return build, str(StrategyKind.STDIO.spec(program))


def _language_of(name: str) -> str:
    return next((key for key, suffix in SUFFIXES.items() if name.endswith(suffix)), PYTHON)


def _class_name(stem: str) -> str:
    name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_ ]", stem))
    taken = keyword.iskeyword(name) or name in ("Adversary", "Hold", "Learner")
    for candidate in ("" if taken else name, f"My{name}"):
        if candidate.isidentifier():
            return candidate
    return "Mine"
