"""An adversary's lines. It is asked round by round, so it never sees how turns are cut."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from arena_proto import messages as m
from arena_proto.arrays import Floats
from arena_proto.errors import Foul
from arena_proto.layout import Layout
from arena_proto.rules import Rules
from arena_server.seating.adapter.lane import Talk
from arena_server.seating.adapter.lines import LineSpeaker, numbers, quoted, unreadable, written

# The baseline's questions are sent in batches, each of about this many numbers with its answers.
_BATCH_NUMBERS = 4096
_TERM = re.compile(rb"(quadratic|maxima|pieces|norms)=(\d{1,9})")


class AdversaryLines(LineSpeaker):
    def answer(self, question: m.Question) -> Talk[m.Answer]:
        match question:
            case m.Turn(rounds, actions):
                return (yield from self._turn(rounds, actions))
            case m.Block(rounds):
                rows = yield from self._baseline(rounds)
                if rounds.start == 0:
                    self._promised = rows[0].tolist()
                return m.Baseline(rows[None])
            case m.AdversaryStart(rules, [seed]):
                return (yield from self._plan(rules, seed))
        return m.Pass()

    def _plan(self, rules: Rules, seed: bytes) -> Talk[m.Plan]:
        line = yield from self._open(rules, seed, rules.span, rules.window)
        first, *words = line.split(None, 5) or [b""]
        if first.isdigit():
            advice = "an adversary's first answer is that word; is it in the right seat?"
            raise Foul("line", f'wrote {quoted(line)} where "ready" was due; {advice}')
        matches = [found for word in words if (found := _TERM.fullmatch(word))]
        if first != b"ready" or len(matches) < len(words):
            raise unreadable(line, '"ready"')
        terms: dict[str, Any] = {found[1].decode(): int(found[2]) for found in matches}
        form = m.Form(**terms | {"quadratic": bool(terms.get("quadratic"))})
        plan = m.Plan(rules.span, form=form if rules.body else m.Form())
        self._rules, self._width = rules, plan.width(rules)
        self._layout = Layout(form, rules.dimension) if rules.body else None
        self._recent: deque[str] = deque(maxlen=rules.window)
        what = "coefficients" if rules.body else "losses"
        self._due = f"a row of {self._width} {what}"
        return plan

    def _baseline(self, rounds: range) -> Talk[Floats]:
        rows = np.empty((len(rounds), self._width))
        for batch in self._batches(rounds):
            lines = yield from self._exchange("".join(text for _, _, text in batch), len(batch))
            for (t, arm, _), line in zip(batch, lines, strict=True):
                row = self._row(line)
                if arm is None:
                    rows[t - rounds.start] = row
                else:
                    rows[t - rounds.start, arm] = row[arm]
        return rows

    def _batches(self, rounds: range) -> Iterator[list[tuple[int, int | None, str]]]:
        """Each question with its round, and the arm whose loss it is for, if not all of them."""
        rules, size = self._rules, 0
        batch: list[tuple[int, int | None, str]] = []
        for t in rounds:
            depth = min(t, rules.window)
            for arm in range(rules.arms) if depth and not rules.body else [None]:
                if arm is not None:
                    text = f"losses {t} {depth}{f' {arm}' * depth}\n"
                else:
                    text = f"baseline {t}\n" if depth else f"losses {t} 0\n"
                batch.append((t, arm, text))
                if (size := size + self._width + depth) >= _BATCH_NUMBERS:
                    yield batch
                    batch, size = [], 0
        if batch:
            yield batch

    def _turn(self, rounds: range, actions: Any) -> Talk[m.Splits]:
        rules, played = self._rules, actions[0].tolist()
        action = written(played) if self._layout else str(played)
        due = f"a split into 1 to {rules.span} parts"
        splits, ahead = [], []
        for t in rounds:
            if self._layout:
                loss = self._layout.values(np.array([[self._promised]]), actions).item()
            else:
                loss = self._promised[played]
            text, more = f"split {t} {action} {written([loss])}\n", t + 1 < rules.horizon
            if more:
                self._recent.append(" " + action)
                text += f"losses {t + 1} {len(self._recent)}{''.join(self._recent)}\n"
            lines = yield from self._exchange(text, 1 + more)
            splits.append(numbers(lines[0], due, 1, rules.span))
            if more:
                self._promised = self._row(lines[1])
                ahead.append(self._promised)
        count = max(map(len, splits))
        amounts = np.array([[parts + [0.0] * (count - len(parts)) for parts in splits]])
        return m.Splits(m.Parts(amounts, np.arange(count)), np.array([ahead]) if ahead else None)

    def _row(self, line: bytes) -> list[float]:
        return numbers(line, self._due, self._width, self._width)
