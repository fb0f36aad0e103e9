"""The `[languages]` and `[builds]` tables of a contest's file, and the languages built in."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, StrictStr

from arena_server.config.sections import Section, as_list

PYTHON = "python"
SOURCE = "{source}"
"""In a language's commands, this stands for the submitted file."""

_ALIASES = {"c++": "cpp", "js": "javascript", "node": "javascript", "py": PYTHON}
_COMMAND_LENGTH = 2_000


def language_key(name: str) -> str:
    """The key of the language that a person calls `name`, such as cpp for C++."""
    return _ALIASES.get(key := name.strip().lower(), key)


def _as_line(value: object) -> object:
    words = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if words and isinstance(value, list) else value


def _a_command(line: str) -> str:
    if not line.strip() or len(line) > _COMMAND_LENGTH:
        raise ValueError(f"a command has 1 to {_COMMAND_LENGTH:,} characters")
    if odd := re.search(r"[^\S \t\n]|[\x00-\x08\x0e-\x1f]", line):
        raise ValueError(f"a command cannot hold the character {odd[0]!a}")
    return line.strip()


def _one_program(line: str) -> str:
    try:
        first = shlex.split(line)[0]
    except ValueError as error:
        raise ValueError(f"the command cannot be read ({str(error).lower()})") from None
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|\\.""", "", line)
    if "\n" in line or re.search(r"[|&;<>$`*]", unquoted) or re.match(r"\w+=|$", first):
        raise ValueError(
            'the command is one program and its arguments, as in "./bot 0.1". '
            'Put anything more in a script, and run "sh start.sh"'
        )
    return line


def _a_suffix(suffix: str) -> str:
    if not re.fullmatch(r"\.[\w+]{1,20}", suffix) or suffix.lower() in (".py", ".zip", ".toml"):
        raise ValueError(f'"{suffix}" is no ending for a language\'s files; ".go" would be one')
    return suffix.lower()


ShellLine = Annotated[StrictStr, BeforeValidator(_as_line), AfterValidator(_a_command)]
RunLine = Annotated[ShellLine, AfterValidator(_one_program)]


class Language(Section):
    """How one source file becomes a bot. `sample` is a program that tests the toolchain."""

    name: Annotated[StrictStr, Field(min_length=1, max_length=40)]
    suffixes: Annotated[
        list[Annotated[StrictStr, AfterValidator(_a_suffix)]],
        BeforeValidator(as_list),
        Field(min_length=1),
    ]
    build: ShellLine | None = None
    run: RunLine
    sample: StrictStr | None = None

    def commands(self, source: str) -> tuple[str | None, str]:
        """The commands that build and run the file `source`."""
        # A compiler would take a name such as -o.c or @list.c for an option.
        word = shlex.quote(f"./{source}" if source[0] in "-@+" else source)
        return self.build and self.build.replace(SOURCE, word), self.run.replace(SOURCE, word)


BUILT_IN = {
    "c": Language(
        name="C",
        suffixes=[".c"],
        build="gcc -O2 -o bot -x c {source} -lm",
        run="./bot",
        sample="#include <stdio.h>\nint main(void) { return fflush(stdout); }\n",
    ),
    "cpp": Language(
        name="C++",
        suffixes=[".cpp", ".cc", ".cxx"],
        build="g++ -O2 -std=c++20 -o bot -x c++ {source}",
        run="./bot",
        sample="#include <new>\nint main() { ::operator delete(::operator new(1)); }\n",
    ),
    "javascript": Language(
        name="JavaScript",
        suffixes=[".js", ".mjs", ".cjs"],
        build="node --check {source}",
        run="node {source}",
        sample='require("node:readline");\n',
    ),
    "rust": Language(
        name="Rust",
        suffixes=[".rs"],
        build="rustc -O --edition 2021 -C strip=debuginfo --crate-name bot -o bot {source}",
        run="./bot",
        sample="fn main() {}\n",
    ),
}


def _with_built_ins(written: object) -> object:
    """The host's table laid over the built-in languages. False removes one."""
    if not isinstance(written, Mapping):
        raise ValueError(f"a [section] is due, not {written!r}")
    languages: dict[str, Any] = dict(BUILT_IN)
    for name, value in written.items():
        key = language_key(str(name))
        if key == PYTHON:
            raise ValueError("Python is always on offer, and [sandbox] names its interpreter")
        if isinstance(value, Mapping):
            known = BUILT_IN[key].model_dump() if key in BUILT_IN else {"name": name.title()}
            languages[key] = {**known, **value}
        elif key not in BUILT_IN:
            raise ValueError(
                f'"{name}" is none of {", ".join(BUILT_IN)}; to add a language, give '
                f"[languages.{name}] its suffixes, build and run"
            )
        elif value is False:
            languages.pop(key, None)
        elif value is not True:
            raise ValueError(f"{name} is true, false or a [languages.{name}], not {value!r}")
    return languages


def _distinct(languages: dict[str, Language]) -> dict[str, Language]:
    owners: dict[str, str] = {}
    for key, language in languages.items():
        for suffix in language.suffixes:
            if (owner := owners.setdefault(suffix, key)) != key:
                raise ValueError(f"both {owner} and {key} have the suffix {suffix}")
    return languages


Languages = Annotated[
    dict[str, Language], BeforeValidator(_with_built_ins), AfterValidator(_distinct)
]


class BuildsSection(Section):
    """The limits of one build. `output_mb` and `files` bound the folder that it leaves."""

    cpu_seconds: Annotated[StrictInt, Field(ge=1, le=10**6)] = 60
    wall_seconds: Annotated[StrictInt, Field(ge=1, le=10**6)] = 300
    memory_mb: Annotated[StrictInt, Field(ge=256, le=2**20)] = 2048
    disk_mb: Annotated[StrictInt, Field(ge=1, le=2**20)] = 256
    processes: Annotated[StrictInt, Field(ge=16, le=4096)] = 256
    output_mb: Annotated[StrictInt, Field(ge=1, le=256)] = 32
    files: Annotated[StrictInt, Field(ge=1, le=100_000)] = 1_000

    def __str__(self) -> str:
        return (
            f"{self.cpu_seconds:,} s of CPU time, {self.wall_seconds:,} s in all, "
            f"{self.memory_mb:,} MB of memory, {self.disk_mb:,} MB of disk and no network, and may "
            f"leave {self.output_mb:,} MB in {self.files:,} files"
        )
