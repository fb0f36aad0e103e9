"""What a host takes away from a contest: the grade sheet, and the entrants' code."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from arena_proto.errors import InputError
from arena_server.contest import entrants, submissions
from arena_server.contest.terms import SEATS
from arena_server.report.export import CsvRow, standing_rows
from arena_server.store import Store

GRADES = (
    *("entrant", "seat", "version", "submitted", "score", "low", "high", "rank", "tied", "faults"),
    *("label", "spec", "against", "mean", "house", "matches", "void", "provisional"),
)
SAVED = ("entrant", "seat", "version", "submitted", "trial", "main", "folder")


def grade_rows(store: Store) -> Iterator[CsvRow]:
    """A row for each entry, and then one with only a name for each entrant who has none."""
    record, passed = store.record(curves=False), submissions.listed(store, trial="passed")
    latest = {(each.seat, each.entrant, each.strategy): each for each in passed}
    versions: dict[tuple[object, object], CsvRow] = {}
    for pairing in (played.pairing for played in record.played):
        for seat, entry in zip(SEATS, (pairing.learner, pairing.adversary), strict=True):
            if entry.entrant and (sent := latest.get((seat, entry.entrant, entry.strategy))):
                stamp = submissions.stamp(sent.submitted)
                versions[seat, entry.entrant] = {"version": sent.version, "submitted": stamp}
    for row in standing_rows(record):
        yield row | versions.get((row["seat"], row["entrant"]), {})
    entered = {entrant for _, entrant in versions}
    for name in entrants.entrants(store):
        if name not in entered:
            yield {"entrant": name}


def save_submissions(store: Store, root: Path) -> list[CsvRow]:
    """Write every version to `root`/ENTRANT/SEAT-VERSION, and return a row for each."""
    rows: list[CsvRow] = []
    for each in submissions.listed(store):
        folder = root / _folder_name(each.entrant) / f"{each.seat}-{each.version}"
        strategy = store.strategy(each.strategy)
        try:
            for name, content in strategy.files.items():
                path = folder / name.removeprefix(f"{strategy.folder}/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None
        stamp = submissions.stamp(each.submitted)
        values = each.entrant, each.seat, each.version, stamp, each.trial, each.main, str(folder)
        rows.append(dict(zip(SAVED, values, strict=True)))
    return rows


def _folder_name(entrant: str) -> str:
    """A name that is one folder on any system, and that no other entrant's can become."""
    return re.sub(r"[^\w .-]|^\.|\.$", lambda odd: quote(odd[0], "").replace(".", "%2E"), entrant)
