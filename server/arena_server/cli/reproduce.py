"""`arena reproduce`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena_proto.errors import InputError
from arena_proto.escaping import printable
from arena_server.cli import options
from arena_server.cli.progress import showing_progress

if TYPE_CHECKING:
    from rich.console import Console

    from arena_server.reproduce.claim import Assessment


_STYLES = {"holds": "green", "fails": "bold red", "not judged": "yellow", "no verdict": "dim"}


def reproduce(
    claims: Annotated[
        list[int] | None,
        typer.Argument(
            metavar="CLAIM",
            help="1 Theorem 1, 2 Theorem 2, 3 Corollary 1, 4 Corollary 2, 5 Theorem 3, "
            "6 earlier work.  [default: all]",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Stop at 100,000 rounds, too few for some claims.")
    ] = False,
    store: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder for the stores and the figures.")
    ] = Path("arena-reproduce"),
    files: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Its .toml files replace the built-in ones, by name."),
    ] = None,
    figures: Annotated[
        list[str] | None,
        typer.Option(metavar="FORMAT", help="pdf, svg or png. Repeatable.  [default: pdf, png]"),
    ] = None,
    workers: options.Workers = None,
) -> None:
    """Measure the paper's claims. Exits 1 if one fails. Run again, it plays what is missing."""
    from rich.console import Console

    from arena_server.report.figures import check_formats, save_figures
    from arena_server.reproduce.claim import Judgement
    from arena_server.reproduce.claims import CLAIMS
    from arena_server.reproduce.runs import Run, play_file, tournament_files

    numbers = list(dict.fromkeys(claims or CLAIMS))
    for number in numbers:
        if number not in CLAIMS:
            raise InputError(f"there is no claim {number}; they go from 1 to {len(CLAIMS)}")
    formats = figures or ["pdf", "png"]
    check_formats(formats)
    known = tournament_files(files)

    console = Console()
    runs: dict[str, Run] = {}
    judgements: dict[Judgement, list[int]] = {}
    for number in numbers:
        claim = CLAIMS[number]
        for name in (name for name in claim.tournaments if name not in runs):
            print(f"Playing {known[name].name}", file=sys.stderr)
            try:
                with showing_progress() as progress:
                    runs[name] = play_file(
                        known[name], store / name, quick=quick, workers=workers, progress=progress
                    )
            except KeyboardInterrupt:
                print("Stopped. The same command plays what is missing.", file=sys.stderr)
                raise
        assessment = claim.assess(runs)
        _print_claim(console, f"{number}. {claim.title}", assessment)
        save_figures(assessment.charts, store / "figures", formats)
        judgements.setdefault(assessment.judgement, []).append(number)

    for judgement, judged in judgements.items():
        print(f"{judgement.capitalize()}: {', '.join(map(str, judged))}")
    print(f"The figures are in {store / 'figures'}")
    raise typer.Exit(Judgement.FAILS in judgements)


def _print_claim(console: "Console", heading: str, assessment: "Assessment") -> None:
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    table.add_column(width=max(map(len, _STYLES)))
    table.add_column(overflow="fold")
    for measurement in assessment.measurements:
        figures = Table.grid(padding=(0, 2))
        figures.add_column(style="dim", no_wrap=True)
        figures.add_column(overflow="fold")
        figures.add_row("predicted", Text(printable(measurement.predicted)))
        figures.add_row("measured", Text(printable(measurement.measured)))
        judgement = Text(measurement.judgement, _STYLES[measurement.judgement])
        table.add_row(judgement, Text(printable(measurement.subject)))
        table.add_row("", figures)
    console.print(Text(heading, "bold"), table, sep="\n")
    console.line()
