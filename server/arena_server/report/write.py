"""The report: one self-contained HTML page, and on request its figures and tables for a paper."""

from collections.abc import Sequence
from pathlib import Path

from arena_server.model.pairings import Record
from arena_server.report.contents import contents
from arena_server.report.figures import check_formats, save_figures
from arena_server.report.latex import latex_standings
from arena_server.report.page import page
from arena_server.report.selection import keep_only


def write_report(
    record: Record, folder: Path, *, only: Sequence[str] = (), figures: Sequence[str] = ()
) -> Path:
    """Write `folder/report.html` and return its path.

    `only` keeps the entries with those labels, and all of a seat that it does not name. `figures`
    names formats in which to save each figure under `folder/figures`, beside `standings.tex`.
    """
    check_formats(figures)
    report = contents(keep_only(record, only))
    path = folder / "report.html"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(page(report, filtered=bool(only)), encoding="utf-8")
    if figures:
        save_figures(report.charts(), folder / "figures", figures)
        latex = latex_standings(record.name, report.standings)
        (folder / "standings.tex").write_text(latex, encoding="utf-8")
    return path
