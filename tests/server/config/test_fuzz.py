"""Any spec, tournament file or contest file gives a result or an `InputError`, never a traceback.

For a long run, set FUZZ_EXAMPLES.
"""

import inspect
import json
import os
from contextlib import chdir, suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import arena_server
from arena_adversaries.delays import DELAYS
from arena_adversaries.losses import ADVERSARIES
from arena_clients.learners import LEARNERS
from arena_proto.errors import InputError
from arena_proto.spec import parse
from arena_proto.sweeps import count_entries, expand
from arena_server.config.bot_folders import read_tournament
from arena_server.config.contest import ContestSection, LimitsSection
from arena_server.config.file import GameSection, read_toml
from arena_server.config.sandbox import SandboxSection
from arena_server.contest.file import read_terms
from arena_server.contest.terms import Terms
from arena_server.scheduling.planner import Planner
from arena_server.seating import drivers
from arena_server.tournaments.run import list_pairings
from serving import CONTEST, SEED, learner

fuzz = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", "60")))


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    """Random text has no slash, tilde or dot, so that paths stay in this folder."""
    folder = tmp_path_factory.mktemp("fuzz")
    (folder / "bot.py").write_text(learner("0"))
    (folder / "x.csv").write_text("a,b\n" + "0,1\n1,0.5\n" * 4)
    with chdir(folder), mock.patch.object(drivers.OverGrpc, "greet", drivers.InProcess.greet):
        yield


def one_of(words):
    return st.sampled_from(words.split())


def joined(parts, form):
    return st.lists(parts, max_size=3).map(lambda each: form.format(", ".join(each)))


texts = st.text(st.characters(exclude_characters="/\\~."), max_size=6)
numbers = one_of(
    "0 1 2 3 -1 0.5 0.25 1.0 -0.0 1e-9 1e-30 1e-320 1e9 1e30 1e308 10000000000 18446744073709551616"
)
words = one_of(
    "max ball box unbounded poisson geometric iw house learner a a* * bot.py bot.py:A x.csv ,"
) | st.sampled_from(["", " ", "\0", "x" * 300])


@st.composite
def damaged(draw, sound):
    """A text of `sound` with a few characters taken out or put in."""
    text = draw(sound)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        put = draw(one_of("( ) [ ] { } , = \" ' # * - : 0 e") | texts | st.just("\n"))
        text = text[:at] + put + text[at + draw(st.integers(0, 3)) :]
    return text


literals = numbers | one_of("True false None") | words.map('"{}"'.format)
arguments = numbers | literals | joined(numbers | literals | joined(numbers, "[{}]"), "[{}]")


@st.composite
def calls(draw, catalog, inner=None):
    """A built-in, with any values for some of its own parameters."""
    name = draw(st.sampled_from(sorted(catalog.built_in)))
    given = {"table": ['"x.csv"'], "minibatch": ["exp3"]}.get(name, [])
    parameters = list(inspect.signature(catalog.find(name)).parameters)[len(given) :]
    chosen = st.lists(st.sampled_from(parameters or ["x"]), max_size=2, unique=True)
    for parameter in draw(chosen):
        nested = inner is not None and parameter in ("delay", "base")
        given.append(f"{parameter}={draw(inner | arguments if nested else arguments)}")
    return f"{name}({', '.join(given)})"


learners = calls(LEARNERS, calls(LEARNERS))
adversaries = calls(ADVERSARIES, calls(DELAYS))
odd_calls = st.recursive(
    arguments | learners | adversaries,
    lambda inner: st.tuples(
        one_of("sweep sweep file table program pickled minibatch bernoulli lag"),
        joined(inner, "({})"),
    ).map("".join),
    max_leaves=4,
)
specs = odd_calls | damaged(odd_calls) | texts


@fuzz
@given(specs)
@example("a(" + "sweep(1), " * 600 + f"sweep{tuple(range(100))})")
def test_a_spec_is_refused_or_expands_to_as_many_entries_as_were_counted(text):
    with suppress(InputError):
        spec = parse(text)
        assert len(expand(spec)) == count_entries(spec)


def plays_without_a_traceback(learner, adversary):
    with suppress(InputError):
        [match] = arena_server.play(learner, adversary, horizon=6, seed=1, in_process=True).matches
        assert not [fault.details for fault in match.faults if fault.kind == "exception"]


@fuzz
@given(learners | learners | specs, one_of("bernoulli bernoulli quadratic"))
@example('pickled("x.csv")', "bernoulli")
def test_a_learners_spec_plays_or_is_refused(learner, adversary):
    plays_without_a_traceback(learner, adversary)


@fuzz
@given(adversaries | calls(DELAYS).map("bernoulli(delay={})".format) | specs)
def test_an_adversarys_spec_plays_or_is_refused(adversary):
    plays_without_a_traceback("uniform", adversary)


SECTIONS = {
    "game": GameSection,
    "contest": ContestSection,
    "limits": LimitsSection,
    "sandbox": SandboxSection,
}
SOUND = {"learners": '"exp3"', "adversaries": '"bernoulli"'}
keys = st.sampled_from(
    [f"{name}.{key}" for name, section in SECTIONS.items() for key in section.model_fields]
) | st.sampled_from([*SECTIONS, *SOUND, *SOUND, "name", "seed", "replicates", "contest.practice"])
strings = (words | texts | specs | st.just(SEED)).map(lambda s: json.dumps(s, ensure_ascii=False))
scalars = (
    numbers
    | strings
    | one_of(
        "true false nan inf -inf 0xff 2130-01-01 12:00:00 2130-01-01T00:00:00Z "
        f"0001-01-01T00:00:00+23:59 9999-12-31T23:59:59-23:59 {10**400}"
    )
)
entries = joined(st.tuples(one_of("spec= spec= label= seat="), scalars).map("".join), "{{{}}}")
values = scalars | joined(scalars | entries | joined(scalars, "[{}]"), "[{}]") | entries
sound_files = st.dictionaries(keys, values, max_size=2).map(
    lambda given: "\n".join(f"{key} = {value}" for key, value in (SOUND | given).items())
)
files = sound_files | sound_files | damaged(sound_files) | damaged(st.just(CONTEST))


def written(text):
    (file := Path("t.toml")).write_bytes(text.encode(errors="surrogatepass"))
    return file


@fuzz
@given(files)
@example(f"adversaries = 'parity'\nlearners = '{'*/' * 3000}*'")
@example(f"adversaries = 'parity'\nlearners = {{ spec = 'b*', label = '{'x' * 200}' }}")
def test_a_tournament_file_is_planned_or_refused(text):
    with suppress(InputError):
        file = read_tournament(read_toml(written(text)), "t.toml", Path())
        assert list_pairings(Planner(drivers.InProcess()), file, Path(), SEED)


@fuzz
@given(files)
def test_a_contest_file_is_refused_or_gives_terms_that_a_store_can_keep(text):
    with suppress(InputError):
        terms, _ = read_terms(written(text), None)
        assert Terms.model_validate(json.loads(json.dumps(terms.model_dump(mode="json")))) == terms
