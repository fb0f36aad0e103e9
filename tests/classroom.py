"""A contest's store, filled with entrants and with results written by hand."""

from arena_server.contest import submissions
from arena_server.contest.opening import open_contest
from arena_server.contest.pairings import pairings
from arena_server.people import enrolment
from records import result
from serving import adversary, learner

AWKWARD = [
    "<img src=x onerror=alert(1)>",
    "</title></svg><script>alert(1)</script>",
    '" onfocus="alert(1)" \'x\'',
    "..",
    "a/b?c=d&e#f+g%20",
    "{{ 7 * 7 }} &amp;",
    "W" * 64,
    "فريق النجوم",
]


def enrol(folder, contest, names):
    """Begin the text `contest` with a bot of each name in each seat, and return their tokens."""
    (folder / "contest.toml").write_text(contest, encoding="utf-8")
    with open_contest(folder / "contest.toml", folder / "store", "none", workers=1) as begun:
        store = begun.store
        with store.database.kept_open():
            tokens = {name: enrolment.invite(store, name).token for name in names}
            for number, name in enumerate(names):
                for seat, source in (("learner", learner), ("adversary", adversary)):
                    sent = begun.submit(name, "bot.py", source(top=f"# {number}").encode(), seat)
                    submissions.judge(store, sent, "passed", f"The log of {name}")
    return tokens


def score(folder, special=None, final=False):
    """Give each pairing its results. `special` has those of some, by their two labels."""
    with open_contest(None, folder / "store", "none", workers=1) as contest:
        store, terms = contest.store, contest.terms
        with store.database.kept_open():
            for n, pairing in enumerate(
                pairings(terms, submissions.standing(store), "final" if final else "open")
            ):
                horizon, replicates = pairing.rules.horizon, range(pairing.replicates)
                usual = [result(r, 10.0 + n + r, horizon=horizon) for r in replicates]
                labels = pairing.learner.label, pairing.adversary.label
                store.add(pairing, (special or {}).get(labels, usual))
