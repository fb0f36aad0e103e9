"""The built-in adversaries, one to a file."""

from arena_adversaries.adversary import Adversary, LaneAdversary
from arena_adversaries.losses.convex import CONVEX
from arena_clients.catalog import Catalog

ADVERSARIES = Catalog(
    noun="adversary",
    group="adversaries",
    bases=(Adversary, LaneAdversary),
    package=__name__,
    built_in={
        "parity": "parity:Parity",
        "multiscale": "multiscale:Multiscale",
        "bernoulli": "bernoulli:Bernoulli",
        "table": "table:Table",
        "switching": "switching:Switching",
        "feint": "feint:Feint",
        "sleeper": "sleeper:Sleeper",
        "toll": "toll:Toll",
        "grudge": "grudge:Grudge",
        "fatigue": "fatigue:Fatigue",
        "repeated_game": "repeated_game:RepeatedGame",
        **CONVEX,
    },
)
