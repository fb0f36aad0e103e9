"""The checks of `arena doctor`. Each says what it found, or raises an error with the remedy."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from arena_proto.errors import HostError, InputError
from arena_server.builds.sources import on_offer
from arena_server.builds.toolchains import Toolchains
from arena_server.config.file import TournamentFile, read_toml
from arena_server.contest.file import DEFAULT_FILE
from arena_server.contest.terms import Terms
from arena_server.processes.open_files import OpenFiles, raise_limit
from arena_server.sandbox import Sandbox, describe_sandbox, open_sandbox
from arena_server.store import Store, disk
from arena_server.store.database import FILE_NAME
from arena_server.tournaments.play import play

_ROUNDS = 100


def check_match() -> str:
    try:
        [match] = play("exp3", "bernoulli", horizon=_ROUNDS, workers=1, move_seconds=30).matches
        if match.faults:
            raise HostError(f"the {match.faults[0].seat} {match.faults[0].reason}")
    except (HostError, OSError) as error:
        raise HostError(
            f"{error}. Install bandit-arena into a new virtual environment, and see that you can "
            f"write to {tempfile.gettempdir()} (TMPDIR names another folder). "
            "Meanwhile --in-process may work"
        ) from None
    return f"two bots in processes of their own played {_ROUNDS} rounds over gRPC"


@dataclass(frozen=True)
class HostMachine:
    """The arguments that `arena serve` would be given."""

    file: Path | None
    store: Path | None
    sandbox: str | None
    workers: int

    def check_sandbox(self) -> str:
        wanted = self._sandbox()
        if wanted.kind == "none":
            return "none is asked for, so submitted code would run with your rights"
        hidden = [path for path in (self.file, self.store) if path]
        open_sandbox(wanted.kind, wanted.section, hidden=hidden)
        return f"a bot in {wanted.kind} reaches its referee, and not the host's files or network"

    def check_languages(self) -> str:
        """A toolchain that is missing is no failure, since a contest runs without it."""
        contest = self._settings()
        working, troubles = Toolchains(self._sandbox(), contest.languages, contest.builds).survey()
        others = (f"not {contest.languages[key].name}: {why}" for key, why in troubles.items())
        return "; ".join([on_offer(working), *others])

    def check_open_files(self) -> str:
        wanted = self._settings().limits.practice_matches
        open_files = OpenFiles.within(raise_limit(), wanted, self.workers)
        allows = f"a limit of {open_files.limit:,} allows"
        if open_files.practice_matches < wanted:
            raise HostError(
                f"{allows} {open_files.practice_matches} of {wanted} practice matches at once; "
                f"lower practice_matches, or {open_files.remedy}"
            )
        return f"{allows} all {wanted} practice matches at once"

    def check_store(self) -> str:
        found = disk.check_writing(self.store or Path())
        self._terms()
        return found

    def _sandbox(self) -> Sandbox:
        folder = self.file.parent if self.file else Path()
        return describe_sandbox(self.sandbox, self._settings().sandbox, folder)

    def _terms(self) -> Terms | None:
        if self.store and (self.store / FILE_NAME).exists():
            return Terms.kept_in(Store(self.store, read_only=True))
        return None

    def _settings(self) -> TournamentFile | Terms:
        """Those of the file, or else of the store's contest, or else the defaults."""
        contest: TournamentFile | Terms | None = None
        if self.file:
            contest = TournamentFile.read(read_toml(self.file), str(self.file))
        else:
            with suppress(InputError, HostError, OSError):  # `check_store` reports it.
                contest = self._terms()
        return contest or TournamentFile.read(read_toml(DEFAULT_FILE), str(DEFAULT_FILE))
