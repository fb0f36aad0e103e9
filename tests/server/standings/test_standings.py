import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from arena_server.standings import standings, text
from arena_server.standings.bootstrap import intervals
from arena_server.standings.difference import difference
from records import entry, faulted, played, record, result, void


def only(*pairings):
    (table,) = standings(record(*pairings))
    return table


def places(seat):
    return [(place.rank, place.entry.label, place.score) for place in seat]


def test_a_learner_ranks_by_its_worst_mean_and_not_by_its_mean():
    table = only(
        played("sharp", "easy", [0, 0]),
        played("sharp", "hard", [10, 10]),
        played("steady", "easy", [8, 8]),
        played("steady", "hard", [6, 6]),
    )
    assert places(table.learners) == [(1, "steady", 8), (2, "sharp", 10)]
    assert [(p.mean, p.against.label) for p in table.learners] == [(7, "easy"), (5, "hard")]
    assert places(table.adversaries) == [(1, "hard", 6), (2, "easy", 0)]
    assert [(p.mean, p.against.label) for p in table.adversaries] == [(8, "steady"), (4, "sharp")]


def test_each_point_of_a_sweep_has_its_own_standings():
    tables = standings(
        record(*(played("a", "x", [t / 10], point={"horizon": t}) for t in (500, 100)))
    )
    assert [(t.point, t.learners[0].score) for t in tables] == [
        ({"horizon": 500}, 50),
        ({"horizon": 100}, 10),
    ]


def test_an_adversarys_own_fault_counts_at_most_zero_for_it_and_in_full_for_the_learner():
    matches = [faulted(0, 30, "adversary"), faulted(1, -6, "adversary"), faulted(2, 12, "learner")]
    table = only(played("a", "x", matches))
    assert (table.adversaries[0].score, table.adversaries[0].faults) == ((0 - 6 + 12) / 3, 2)
    assert (table.learners[0].score, table.learners[0].faults) == ((30 - 6 + 12) / 3, 1)


def test_an_adversary_that_faults_after_the_learner_still_counts_at_most_zero():
    table = only(played("a", "x", [faulted(0, 90, "learner", "adversary")]))
    assert (table.learners[0].score, table.adversaries[0].score) == (90, 0)


def test_one_void_match_unranks_an_adversary_and_takes_it_out_of_every_learners_standing():
    table = only(
        played("a", "broken", [99, void(1)]),
        played("b", "broken", [faulted(0, 99, "learner")], replicates=2),
        played("a", "sound", [1, 1]),
        played("b", "sound", [2, 2]),
    )
    assert places(table.learners) == [(1, "a", 1), (2, "b", 2)]
    assert [(p.mean, p.faults, p.provisional) for p in table.learners] == [
        (1, 0, False),
        (2, 0, False),
    ]
    assert places(table.adversaries) == [(1, "sound", 1), (None, "broken", None)]
    assert table.adversaries[1].void


def test_an_entry_with_no_score_comes_last_and_a_missing_match_is_not_a_zero():
    table = only(played("late", "x", [], replicates=4), played("a", "x", [8, 8], replicates=4))
    assert places(table.learners) == [(1, "a", 8), (None, "late", None)]
    assert places(table.adversaries) == [(1, "x", 8)]
    assert all(place.provisional for place in table.learners + table.adversaries)


def test_a_tournament_that_has_not_started_ranks_nobody():
    assert standings(record()) == []
    assert places(only(played("a", "x", [], replicates=1)).learners) == [(None, "a", None)]


def test_entries_of_one_entrant_are_ranked_without_meeting_and_the_house_is_shown_apart():
    ada, trap = entry("ada", entrant="Ada"), entry("trap", entrant="Ada")
    table = only(
        played(ada, "house", [-5]), played("exp3", "house", [3]), played("exp3", trap, [40])
    )
    assert [(p.score, p.house, p.provisional) for p in table.learners] == [
        (-5, -5, False),
        (40, 3, False),
    ]
    assert [(p.score, p.house) for p in table.adversaries] == [(40, 40), (-5, 3)]
    assert table.matrix.cell("ada", "trap") is None
    assert table.matrix.cell("exp3", "trap").mean == 40


def test_against_the_house_alone_the_house_too_is_scored_on_the_house():
    ada, trap = entry("ada", entrant="Ada"), entry("trap", entrant="Bob")
    series = played(ada, "coins", [-5]), played("exp3", "coins", [3]), played("exp3", trap, [40])
    [table] = standings(replace(record(*series), house_only=True))
    assert [(p.entry.label, p.score, p.matches) for p in table.learners] == [
        ("ada", -5, 1),
        ("exp3", 3, 1),
    ]
    assert [(p.entry.label, p.score, p.decides) for p in table.adversaries] == [
        ("trap", 40, 0),
        ("coins", 3, 2),
    ]


def test_an_adversary_decides_the_scores_of_those_for_whom_it_is_the_worst():
    regrets = {"a": [9, 1, 0], "b": [7, 2, 0], "c": [1, 5, 0]}
    pairs = [(one, x, r) for one in regrets for x, r in zip("xyz", regrets[one], strict=True)]
    table = only(*(played(learner, adversary, [r]) for learner, adversary, r in pairs))
    assert {p.entry.label: p.decides for p in table.adversaries} == {"x": 2, "y": 1, "z": 0}
    assert {p.decides for p in table.learners} == {None}


@pytest.mark.parametrize("replicates", [5, 40])
def test_a_difference_against_one_adversary_has_the_interval_of_a_paired_t_test(replicates):
    rng = np.random.default_rng(2)
    shared = rng.normal(100, 50, replicates)
    a, b = (shared + rng.normal(mean, 5, replicates) for mean in (0, 30))
    table = only(played("a", "x", a), played("b", "x", b))
    gap, interval = difference(table, "a", "b")
    low, high = stats.ttest_rel(a, b).confidence_interval()
    assert gap == pytest.approx(np.mean(a - b))
    assert interval == pytest.approx((low, high), abs=0.06 * (high - low))


@pytest.mark.parametrize("marks", [(10, 25, 5), (25, 25, 25)])
@pytest.mark.parametrize("means", [(30, 0, 0), (30, 28, 20), (30, 30, 30)])
def test_the_interval_of_a_difference_of_worst_cases_covers_the_truth(means, marks):
    rng, covered = np.random.default_rng(3), 0
    for _ in range(100):
        shared = rng.normal(0, 10, (3, 16))
        series = [
            played(learner, x, mean + luck + rng.normal(0, 10, 16))
            for learner, row in (("a", means), ("mark", marks))
            for x, mean, luck in zip("xyz", row, shared, strict=True)
        ]
        gap, (low, high) = difference(only(*series), "a", "mark")
        assert low < gap < high
        covered += low <= 30 - max(marks) <= high
    assert covered >= 92


@pytest.mark.parametrize(("replicates", "warned"), [(3, True), (300, False)])
def test_the_host_is_warned_when_most_of_the_field_shares_first_place(replicates, warned):
    rng = np.random.default_rng(4)
    table = only(*(played(str(n), "x", rng.normal(4 * n, 30, replicates)) for n in range(8)))
    assert bool(text.too_few_replicates(table)) == warned


def test_many_cells_get_the_intervals_that_each_would_get_alone():
    rng = np.random.default_rng(5)
    cells = [played("a", "x", rng.normal(n, 1 + n, 8)).matches for n in range(3)]
    cells += [[], [void(0)], cells[0][:1]]
    alone = [intervals([cell])[0] for cell in cells]
    assert intervals(cells) == [*map(pytest.approx, alone[:3]), None, None, None]


def test_the_host_is_warned_of_the_houses_faults_and_not_of_an_entrants():
    ada = played(entry("ada", entrant="Ada"), "x", [faulted(0, 9, "learner")])
    assert text.house_at_fault(only(ada)) is None
    assert '"y" had faults' in text.house_at_fault(only(ada, played("exp3", "y", [void(0)])))


def test_copies_that_share_first_place_call_for_no_more_replicates():
    table = only(*(played(str(n), "x", [1, 5, 9]) for n in range(8)))
    assert text.too_few_replicates(table) is None


@pytest.mark.parametrize("replicates", [5, 40, 3000])
def test_against_one_adversary_the_interval_is_close_to_students(replicates):
    regrets = np.random.default_rng(1).normal(100, 10, replicates)
    table = only(played("a", "x", regrets))
    low, high = stats.ttest_1samp(regrets, 0).confidence_interval()
    for place in (table.learners[0], table.adversaries[0]):
        assert place.interval == pytest.approx((low, high), abs=0.06 * (high - low))


def test_a_pairing_with_fewer_replicates_gets_the_wider_interval_that_it_deserves():
    rng = np.random.default_rng(2)
    few = rng.normal(50, 10, 6)
    table = only(played("few", "x", few), played("many", "x", rng.normal(100, 10, 200)))
    low, high = stats.ttest_1samp(few, 0).confidence_interval()
    assert table.learners[0].interval == pytest.approx((low, high), abs=0.06 * (high - low))


@pytest.mark.parametrize(("adversaries", "replicates"), [(1, 4), (1, 32), (10, 8), (20, 32)])
def test_the_interval_covers_a_worst_case_that_equal_adversaries_share(adversaries, replicates):
    rng = np.random.default_rng(3)
    table = only(
        *(
            played(f"l{i}", f"a{j}", rng.normal(0, 1, replicates))
            for i in range(200)
            for j in range(adversaries)
        )
    )
    covered = np.mean([p.interval.low <= 0 <= p.interval.high for p in table.learners])
    assert 0.91 <= covered <= 0.995


def test_one_replicate_gives_no_interval_and_ties_only_equal_scores():
    table = only(played("a", "x", [1]), played("b", "x", [1]), played("c", "x", [1.01]))
    assert [(p.rank, p.tied, p.interval) for p in table.learners] == [
        (1, True, None),
        (1, True, None),
        (3, False, None),
    ]


def test_a_small_lead_on_every_seed_separates_learners_whose_intervals_overlap():
    luck = np.random.default_rng(4).normal(100, 30, 16)
    first, second = only(played("a", "x", luck), played("b", "x", luck + 1)).learners
    assert second.interval.low < first.score
    assert (first.rank, second.rank) == (1, 2)


def test_the_same_lead_on_unrelated_seeds_is_a_tie():
    luck = np.random.default_rng(4).normal(100, 30, 16)
    table = only(
        played("a", "x", luck), played("b", "x", luck[::-1] + 1), played("c", "x", luck + 90)
    )
    assert [(p.rank, p.tied) for p in table.learners] == [(1, True), (1, True), (3, False)]


def test_matches_are_paired_by_replicate_and_not_by_position():
    luck = np.random.default_rng(5).normal(100, 10, 60)
    luck[0] = luck[1:].mean()
    later = [result(i, luck[i] + 1) for i in range(1, 60)]
    assert [p.rank for p in only(played("a", "x", luck), played("b", "x", later)).learners] == [
        1,
        2,
    ]


def test_the_same_matches_always_give_the_same_standings():
    pairing = played("a", "x", np.random.default_rng(6).normal(0, 1, 9))
    assert only(pairing) == only(pairing)


def test_standings_and_exponents_import_no_plotting_library():
    code = "import sys, arena_server.standings.studies; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
