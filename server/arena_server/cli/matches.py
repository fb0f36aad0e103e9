"""Single matches, in the terminal."""

import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from arena_proto.escaping import printable
from arena_proto.messages import Fault
from arena_server.model.pairings import Pairing, Series
from arena_server.model.results import Result

_ROWS = 10
_FIGURES = {
    "loss": "loss",
    "policy_regret": "policy regret",
    "pseudo_regret": "pseudo-regret",
    "switches": "switches",
}


def print_series(series: Series) -> None:
    print_heading(series.pairing)
    print_matches(series.matches)
    print_faults([series])


def print_matches(matches: Sequence[Result], figures: Sequence[str] = tuple(_FIGURES)) -> None:
    shown = {str(match.replicate): match for match in matches[:_ROWS]}
    table = match_table("replicate", shown, figures)
    if len(matches) > _ROWS:
        table.add_row("…")
    if len(matches) > 1:
        table.add_section()
        table.add_row(f"mean of {len(matches)}", *(_mean(matches, name) for name in figures))
        table.caption = "± is one standard error"
    Console().print(table)


def print_heading(pairing: Pairing) -> None:
    rules = ", ".join(f"{name} {value}" for name, value in pairing.rules.to_dict().items())
    print(printable(f"{pairing.learner.label} against {pairing.adversary.label}"))
    print(printable(f"{rules}, seed {pairing.key}"))


def match_table(
    first_column: str, matches: Mapping[str, Result], figures: Sequence[str] = tuple(_FIGURES)
) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for column in (first_column, *(_FIGURES[figure] for figure in figures)):
        table.add_column(column, justify="right")
    for name, match in matches.items():
        table.add_row(name, *(_figure(getattr(match, figure)) for figure in figures))
    return table


def print_faults(played: Iterable[Series]) -> bool:
    """Print each bot's first fault and how many more it has, and say whether there were any."""
    first: dict[str, Fault] = {}
    counts: Counter[str] = Counter()
    for series in played:
        for fault in (fault for match in series.matches for fault in match.faults):
            bot = f"{fault.seat} {getattr(series.pairing, fault.seat).label}"
            first.setdefault(bot, fault)
            counts[bot] += 1
    for bot, fault in first.items():
        more = f" (and in {counts[bot] - 1} more matches)" if counts[bot] > 1 else ""
        print(printable(f"Fault by the {bot} in round {fault.round}{more}: {fault.reason}"))
    return bool(first)


def _figure(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,}" if isinstance(value, int) else f"{value:z,.2f}"


def _mean(matches: Sequence[Result], figure: str) -> str:
    values = [value for match in matches if (value := getattr(match, figure)) is not None]
    if len(values) < 2:
        return "–"
    error = statistics.stdev(values) / len(values) ** 0.5
    return f"{statistics.fmean(values):z,.1f} ± {error:,.1f}"
