"""Writing a tournament's store and a contest's, and playing on in them, as their users do."""

import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import arena_server
from commands import wait_until
from release.interface import Interface, fields, gather
from release.releases import arena

EXPORTS = {"matches": [], "curves": ["--curves"], "standings": ["--standings"]}

_ARENA = Path(sys.executable).with_name("arena")
_PAGES = ["/", "/matrix", "/entry?seat=learner&label=ada", "/rules", "/submit", "/health"]
_DOCUMENTS = ["standings", "matrix", "entry?seat=learner&label=ada", "rules", "submissions"]
_ROUTES = [*_PAGES, *(f"/api/{name}" for name in _DOCUMENTS), "/api/submissions/learner/1"]


def write_tournament(folder: Path) -> None:
    arena("tournament", folder / "tournament.toml", "--store", folder / "tournament", status=1)


def play_tournament_on(folder: Path) -> int:
    """Add a replicate to each pairing, and return the number of rounds that this took."""
    totals = [0]
    arena_server.tournament(
        folder / "tournament.toml",
        folder / "tournament",
        replicates=3,
        in_process=True,
        progress=lambda _, total: totals.append(total),
    )
    return totals[-1]


def write_contest(folder: Path) -> None:
    """A contest whose server was killed with a trial and some matches left to play."""
    store, file, bots = folder / "contest", folder / "contest.toml", folder / "bots"
    tokens = {
        name: arena("invite", name, "--store", store).strip() for name in ("ada", "bob", "Zoë")
    }
    (folder / "tokens.json").write_text(json.dumps(tokens))
    with _serving(store, file) as site:
        for name, bot in [("ada", "ada.py"), ("ada", "broken.py"), ("bob", "bob.py")]:
            site.submit(tokens[name], bots / bot)
        wait_until(lambda: site.settled(list(tokens.values()), matches=4), 300)
    file.write_text(file.read_text().replace("\nreplicates = 1", "\nreplicates = 2"))
    (bots / "ada.py").write_text((bots / "ada.py").read_text().replace("5)", "4)"))
    with _serving(store, file) as site:
        site.submit(tokens["ada"], bots / "ada.py")
        site.process.kill()


def write_closed_contest(folder: Path) -> None:
    """A contest that has ended. Ada has an entry in each seat, and Zoë's was withdrawn."""
    store, bots = folder / "closed", folder / "bots"
    tokens = {
        name: arena("invite", name, "--store", store).strip() for name in ("ada", "bob", "Zoë")
    }
    with _serving(store, folder / "contest.toml") as site:
        for name, bot in [("ada", "ada"), ("ada", "bob"), ("bob", "ada"), ("Zoë", "ada")]:
            site.submit(tokens[name], bots / f"{bot}.py")
        arena("revoke", "Zoë", "--withdraw", "--store", store)
        arena("close", "--store", store, "--yes")


def play_contest_on(folder: Path) -> Interface:
    """Serve the contest to its end, and return the facts of its web routes on the way."""
    store, tokens = folder / "contest", json.loads((folder / "tokens.json").read_text())
    with _serving(store) as site:
        site.submit(tokens["bob"], folder / "bots" / "bob.py")  # It is kept already.
        wait_until(lambda: site.settled(list(tokens.values()), matches=8), 300)
        arena("close", "--store", store, "--yes")
        wait_until(lambda: site.ask("/api/standings")["phase"] == "closed")
        for route in _ROUTES:
            site.ask(route, tokens["ada"])
        site.ask("/api/submissions", "arena_" + "0" * 40)
        site.ask("/api/entry?seat=learner&label=nobody")
    return gather(site.facts)


def exports(store: Path) -> dict[str, str]:
    return {name: arena("export", store, *flags) for name, flags in EXPORTS.items()}


class _Site:
    """A server's web routes. `facts` holds what they have answered so far."""

    def __init__(self, process: subprocess.Popen[str], url: str) -> None:
        self.process, self._url = process, url
        self.facts: set[tuple[str, str]] = set()
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, route: str, token: str = "", body: bytes | None = None) -> Any:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = urllib.request.Request(self._url + route, body, headers)
        try:
            answer = self._opener.open(request)
        except urllib.error.HTTPError as refusal:
            answer = refusal
        with answer:
            kind, content = answer.headers.get_content_type(), answer.read()
        subject = f"{request.get_method()} {route} gives {answer.status}"
        self.facts.add((subject, f"is {kind}"))
        if kind != "application/json":
            return None
        document = json.loads(content)
        # The names of the packages are the machine's, and not fields of ours.
        ours = fields(subject, document)
        self.facts |= {fact for fact in ours if not fact[1].startswith(".sandbox.packages.")}
        return document

    def submit(self, token: str, bot: Path) -> None:
        assert "version" in self.ask(f"/api/submissions?file={bot.name}", token, bot.read_bytes())

    def settled(self, tokens: list[str], matches: int) -> bool:
        """Whether every trial has ended, and the standings have the last versions' `matches`."""
        sent = [s for token in tokens for s in self.ask("/api/submissions", token)["submissions"]]
        standings = self.ask("/api/standings")
        latest = {s["seat"]: s["version"] for s in sent if s["trial"] == "passed"}
        shown = [s for s in standings["learners"] + standings["adversaries"] if s["entrant"]]
        return (
            all(s["trial"] != "pending" for s in sent)
            and sorted(s["version"] for s in shown) == sorted(latest.values())
            and sum(s["matches"] for s in standings["learners"]) == matches
        )


@contextmanager
def _serving(store: Path, *file: Path) -> Iterator[_Site]:
    ports = "--listen", "127.0.0.1:0", "--web", "127.0.0.1:0"
    command = [_ARENA, "serve", *file, "--store", store, "--sandbox", "none", "--workers=1", *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://\S+", line) for line in process.stdout)
            yield _Site(process, next(filter(None, found))[0])
        finally:
            process.terminate()
