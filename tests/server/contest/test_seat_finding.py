"""An upload that names no seat. The bots are these tests' own, so they are loaded in process."""

import pytest

from arena_proto.errors import InputError
from arena_server.config.contest import LimitsSection
from arena_server.contest.seat_finding import SeatFinding
from arena_server.contest.uploads import read_upload
from arena_server.seating.drivers import InProcess
from arena_server.strategies.bundles import main_of
from serving import adversary, learner, zipped

HEIR = "from arena_clients.learners.exp3 import Exp3\nclass Heir(Exp3): ...\n"
MIXED = learner(top="class Log: ...").replace("(Learner)", "(Log, Learner)")
RIVAL = adversary(top="class Log: ...").replace("Mine(Adversary)", "Rival(Log, Adversary)")
BOTH = learner() + adversary().replace("Mine", "Other")


def found(files, main=None):
    bots = read_upload("bot.zip", zipped(files), None, main, LimitsSection())
    seat = SeatFinding(bots, InProcess()).run(None)
    return next(f"{seat} {main_of(bot)}" for bot in bots if bot.seat == seat)


@pytest.mark.parametrize(
    ("code", "seat"),
    [
        (MIXED, "learner"),
        (HEIR, "learner"),
        (learner().replace("(Learner)", "(\n    Learner,\n)"), "learner"),
        (
            learner().replace("Learner\n", "Learner as Base\n").replace("(Learner)", "(Base)"),
            "learner",
        ),
        ("\ufeff" + MIXED.replace("\n", "\r\n"), "learner"),
        ("# Unlike class Old(Learner), this one pays.\n" + RIVAL, "adversary"),
        ("class OnlineLearner: ...\nclass Model(OnlineLearner): ...\n" + RIVAL, "adversary"),
        (learner() + RIVAL, "learner"),
        (adversary() + HEIR, "adversary"),
    ],
)
def test_a_files_seat_is_found_however_its_class_is_written(code, seat):
    assert found({"mine.py": code}) == f"{seat} mine.py"


@pytest.mark.parametrize(
    ("files", "main", "bot"),
    [
        ({"a.py": adversary(), "l.py": learner()}, "a.py", "adversary a.py"),
        ({"a.py": adversary(), "l.py": learner()}, "l.py", "learner l.py"),
        ({"two.py": BOTH}, "two.py:Other", "adversary two.py:Other"),
        ({"mine.py": HEIR, "main.py": "1 / 0"}, None, "learner mine.py"),
        ({"mine.py": learner(), "rival.py": RIVAL}, None, "learner mine.py"),
        ({"bot.py": RIVAL, "probe.py": learner()}, None, "adversary bot.py"),
    ],
)
def test_the_seat_is_that_of_the_file_or_class_that_plays(files, main, bot):
    assert found(files, main) == bot


@pytest.mark.parametrize(
    "files",
    [
        {"two.py": BOTH},
        {"two.py": HEIR + RIVAL},
        {"a.py": adversary(), "l.py": learner()},
        {"a.py": adversary(), "l.py": learner(), "m.py": learner()},
    ],
)
def test_an_upload_with_a_bot_for_each_seat_must_name_one(files):
    with pytest.raises(InputError, match=r"both a learner and an adversary.*--seat"):
        found(files)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("print(1)", "defines no learner.*defines no adversary"),
        (HEIR + "1 / 0", "load: ZeroDivisionError"),
        ("class Mine(Log, Learner:", "SyntaxError"),
        ("raise ValueError('\\x1b' + 'x' * 900)", r"ValueError: \\x1bx{9,200}\. This cost"),
    ],
)
def test_a_bot_that_neither_loads_nor_shows_its_seat_gets_its_own_error(code, message):
    with pytest.raises(InputError, match=message):
        found({"mine.py": code})


@pytest.mark.parametrize(
    ("code", "seat"),
    [
        (learner(top="import no_such_package"), "learner"),
        (adversary() + "def broken(:", "adversary"),
        (learner().replace("act", "play") + RIVAL, "learner"),
    ],
)
def test_a_bot_that_does_not_load_goes_to_its_trial_if_its_class_names_a_seat(code, seat):
    assert found({"mine.py": code}) == f"{seat} mine.py"
