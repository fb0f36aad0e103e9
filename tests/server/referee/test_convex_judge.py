"""The test of legality and the solver, against closed forms, a dense grid and a linear program."""

import tracemalloc
from contextlib import closing

import numpy as np
import pytest
from scipy.optimize import linprog

from arena_adversaries.convex import maximum, norm
from arena_proto import limits
from arena_proto.layout import Layout
from arena_proto.messages import Form
from arena_proto.rules import Space
from arena_server import play
from arena_server.model.results import checkpoints
from arena_server.referee.convex import bounds, ellipsoid, newton, solver, totals
from arena_server.referee.resources import Resources
from arena_server.referee.spool import Spool
from convex_games import convex_rounds, dense_grid, oblivious, simple

BODIES = ["ball", "box"]


def random_rows(seed, dimension, rounds, form=None):
    """Convex functions with terms of every kind and of very different sizes, in no set range."""
    rng = np.random.default_rng(seed)
    maxima = rng.integers(3)
    form = form or Form(bool(seed % 2), maxima, rng.integers(1, 5) * bool(maxima), rng.integers(3))
    layout = Layout(form, dimension)
    rows = rng.normal(0, 0.3, (rounds, layout.width))
    terms = layout.terms(rows)
    terms.quadratic[...] = (
        terms.quadratic
        @ terms.quadratic.swapaxes(1, 2)
        @ np.eye(dimension * form.quadratic, dimension)
    )
    terms.weights[...] = abs(terms.weights) * rng.choice([1, 1, 1e-6])
    terms.centres[...] *= rng.choice([1, 5])
    terms.linear[...] *= rng.choice([0, 1, 5])
    return layout, rows


def evaluate(layout, rows, points):
    """`[points, rounds]`, straight from the formula."""
    c, b, q, s, o, w, z = layout.terms(rows)
    values = c + points @ b.T
    if layout.form.quadratic:
        values += np.einsum("pi,tij,pj->pt", points, q, points)
    if layout.form.maxima:
        values += (np.einsum("tmji,pi->ptmj", s, points) + o).max(axis=3).sum(axis=2)
    return values + (w * np.linalg.norm(points[:, None, None] - z, axis=3)).sum(axis=2)


def solve(body, layout, rows):
    with closing(Spool(Resources())) as spool:
        sums = totals.Totals(layout, 1, len(rows), spool)
        sums.add(rows[None])
        return solver.minimise(
            Space(body=body, dimension=layout.dimension), sums.lanes[0], Resources()
        )


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_no_point_of_a_dense_grid_or_near_the_answer_beats_the_solver(body, dimension):
    grid = dense_grid(body, dimension, {1: 4001, 2: 65, 3: 17}[dimension])
    for seed in range(12):
        layout, rows = random_rows(seed, dimension, rounds=1 + seed)
        found = solve(body, layout, rows)
        near = np.concatenate([found.point + grid[::7] * size for size in (3e-2, 1e-3, 1e-5)])
        near = near[np.linalg.norm(near, 2 if body == "ball" else np.inf, axis=1) <= 1]
        assert np.linalg.norm(found.point, 2 if body == "ball" else np.inf) <= 1
        assert found.value == pytest.approx(evaluate(layout, rows, found.point[None]).mean())
        least = evaluate(layout, rows, np.concatenate([grid, near])).mean(axis=1).min()
        assert found.value - found.gap <= least + 1e-12
        assert found.gap <= 1e-6


@pytest.mark.parametrize("dimension", [2, 10, 32])
def test_the_solver_agrees_with_a_linear_program_on_maxima(dimension):
    rounds, pieces = 40, 5
    layout, rows = random_rows(dimension, dimension, rounds, Form(maxima=1, pieces=pieces))
    terms = layout.terms(rows)
    heights = -np.repeat(np.eye(rounds), pieces, axis=0)
    program = linprog(
        np.append(terms.linear.sum(axis=0), np.ones(rounds)),
        np.hstack([terms.slopes.reshape(-1, dimension), heights]),
        -terms.offsets.ravel(),
        bounds=[(-1, 1)] * dimension + [(None, None)] * rounds,
    )
    least = (program.fun + terms.constant.sum()) / rounds
    assert solve("box", layout, rows).value == pytest.approx(least, abs=1e-6)


@pytest.mark.parametrize("body", BODIES)
def test_the_solver_proves_its_answer_in_every_dimension(body):
    for seed, dimension in enumerate([5, 10, 32] * 4):
        assert solve(body, *random_rows(seed, dimension, rounds=3)).gap <= 1e-6


def test_the_solver_finds_a_faint_kink_along_a_flat_valley():
    layout = Layout(Form(maxima=1, pieces=2, norms=1), 2)
    rows = np.zeros((500, layout.width))
    terms = layout.terms(rows)
    terms.slopes[:, 0, :, 0] = 0.5, -0.5
    terms.weights[0], terms.centres[0] = 0.003, (0, 0.7)
    found = solve("ball", layout, rows)
    assert found.value <= 1e-7
    assert found.point == pytest.approx([0, 0.7], abs=0.02)


@pytest.mark.parametrize("drop", [0, 1e-12])
def test_a_maximum_of_hundreds_of_pieces_that_are_the_same_or_nearly_is_solved(drop):
    layout = Layout(Form(maxima=1, pieces=300), 2)
    rows = np.zeros((1, layout.width))
    terms = layout.terms(rows)
    terms.constant[...], terms.slopes[...] = 0.5, [0.3, 0]
    terms.slopes[..., 0, :] = [-0.3, 0.1]
    terms.offsets[..., 2:] = -drop * np.arange(298)
    found = solve("ball", layout, rows)
    least = 0.5 - 0.3 / 37**0.5  # Where the two planes meet the wall.
    assert found.value - found.gap <= least <= found.value <= least + 1e-6


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("dimension", [1, 2, 4])
def test_the_ellipsoid_method_alone_finds_the_same_least_value(monkeypatch, body, dimension):
    layout, rows = random_rows(1, dimension, 3, Form(True, 2, 3, 1))
    usual = solve(body, layout, rows)
    monkeypatch.setattr(newton, "_BARRIERS", np.array([]))
    found = solve(body, layout, rows)
    assert found.value - found.gap <= usual.value
    assert found.value == pytest.approx(usual.value, abs=1e-6)
    assert found.value == pytest.approx(evaluate(layout, rows, found.point[None]).mean())


def test_an_answer_that_is_not_proven_is_never_scored(monkeypatch):
    monkeypatch.setattr(ellipsoid, "_SHRINKINGS", 1)
    monkeypatch.setattr(newton, "_BARRIERS", np.array([0.1]))
    [result] = convex_rounds("fixed", "cone").results
    assert (result.void, result.fault.kind) == (True, "too_large")


SPOTS = np.random.default_rng(0).uniform(-0.5, 0.9, (101, 2))
MEDIAN, MEAN = np.median(SPOTS, axis=0), SPOTS.mean(axis=0)
CORNERS = 0.5 * np.array([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]]) + [0.1, 0.2]


@pytest.mark.parametrize(
    ("body", "horizon", "loss", "best", "mean_loss"),
    [
        ("ball", 5, lambda x, t: 0.5 + x @ [0.3, -0.4], [-0.6, 0.8], 0),
        ("box", 5, lambda x, t: 0.5 + x @ [0.1, -0.2], [-1, 1], 0.2),
        ("ball", 5, lambda x, t: 0.1 * norm(x - [3, 4]), [0.6, 0.8], 0.4),
        ("box", 5, lambda x, t: 0.1 * norm(x - [3, 0.5]), [1, 0.5], 0.2),
        ("ball", 5, lambda x, t: 0.02 * ((x - [3, 4]) ** 2).sum(), [0.6, 0.8], 0.32),
        ("ball", 5, lambda x, t: 0.5 * norm(x - [0.4, -0.3]), [0.4, -0.3], 0),
        ("ball", 300, lambda x, t: 0.5 * norm(x - CORNERS[t % 3]), [0.1, 0.2], 0.25),
        (
            "box",
            101,
            lambda x, t: 0.1 * ((x - SPOTS[t]) ** 2).sum(),
            MEAN,
            0.1 * SPOTS.var(axis=0).sum(),
        ),
        (
            "box",
            101,
            lambda x, t: 0.25 * abs(x - SPOTS[t]).sum(),
            MEDIAN,
            0.5 * abs(SPOTS - MEDIAN).mean(),
        ),
    ],
)
def test_the_comparator_is_the_closed_form(body, horizon, loss, best, mean_loss):
    [result] = convex_rounds("fixed", oblivious(loss), body=body, horizon=horizon).results
    assert result.faults == ()
    assert result.best_action == pytest.approx(best, abs=1e-3)
    assert (result.loss - result.policy_regret) / horizon == pytest.approx(mean_loss, abs=1e-6)
    assert result.pseudo_regret == result.policy_regret


def test_a_learner_that_plays_the_best_point_has_a_regret_of_exactly_zero():
    adversary = "movement(drift=0.3)"
    [first] = convex_rounds("fixed", adversary).results
    [second] = convex_rounds(f"fixed(point={list(first.best_action)})", adversary).results
    assert first.policy_regret > 1
    assert not second.curve.any()


def test_both_regrets_and_the_curve_are_those_of_their_definitions(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_NUMBERS", 100)
    monkeypatch.setattr(totals, "_CHUNK_NUMBERS", 64)
    spots = SPOTS[:, :1]

    class Sometimes(oblivious(lambda x, t: 0.25 * norm(x - spots[t]))):
        def form(self):
            return Form(norms=2)

        def losses(self, rounds, previous, baseline):
            if 30 <= rounds.start < 70:
                return baseline + 0.25 * norm(self.x - previous[:, None])
            return None

    played = convex_rounds("uniform", Sometimes, dimension=1, horizon=101)
    [result], points = played.results, played.actions[0]
    # A sum of distances on a line is least at one of their ends.
    ends = np.append(spots, points)
    baseline = 0.25 * abs(ends - spots)
    rows = baseline.copy()
    rows[30:70] += 0.25 * abs(ends - points[29:69])
    paid = rows[:, 101:].diagonal()
    assert played.losses[0] == pytest.approx(paid)
    assert result.pseudo_regret == pytest.approx(paid.sum() - rows.sum(axis=0).min(), abs=1e-4)
    curve = np.cumsum(paid - baseline[:, baseline.sum(axis=0).argmin()])
    assert result.curve == pytest.approx(curve[checkpoints(101) - 1], abs=1e-4)


def test_memory_does_not_grow_with_the_horizon(monkeypatch):
    monkeypatch.setattr(limits, "MESSAGE_NUMBERS", 2**13)
    monkeypatch.setattr(totals, "_CHUNK_NUMBERS", 2**13)

    def peak(horizon):
        tracemalloc.start()
        play("fixed", "movement(drift=0.3)", horizon=horizon, in_process=True, workers=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(10)
    # Every buffer has filled by 70,000 rounds. Keeping one number a round would add 480 kB.
    assert peak(130_000) < peak(70_000) + 200_000


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_no_function_passes_its_bounds_on_a_dense_grid(body, dimension):
    grid = dense_grid(body, dimension, {1: 201, 2: 21, 3: 9}[dimension])
    forms = [Form(), Form(True), Form(maxima=1, pieces=3), Form(norms=1), Form(True, 2, 2, 2)]
    for seed, form in enumerate(forms * 3):
        layout, rows = random_rows(seed, dimension, 20, form)
        least, most, steepest = bounds.bounds(Space(body=body, dimension=dimension), layout, rows)
        values = evaluate(layout, rows, grid)
        steps = np.linalg.norm(np.diff(grid, axis=0), axis=1)[:, None]
        assert (values >= least - 1e-12).all()
        assert (values <= most + 1e-12).all()
        assert (abs(np.diff(values, axis=0)) <= steepest * steps + 1e-12).all()


Z = np.array([0.3, -0.4])


@pytest.mark.parametrize(
    ("body", "loss", "steepest"),
    [
        ("ball", lambda x: 0.5 + x @ Z, 0.5),
        ("ball", lambda x: norm(x - Z) / 1.5, 1 / 1.5),
        ("ball", lambda x: ((x - Z) ** 2).sum() / 2.25, 3 / 2.25),
        ("ball", lambda x: (x @ Z - 0.25) ** 2 / 0.75**2, 1 / 0.75),
        ("ball", lambda x: maximum(0, 2 * x @ Z), 1),
        ("box", lambda x: (x @ Z - 0.3) ** 2, 1),
        ("box", lambda x: abs(x - Z).sum() / 2.7, 2**0.5 / 2.7),
        ("box", lambda x: abs(x - Z).max() / 1.4, 1 / 1.4),
        ("box", lambda x: maximum(2 * (x[0] - 0.5), 0.1 * (0.5 - x[0])), 2),
    ],
)
def test_a_common_loss_that_just_fills_the_limits_is_legal_and_no_more_is(body, loss, steepest):
    def fault(changed, lipschitz):
        adversary = simple(lambda x, t, recent: changed(loss(x)))
        played = convex_rounds("fixed", adversary, body=body, lipschitz=lipschitz, horizon=1)
        return played.results[0].fault

    assert fault(lambda f: f, steepest) is None
    assert "least values" in fault(lambda f: f - 1e-6, steepest).reason
    assert "largest values" in fault(lambda f: f + 1e-6, steepest).reason
    assert "steeper" in fault(lambda f: f, steepest - 1e-6).reason
