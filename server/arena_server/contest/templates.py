"""`arena new course` and `arena new competition`: a commented contest file to start from."""

import secrets
from pathlib import Path
from typing import Literal

from arena_server.scaffold import write_new

_FILES = {"course": "course.toml", "competition": "open.toml"}


def write_template(kind: Literal["course", "competition"], name: str) -> Path:
    """The copy gets a join code of its own, since anyone can read the template."""
    text = Path(__file__).with_name(_FILES[kind]).read_text(encoding="utf-8")
    path = Path(name.removesuffix(".toml") + ".toml").expanduser()
    write_new(path, text.replace('# join_code = ""', f'join_code = "{secrets.token_hex(6)}"'))
    return path
