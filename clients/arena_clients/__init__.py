"""The learner SDK of Bandit Arena, and its built-in learners."""

from arena_clients.draws import Draws
from arena_clients.learner import ALL, Hold, LaneLearner, Lanes, Learner
from arena_clients.submitting import submit
from arena_proto.arrays import add_in_order
from arena_proto.needs import Needs, Range
from arena_proto.rules import Game

__all__ = [
    "ALL",
    "Draws",
    "Game",
    "Hold",
    "LaneLearner",
    "Lanes",
    "Learner",
    "Needs",
    "Range",
    "add_in_order",
    "submit",
]
