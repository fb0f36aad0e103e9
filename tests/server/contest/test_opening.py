"""The contest's file, and what a store will and will not be used for."""

import hashlib
import hmac
from datetime import UTC, datetime

import pytest

import arena_server
from arena_proto.errors import HostError, InputError
from arena_proto.needs import Settings
from arena_server.config.listening import Endpoint, Tls
from arena_server.config.sandbox import SandboxSection
from arena_server.contest.file import read_terms
from arena_server.contest.opening import open_contest
from arena_server.contest.trials import TrialJob
from arena_server.model.refusals import NotNow
from arena_server.sandbox import Sandbox
from arena_server.seating import drivers
from arena_server.strategies import from_files
from serving import CONTEST, SEED, adversary, learner

PLAY = {"learners": ["fixed"], "adversaries": ["bernoulli"], "horizon": 5, "in_process": True}
HIDDEN = """
[contest]
final_adversaries = [{ spec = "feint(gap=0.25)", label = "surprise" }]
"""


@pytest.fixture
def file(tmp_path, monkeypatch):
    """Writes a contest file. Its house says hello in this process, which saves starting each."""
    monkeypatch.setattr(drivers.OverGrpc, "greet", drivers.InProcess.greet)

    def write(text):
        (tmp_path / "contest.toml").write_text(text)
        return tmp_path / "contest.toml"

    (tmp_path / "ranked.csv").write_text("a,b\n0,1\n1,0\n0,0\n")
    return write


def practice(terms):
    return {seat: [entry.label for entry in entries] for seat, entries in terms.practice.items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONTEST.replace(SEED, "2024"), "32 hex digits"),
        (CONTEST.replace("200", "[200, 400]"), "one set of rules"),
        (CONTEST + "span = 1", "needs span to be at least 2"),
        (CONTEST + "[contest]\ndeadline = 2030-06-01T17:00:00", "an offset from UTC"),
        (CONTEST + "[contest]\ndeadline = 2030-06-01", "an offset from UTC"),
        (CONTEST + "[contest]\ndeadline = 2020-06-01T17:00:00Z", "has passed"),
        (CONTEST + "[contest]\ndeadline = 9999-12-31T23:59:59-05:00", "years 1 to 9999 in UTC"),
        (CONTEST + "[contest]\npairings = 'hose'", "'all' or 'house'"),
        (CONTEST + "[contest]\npractice = ['coins', 'coins']", "twice"),
        (CONTEST + "[contest]\npractice = ['bernouli']", 'did you mean "bernoulli"'),
        (CONTEST + "[contest]\ntrial_rounds = 'whole'", 'nor "all"'),
        (CONTEST + "[contest]\njoin_code = ' '", "1 to 200 printable"),
        (CONTEST + "[contest]\ninstructions = 'absent.md'", "cannot read .*absent.md"),
        (CONTEST + "[contest]\npass = 'patient'", r"belongs under \[grading\]"),
        (CONTEST + "[grading]\npass = 'pateint'", 'did you mean "patient"'),
        (CONTEST + "[grading]\npass = 'coins'", "is no house learner"),
        (CONTEST + "[grading]\npass_mark = 'patient'", 'unknown key "pass_mark"'),
        (CONTEST + HIDDEN + "practice = ['surprise']", "take it out of practice"),
        (CONTEST + HIDDEN + "practice = ['feint(gap=0.25)']", "would not be hidden"),
        (CONTEST + HIDDEN.replace("surprise", "coins"), 'are called "coins"'),
        (CONTEST + HIDDEN.replace("0.25", "0.25, delay=lag(5)"), "needs span to be at least 6"),
        (CONTEST + "[limits]\nupload_mib = 1", 'did you mean "upload_mb"'),
        (CONTEST + "[limits]\nmove_seconds = 0", "greater than 0"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_a_mistake_in_the_file_is_named(file, text, message):
    with pytest.raises(InputError, match=message):
        read_terms(file(text), None)


@pytest.mark.parametrize("written", ["2130-06-01T17:00:00+02:00", '"2130-06-01 15:00Z"'])
def test_a_deadline_is_one_moment_however_it_is_written(file, written):
    terms, _ = read_terms(file(f"{CONTEST}[contest]\ndeadline = {written}"), None)
    assert terms.deadline == datetime(2130, 6, 1, 15, tzinfo=UTC)


def test_a_deadline_that_passed_while_the_server_was_down_still_holds(file, terms):
    earlier = terms.model_copy(update={"deadline": datetime(2020, 6, 1, tzinfo=UTC)})
    again, _ = read_terms(file(f"{CONTEST}[contest]\ndeadline = 2020-06-01T00:00:00Z"), earlier)
    assert again.deadline == earlier.deadline


def test_a_ranked_table_fixes_the_rules_and_is_offered_for_practice_only_if_listed(file):
    text = """learners = ["exp3"]\nadversaries = ["bernoulli", 'table("ranked.csv")']\n"""
    terms, _ = read_terms(file(text), None)
    assert (terms.rules.arms, terms.rules.horizon) == (2, 3)
    assert practice(terms) == {"learner": ["exp3"], "adversary": ["bernoulli"]}
    listed = "['exp3', {spec = 'table(\"ranked.csv\")', label = 'past'}, 'toll']"
    terms, _ = read_terms(file(f"{text}[contest]\npractice = {listed}"), None)
    assert practice(terms) == {"learner": ["exp3"], "adversary": ["past", "toll"]}


def test_a_restart_keeps_the_key_and_with_no_file_the_terms_too(file, store):
    def about(path):
        with open_contest(path, store.folder, "none") as contest:
            return contest.about

    unseeded = file(CONTEST.replace("seed =", "# seed ="))
    assert about(unseeded) == about(unseeded) == about(None)
    with pytest.raises(InputError, match="began with another seed"):
        about(file(CONTEST))


def test_a_store_serves_one_contest_at_a_time_and_no_tournament(file, store, tmp_path):
    def opened(folder):
        with open_contest(file(CONTEST), folder, "none"):
            pass

    with (
        open_contest(file(CONTEST), store.folder, "none"),
        pytest.raises(InputError, match="another arena is using"),
    ):
        opened(store.folder)
    with pytest.raises(InputError, match="holds a contest"):
        arena_server.tournament(store=store.folder, sandbox="none", **PLAY)
    arena_server.tournament(store=tmp_path / "local", **PLAY)
    with pytest.raises(InputError, match="holds a tournament"):
        opened(tmp_path / "local")


def test_where_no_sandbox_works_a_submission_is_told_the_remedy(file, store, monkeypatch):
    monkeypatch.setenv("PATH", "")
    path = file(f"{CONTEST}[sandbox]\nmemory_mb = 777")  # Unlike any sandbox already tested.
    with open_contest(path, store.folder) as contest:
        assert contest.about.practice["adversary"] == ["coins"]
        with pytest.raises(NotNow, match="bubblewrap sandbox does not work"):
            contest.submit("ada", "bot.py", learner().encode())


def test_a_sandbox_that_fails_its_test_still_replaces_an_earlier_none(file, store, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for kind in ("none", "bubblewrap"):
        with open_contest(file(f"{CONTEST}[sandbox]\nmemory_mb = 777"), store.folder, kind):
            assert store.setting("sandbox")["kind"] == kind


def test_a_bots_python_that_has_gone_is_the_hosts_failure_and_fails_no_trial(terms, tmp_path):
    sandbox = Sandbox("bubblewrap", SandboxSection(python=str(tmp_path / "gone")))
    strategy = from_files("learner", {"bot.py": learner().encode()})
    with pytest.raises(HostError, match="no such program"):
        TrialJob(None, strategy, Settings(), sandbox, terms.limits.clock, 10).run(None)


def test_the_hash_of_the_hidden_entries_can_be_checked_with_the_key_and_they_cannot_change(file):
    terms, _ = read_terms(file(CONTEST + HIDDEN), None)
    [entry] = terms.hidden_entries
    line = f"adversary\tsurprise\tfeint(gap=0.25)\t{entry.strategy}\n"
    assert terms.final_hash == hmac.new(SEED.encode(), line.encode(), "sha256").hexdigest()
    assert terms.key_hash == hashlib.sha256(SEED.encode()).hexdigest()
    assert practice(terms) == {"learner": ["patient"], "adversary": ["coins"]}
    assert read_terms(file(CONTEST + HIDDEN + "final_replicates = 9"), terms)[0].hidden_entries
    for changed in ("", HIDDEN.replace("0.25", "0.2")):
        with pytest.raises(InputError, match="their hash is public"):
            read_terms(file(CONTEST + changed), terms)


def test_a_hidden_entry_that_cannot_play_a_whole_match_is_refused_before_its_hash_is_kept(
    file, tmp_path, monkeypatch
):
    monkeypatch.setattr(drivers.OverGrpc, "play", drivers.InProcess.play)
    text = CONTEST + HIDDEN.replace("feint(gap=0.25)", "late.py")
    (tmp_path / "late.py").write_text(adversary("[losses[action]] if t < 199 else 1 / 0"))
    last_hold = 150
    refused = pytest.raises(InputError, match=f"surprise the adversary .* round {last_hold}: Zero")
    with refused, open_contest(file(text), tmp_path / "store", "none"):
        pass
    (tmp_path / "late.py").write_text(adversary())
    with open_contest(file(text), tmp_path / "store", "none") as contest:
        assert contest.about.final_hash


def test_a_mistyped_address_or_certificate_is_named(tmp_path):
    assert str(Endpoint.parse("[::1]:80", "--web")) == "[::1]:80"
    for text in ("8080", "localhost", "localhost:70000", "http://localhost:80"):
        with pytest.raises(InputError, match="--web takes HOST:PORT"):
            Endpoint.parse(text, "--web")
    with pytest.raises(InputError, match="go together"):
        Tls.of(tmp_path / "cert.pem", None)
    with pytest.raises(InputError, match="certificate and its"):
        Tls.of(tmp_path / "a", tmp_path / "b")


def test_a_pattern_enters_each_bot_in_the_house_and_in_practice(file, tmp_path):
    (tmp_path / "bots").mkdir()
    for name in ("ann", "bo"):
        (tmp_path / "bots" / f"{name}.py").write_text(learner(top=f"# {name}"))
    text = """
        learners = ["bots/*.py"]
        adversaries = ["bernoulli"]
        contest.practice = [{ spec = "bots/b*", seat = "learner" }]
    """
    terms, _ = read_terms(file(text), None)
    played = arena_server.tournament(file(text), in_process=True, horizon=1, replicates=1).played
    assert terms.house["learner"] == [each.pairing.learner for each in played]
    assert [entry.label for entry in terms.house["learner"]] == ["ann", "bo"]
    assert practice(terms) == {"learner": ["bo"], "adversary": []}
