"""A contest whose server is killed again and again must end as one whose server never is.

Each server gets SIGKILL at a random moment: a third during trials and their uploads, a third during
ranked matches, and a third during the final. The store says in which phase each kill fell. Exits 1
if a phase had none, if anything is lost or played twice, or if a trial, match or grade differs.
"""

import argparse
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena_clients import entering
from arena_clients.remote import Remote
from arena_proto.errors import HostError
from arena_proto.rules import Seat
from arena_server.contest import submissions
from arena_server.contest.pairings import pairings
from arena_server.contest.phases import move_on, phase_of
from arena_server.contest.terms import terms_of
from arena_server.grading.exports import standing_rows
from arena_server.grading.grades import grade_rows
from arena_server.people import enrolment
from arena_server.report.export import curve_rows, match_rows
from arena_server.standings import standings
from arena_server.store import Store

CONTEST = """
seed = "0123456789abcdef0123456789abcdef"
replicates = {replicates}
learners = ["minibatch(exp3, batch=50)"]
adversaries = ["bernoulli(gap=0.3, delay=lag(1))"]
game = {{ arms = 3, horizon = 200 }}
limits.submissions_per_day = 1_000_000
"""
LEARNER = """
from arena_clients import Hold, Learner

class Mine(Learner):
    def act(self):
        return Hold(int(self.rng.integers(self.game.arms)), 20 + {number})
"""
ADVERSARY = """
from arena_adversaries import Adversary

class Mine(Adversary):
    def losses(self, t, recent):
        return self.rng.random(self.game.arms) / (1 + {number})
"""
PHASES = ("trials", "ranked matches", "final")
KILLS_PER_CLASSMATE = 40
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 300


@dataclass(frozen=True)
class Upload:
    entrant: str
    seat: Seat
    code: str


class Run:
    """One contest, with enough work in each phase for its share of `kills`.

    Ada sends many learners, of which every third passes, as does her last. Each of her classmates
    sends one adversary. A `step` of a phase is one of her trials, or a match of an entrant.
    """

    def __init__(self, folder: Path, kills: int) -> None:
        steps = math.ceil(kills / 3) * 3 // 2 + 1
        classmates = range(kills // KILLS_PER_CLASSMATE)
        self.uploads = [
            Upload(f"bo{n}", "adversary", ADVERSARY.format(number=n)) for n in classmates
        ]
        for to_come in range(steps, -1, -1):
            crash = "raise SystemExit(1)" * (to_come % 3 != 0)
            self.uploads.append(Upload("ada", "learner", crash + LEARNER.format(number=to_come)))
        self.store = Store(folder / "store", create=True)
        self.file, self.log = folder / "contest.toml", folder / "log"
        self.file.write_text(CONTEST.format(replicates=math.ceil(steps / (1 + len(classmates)))))
        names = {upload.entrant for upload in self.uploads}
        self.tokens = {name: enrolment.invite(self.store, name).token for name in sorted(names)}
        self.outcome: dict[str, Any] = {}
        self.killed: Counter[str] = Counter()
        self._acknowledged = 0
        self._server: subprocess.Popen[str]
        self._address = ""

    @contextmanager
    def serving(self) -> Iterator[None]:
        command = [sys.executable, "-m", "arena_server.cli", "serve", str(self.file)]
        command += ["--store", str(self.store.folder), "--sandbox", "none", "--workers", "1"]
        command += ["--listen", "127.0.0.1:0", "--web", "none"]
        with (
            self.log.open("a") as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
        ):
            try:
                if not (server.stdout and (line := server.stdout.readline())):
                    sys.exit(f"the server did not start:\n{self.log.read_text()}")
                self._server, self._address = server, line.split()[-1]
                yield
            finally:
                server.terminate()

    def left(self, phase: str) -> int:
        """The steps of `phase` that have not ended."""
        if phase == "trials":
            ended = sum(each.trial != "pending" for each in submissions.listed(self.store))
            return len(self.uploads) - ended
        planned = pairings(terms_of(self.store), submissions.standing(self.store), phase)
        entered = [each for each in planned if each.learner.entrant or each.adversary.entrant]
        return sum(map(len, self.store.missing(entered, retry_faults=False).values()))

    def upload(self) -> None:
        """Send the first version that the store lacks, if there is one."""
        if (kept := len(submissions.listed(self.store))) < self._acknowledged:
            sys.exit("an upload was acknowledged, and then lost")
        for each in self.uploads[kept : kept + 1]:
            remote = Remote.at(self._address, self.tokens[each.entrant])
            entering.submit(remote, "bot.py", each.code.encode(), each.seat)
            self._acknowledged = kept + 1

    def play(self, phase: str, steps: int = 0, seconds: float = math.inf) -> None:
        """Let the server play until only so many `steps` are left, or `seconds` have passed."""
        end = time.monotonic() + seconds

        def over() -> bool:
            while phase == "trials" and self._queue_is_short():
                self.upload()
            return self.left(phase) <= steps or time.monotonic() >= end

        if phase == "final":
            move_on(self.store, "open", "closing")
            self._wait(lambda: phase_of(self.store) != "closing")
        self._wait(over)

    def finish(self, phase: str) -> None:
        """Play the rest of `phase`, and note what came of it."""
        self.play(phase)
        if phase == "trials":
            self.outcome["trials"] = [
                (each.id, each.trial, *self.store.strategy(each.strategy).files.values())
                for each in submissions.listed(self.store)
            ]
            return
        self._wait(lambda: not any(row.get("provisional") for row in self._grades()))
        self._wait(lambda: phase_of(self.store) in ("open", "closed"))
        record = self.store.record()
        self.outcome[f"scores of the {phase}"] = [*match_rows(record), *curve_rows(record)]
        grades = [row | {"submitted": None} for row in self._grades()]
        self.outcome[f"grades after the {phase}"] = grades

    def kill(self, uploading: float | None) -> None:
        """Kill the server, at once or so many seconds into an upload."""
        with ThreadPoolExecutor(1) as thread, suppress(HostError):
            sent = None if uploading is None else thread.submit(self.upload)
            time.sleep(uploading or 0)
            self._server.kill()
            self._server.wait()
            if sent:
                sent.result()
        self.killed[self._under_way()] += 1

    def mishaps(self) -> Iterator[str]:
        """What went wrong on the way, by the servers' log and the store."""
        lines = [line for line in self.log.read_text().splitlines() if line.startswith('{"')]
        events = [json.loads(line) for line in lines if line.endswith("}")]
        yield from (f"the server logged {event}" for event in events if event["level"] == "error")
        played = Counter(event["match"] for event in events if event["event"] == "played")
        yield from (f"{match} was played {n} times" for match, n in played.items() if n > 1)
        with self.store.database.reading() as db:
            kept = {name for (name,) in db.execute("SELECT pairing||'-'||replicate FROM matches")}
            yield from (f"{match} was played, and then lost" for match in played.keys() - kept)
            yield from (text for (text,) in db.execute("PRAGMA integrity_check") if text != "ok")

    def _grades(self) -> list[dict[str, Any]]:
        [table] = standings(self.store.record(curves=False))
        return [*standing_rows(self.store, table), *grade_rows(self.store, table, None)]

    def _queue_is_short(self) -> bool:
        """Two trials wait, so that one is under way at any moment."""
        sent = submissions.listed(self.store)
        return len(sent) < len(self.uploads) and sum(s.trial == "pending" for s in sent) < 2

    def _under_way(self) -> str:
        if submissions.listed(self.store, trial="pending"):
            return "trials"
        phase = "ranked matches" if phase_of(self.store) == "open" else "final"
        return phase if self.left(phase) else "idle time"

    def _wait(self, condition: Callable[[], bool]) -> None:
        logged, since = 0, time.monotonic()
        while not condition():
            if (size := self.log.stat().st_size) > logged:
                logged, since = size, time.monotonic()
            if self._server.poll() is not None or time.monotonic() - since > PATIENCE_SECONDS:
                sys.exit(f"the server has stopped playing:\n{self.log.read_text()[-5000:]}")
            time.sleep(POLL_SECONDS)


def play_calmly(run: Run) -> dict[str, float]:
    """Play `run` on one server, and return the seconds that a step takes in each phase."""
    pace = {}
    with run.serving():
        for phase in PHASES:
            began, steps = time.monotonic(), run.left(phase)
            run.finish(phase)
            pace[phase] = (time.monotonic() - began) / max(steps, 1)
    return pace


def play_with_kills(run: Run, kills: int, pace: dict[str, float], rng: random.Random) -> None:
    with ExitStack() as server:
        server.enter_context(run.serving())
        for index, phase in enumerate(PHASES):
            for to_come in range(len(range(index, kills, len(PHASES))), 0, -1):
                # The kill comes sooner if the phase would else have no step left for each kill.
                run.play(phase, steps=to_come, seconds=rng.uniform(0, 3 * pace[phase]))
                run.kill(rng.uniform(0, 0.05) if phase == "trials" else None)
                server.close()
                server.enter_context(run.serving())
            run.finish(phase)


def compare(folder: Path, kills: int, seed: int) -> tuple[Run, list[str]]:
    """The contest that was killed so many times, and all that is wrong with it."""
    calm, killed = Run(folder / "calm", kills), Run(folder / "killed", kills)
    play_with_kills(killed, kills, play_calmly(calm), random.Random(seed))
    wrong = [f"no kill fell during the {phase}" for phase in PHASES if not killed.killed[phase]]
    wrong += [f"the {n} differ" for n in calm.outcome if calm.outcome[n] != killed.outcome[n]]
    return killed, [*wrong, *calm.mishaps(), *killed.mishaps()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="for the moments of the kills")
    parser.add_argument("--keep", type=Path, help="a new folder for the two stores and their logs")
    args = parser.parse_args()
    if args.kills < len(PHASES):
        parser.error(f"--kills must be at least {len(PHASES)}, one for each phase")
    if args.keep and args.keep.exists():
        parser.error(f"{args.keep} exists already")
    with tempfile.TemporaryDirectory(prefix="arena-") as folder:
        run, wrong = compare(args.keep or Path(folder), args.kills, args.seed)
    for phase, count in run.killed.items():
        print(f"{count:4} kills during the {phase}")
    print("\n".join(wrong) or "Every trial, match and grade is that of a server never killed.")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
