"""The paper's claims, measured by ordinary tournaments. docs/paper.md has the results."""

from arena_server.reproduce.claim import Assessment, Claim, Judgement, Measurement
from arena_server.reproduce.claims import CLAIMS
from arena_server.reproduce.runs import Run, play_file, tournament_files

__all__ = [
    "CLAIMS",
    "Assessment",
    "Claim",
    "Judgement",
    "Measurement",
    "Run",
    "play_file",
    "tournament_files",
]
