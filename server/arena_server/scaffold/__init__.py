"""`arena new`: a first bot, copied from `starters` under the user's own name."""

import keyword
import re
import sys
from pathlib import Path

from arena_proto.errors import InputError
from arena_proto.rules import Seat

__all__ = ["write_new", "write_starter"]

# A bot's folder comes first on its import path, so a file with one of these names hides a module.
_MODULES = sys.stdlib_module_names | {"google", "grpc", "gymnasium", "numpy", "river", "scipy"}


def write_starter(seat: Seat, name: str) -> Path:
    """Write a working bot to `name`, with or without its `.py`. Nothing is overwritten."""
    path = Path(name.removesuffix(".py") + ".py").expanduser()
    if not re.fullmatch(r"\w[\w -]*", stem := path.name.removesuffix(".py")):
        raise InputError(f'cannot call a bot "{stem}"; use letters, digits, "_" and "-"')
    if stem in _MODULES or stem.startswith("arena_"):
        raise InputError(f"{path.name} would hide the module {stem} from your bot; try my_{stem}")
    source = (Path(__file__).with_name("starters") / f"{seat}.py").read_text(encoding="utf-8")
    write_new(path, source.replace("Starter", _class_name(stem)))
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


def _class_name(stem: str) -> str:
    name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[-_ ]", stem))
    taken = keyword.iskeyword(name) or name in ("Adversary", "Hold", "Learner")
    for candidate in ("" if taken else name, f"My{name}"):
        if candidate.isidentifier():
            return candidate
    return "Mine"
