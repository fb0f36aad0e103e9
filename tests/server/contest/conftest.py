import pytest

from arena_proto.rules import Rules
from arena_server.config.contest import LimitsSection
from arena_server.config.sandbox import SandboxSection
from arena_server.contest.terms import Terms
from arena_server.model.pairings import Entry
from arena_server.store import Store
from serving import SEED


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)


@pytest.fixture
def terms():
    """Terms that cost no process to draft."""

    def house(label, spec):
        return [Entry(label=label, spec=spec, strategy=label)]

    return Terms(
        name="Course",
        key=SEED,
        rules=Rules(arms=2, horizon=4, span=1, memory=0),
        replicates=2,
        final_replicates=3,
        pairings="all",
        deadline=None,
        house={
            "learner": house("steady", "steady"),
            "adversary": house("coins", "bernoulli(means=[0.125, 0.875])"),
        },
        practice={"learner": [], "adversary": []},
        lanes=frozenset(),
        limits=LimitsSection(submissions_per_day=3),
        sandbox=SandboxSection(),
    )
