"""Record the installed arena as a release, which the tests here then hold every later one to.

    PYTHONPATH=tests .venv/bin/python -m release.record

It writes tests/release/VERSION, which is committed and never edited:

    interface.json  the public names, arguments, flags, specs, keys, JSON fields and protocol
    routes.json     the web routes, and their fields
    built_ins.json  each built-in's figures on a fixed seed
    code.sha256     a hash of its code, which no other code may share a version with
    stores.zip      two stores, their inputs, and their exports before and after playing on
"""

import contextlib
import json
import os
import re
import shutil
import socket
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import arena_server
from release import built_ins, stores
from release.interface import built_in_calls, interface
from release.releases import HERE, code_digest

# A store keeps the paths of its bots, so it is written where any machine could have written it.
NEUTRAL = Path("/tmp/arena-recording")


def main() -> None:
    if (target := HERE / version("bandit-arena")).exists():
        sys.exit(f"{target.name} is recorded already; a new release needs a new version")
    words = set(re.findall(r"\w+", json.dumps(built_ins.CASES)))
    if unplayed := built_in_calls().keys() - words:
        sys.exit(f"add a case for {', '.join(sorted(unplayed))} to built_ins.py")
    NEUTRAL.mkdir()
    os.environ |= {"TMPDIR": str(NEUTRAL), "PYTHONDONTWRITEBYTECODE": "1"}
    tempfile.tempdir, sys.dont_write_bytecode = str(NEUTRAL), True
    try:
        shutil.copytree(_record(), target)
    finally:
        shutil.rmtree(NEUTRAL)
    print(f"Recorded {target}")


def _record() -> Path:
    kept, later, out = NEUTRAL / "study", NEUTRAL / "later", NEUTRAL / "out"
    shutil.copytree(HERE / "inputs", kept, ignore=shutil.ignore_patterns("__pycache__"))
    out.mkdir()
    (out / "code.sha256").write_text(code_digest() + "\n")
    stores.write_tournament(kept)
    stores.write_contest(kept)
    stores.write_closed_contest(kept)
    shutil.copytree(kept, later)
    _keep_exports(later, kept / "exported")
    stores.play_tournament_on(later)
    _write(out / "routes.json", stores.play_contest_on(later))
    _keep_exports(later, kept / "played_on")
    _check_neutral(kept)
    shutil.make_archive(str(out / "stores"), "zip", kept)

    _write(out / "interface.json", interface(later))
    with contextlib.chdir(later):
        played = {json.dumps(case): built_ins.figures(case) for case in built_ins.CASES}
    _write(out / "built_ins.json", played)
    return out


def _keep_exports(source: Path, folder: Path) -> None:
    folder.mkdir()
    for store in ("tournament", "contest", "closed"):
        for name, text in stores.exports(source / store).items():
            (folder / f"{store}-{name}.csv").write_text(text, encoding="utf-8")


def _check_neutral(folder: Path) -> None:
    places = sys.prefix, sys.base_prefix, HERE.parents[1], Path(arena_server.__file__).parents[2]
    for path in filter(Path.is_file, folder.rglob("*")):
        for local in (*(f"{place}/" for place in (*places, Path.home())), socket.gethostname()):
            if len(local) > 4 and local.encode() in path.read_bytes():
                sys.exit(f"{path} names {local}, which is this machine's")


def _write(path: Path, subjects: dict[str, object]) -> None:
    """JSON with a line for each subject."""
    lines = [f"{json.dumps(name)}: {json.dumps(facts)}" for name, facts in subjects.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
