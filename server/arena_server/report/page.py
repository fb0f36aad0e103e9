"""Filling in the HTML templates."""

from collections.abc import Callable, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.colors import to_hex

from arena_proto.escaping import printable
from arena_server.model.pairings import Record
from arena_server.report.charts import opening_chart
from arena_server.report.contents import Contents, PointSection
from arena_server.report.figures import data_url
from arena_server.report.style import HEAT
from arena_server.standings import Cell, Standing, text
from arena_server.standings.bootstrap import DRAWS


def page(report: Contents, *, filtered: bool) -> str:
    """The report as HTML. It is `filtered` if entries were left out before ranking."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        text=text,
        data_url=data_url,
        opening_chart=opening_chart,
        scale=_scale,
        shaded_matrix=_shaded_matrix,
    )
    played = report.record.played
    return templates.get_template("report.html").render(
        report=report,
        filtered=filtered,
        draws=DRAWS,
        matches=sum(len(each.matches) for each in played),
        to_play=sum(max(each.pairing.replicates - len(each.matches), 0) for each in played),
        replicates=sorted({each.pairing.replicates for each in played}),
        seeds=list(dict.fromkeys(each.pairing.key for each in played)),
        rules=_rules(report.record),
        arms=_arms(report.record),
    )


def _printable(value: object) -> object:
    is_users = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value)) if is_users else value


def _scale(places: Sequence[Standing]) -> Callable[[float], str]:
    """Where a regret lies, as a percentage, on an axis that holds zero and all these intervals."""
    values = [0.0, *(end for p in places for end in p.interval or [p.score or 0.0])]
    low, width = min(values), max(max(values) - min(values), 1e-6)
    return lambda value: f"{(value - low) / width:.2%}"


def _shaded_matrix(point: PointSection) -> list[list[tuple[Cell | None, str]]]:
    """Each cell with its colour, which runs from zero to the largest mean."""
    rows = [
        [point.table.matrix.cell(row.entry.label, a.entry.label) for a in point.adversaries]
        for row in point.learners
    ]
    top = max(1.0, *((cell and cell.mean) or 0.0 for row in rows for cell in row))
    shades = [to_hex(HEAT(step / 32)) for step in range(33)]
    return [
        [(cell, shades[round(32 * max((cell and cell.mean) or 0.0, 0.0) / top)]) for cell in row]
        for row in rows
    ]


def _arms(record: Record) -> dict[tuple[str, ...], list[str]]:
    """Each list of names for the arms, with the adversaries that give it."""
    found: dict[tuple[str, ...], list[str]] = {}
    entries = {each.pairing.adversary.label: each.pairing.adversary for each in record.played}
    for label, entry in entries.items():
        if names := record.arm_names.get(entry.strategy):
            found.setdefault(tuple(names), []).append(label)
    return found


def _rules(record: Record) -> dict[str, list[str]]:
    """The rules in words, each with the adversaries that played under them."""
    by_adversary: dict[str, dict[str, dict[str, None]]] = {}
    for label, rules in dict.fromkeys(
        (played.pairing.adversary.label, played.pairing.rules) for played in record.played
    ):
        for name, value in rules.to_dict().items():
            by_adversary.setdefault(label, {}).setdefault(name, {})[text.setting(value)] = None
    groups: dict[str, list[str]] = {}
    for label, taken in by_adversary.items():
        words = ", ".join(f"{name} {' / '.join(values)}" for name, values in taken.items())
        groups.setdefault(words, []).append(label)
    return groups
