import pytest
from typer.testing import CliRunner

from arena_proto.errors import InputError
from arena_server.cli import app
from arena_server.reproduce.runs import play_file, tournament_files
from commands import arena_here


def copy(folder, name, *changes):
    """A user's edited copy of a packaged file."""
    content = tournament_files()[name].read_text(encoding="utf-8")
    for old, new in changes:
        assert old in content
        content = content.replace(old, new)
    (folder / f"{name}.toml").write_text(content, encoding="utf-8")
    return folder / f"{name}.toml"


@pytest.mark.parametrize(
    ("adversary", "status", "judgement"), [("parity", 0, "holds"), ("bernoulli", 1, "fails")]
)
def test_a_claim_is_printed_and_drawn_and_sets_the_exit_status(
    tmp_path, adversary, status, judgement
):
    copy(tmp_path, "parity", ("4_000", "40"), ("256", "32"), ('["parity"]', f'["{adversary}"]'))
    done = arena_here("reproduce", 1, "--files", ".", "--workers", 1, cwd=tmp_path)
    assert done.returncode == status, done.stderr
    words = " ".join(done.stdout.split())
    assert f"{judgement} Policy regret predicted exactly 0 in every match measured 0 in" in words
    assert f"{judgement.capitalize()}: 1 " in words
    written = tmp_path / "arena-reproduce"
    assert {path.name for path in written.iterdir()} == {"parity", "figures"}
    figures = {path.name for path in (written / "figures").iterdir()}
    assert figures == {"theorem-1.pdf", "theorem-1.png"}


def test_a_quick_run_stops_at_100_000_rounds_and_a_full_one_plays_only_the_rest(tmp_path):
    file = tmp_path / "long.toml"
    file.write_text(
        'replicates = 1\nlearners = "fixed"\nadversaries = "bernoulli"\n'
        "[game]\nhorizon = [1e4, 1e5, 2e5]"
    )

    def rounds_played(quick):
        totals = [0]
        play_file(file, tmp_path, quick=quick, workers=1, progress=lambda _, n: totals.append(n))
        return totals[-1]

    assert [rounds_played(quick) for quick in (True, False, False)] == [110_000, 200_000, 0]


@pytest.mark.parametrize(
    ("words", "file", "said"),
    [
        (["7"], None, "there is no claim 7"),
        (["--figures", "pgn"], None, 'did you mean "png"'),
        (["--files", "."], None, "has no .toml file"),
        (["--files", "."], "gap.toml", 'did you mean "gaps"'),
        (["--files", "."], "grudge.toml", "learners is missing"),
    ],
)
def test_bad_input_is_refused_before_anything_is_played(tmp_path, monkeypatch, words, file, said):
    monkeypatch.chdir(tmp_path)
    if file:
        (tmp_path / file).write_text("")
    with pytest.raises(InputError, match=said):
        CliRunner().invoke(app, ["reproduce", *words], catch_exceptions=False)
    assert not (tmp_path / "arena-reproduce").exists()
