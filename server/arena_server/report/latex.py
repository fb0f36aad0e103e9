"""The standings as LaTeX tables."""

from collections.abc import Iterator, Sequence

from arena_proto.escaping import printable
from arena_server.standings import Standing, Standings, text

_ESCAPES = str.maketrans(
    {
        **{special: "\\" + special for special in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "-": "-{}",
        "−": "$-$",
        "–": "--",
    }
)


def latex_standings(name: str, tables: Sequence[Standings]) -> str:
    """A `table` for each point of the sweep, to `\\input` in a document that loads booktabs."""
    lines = [r"% Needs \usepackage{booktabs}."]
    for table in tables:
        lines += ["", *_table(name, table)]
    return "\n".join(lines) + "\n"


def _table(name: str, table: Standings) -> Iterator[str]:
    house = text.has_entrants(table)
    others = ["95% interval", "Mean", *["House"] * house, "Faults"]
    title = ", ".join(filter(None, [name, text.settings(table.point)]))
    caption = " ".join([f"{title or 'Standings'}: mean policy regret.", *text.notes(table)])
    yield r"\begin{table}"
    yield r"\centering"
    yield rf"\caption{{{_escaped(caption)}}}"
    yield rf"\begin{{tabular}}{{llr{'r' * len(others)}}}"
    yield r"\toprule"
    yield _row(["Rank", "Learner", "Worst", *others])
    yield r"\midrule"
    yield from (_place(place, house) for place in table.learners)
    yield r"\midrule"
    yield _row(["Rank", "Adversary", "Forced", *others])
    yield r"\midrule"
    yield from (_place(place, house) for place in table.adversaries)
    yield r"\bottomrule"
    yield r"\end{tabular}"
    yield r"\end{table}"


def _place(place: Standing, house: bool) -> str:
    status = text.status(place)
    return _row(
        [
            text.rank(place),
            f"{place.entry.label} ({status})" if status else place.entry.label,
            text.number(place.score),
            text.interval(place.interval),
            text.number(place.mean),
            *[text.number(place.house)] * house,
            f"{place.faults:,}",
        ]
    )


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _escaped(words: str) -> str:
    return printable(words).translate(_ESCAPES)
