"""Catching a bot's exceptions, to report them to the referee."""

import traceback
from collections.abc import Callable
from pathlib import Path

from arena_proto.errors import Foul, InputError
from arena_proto.messages import Answer, Bot, Failure, Hello, Question


class Guarded:
    """Builds a bot and answers for it. Where the bot raises, the answer is a `Failure`."""

    def __init__(self, build: Callable[[], Bot]) -> None:
        try:
            self._bot = build()
            self.hello = self._bot.hello
        except (Exception, SystemExit) as error:
            self.hello = Hello(failure=_failure(error))

    def answer(self, question: Question) -> Answer | Failure:
        if self.hello.failure:
            return self.hello.failure
        try:
            return self._bot.answer(question)
        except (Exception, SystemExit) as error:
            return _failure(error)

    def answer_briefly(self, question: bytes) -> Answer | Failure | bytes:
        try:
            return self._bot.answer_briefly(question)
        except (Exception, SystemExit) as error:
            return _failure(error)


def _failure(error: BaseException) -> Failure:
    if isinstance(error, InputError):
        return Failure(str(error), bad_input=True)
    if isinstance(error, Foul):  # The SDK saw what the referee would have.
        return Failure(error.reason, kind=error.kind)
    report = traceback.TracebackException.from_exception(error)
    # The user's own frames come after the SDK's, and are the ones that they need.
    while len(report.stack) > 1 and _ours(report.stack[0].filename):
        del report.stack[0]
    reason = f"{type(error).__name__}: {error}".removesuffix(": ")
    details = "".join(report.format())
    if isinstance(error, FileNotFoundError) and (advice := _open_by_file(error)):
        reason, details = f"{reason}; {advice}", f"{details}To mend it, {advice}\n"
    return Failure(reason, details, kind="exception")


def _open_by_file(error: FileNotFoundError) -> str | None:
    """Advice for a bot that may have looked for a file of its own in the current folder."""
    name = str(error.filename or "data.txt")  # numpy does not say which file it was.
    if Path(name).is_absolute():
        return None
    return (
        f"open a file that lies beside the bot as Path(__file__).parent / {name!r}, which works "
        "from any folder and in a contest"
    )


def _ours(filename: str) -> bool:
    return "arena_clients" in filename or "arena_adversaries" in filename
