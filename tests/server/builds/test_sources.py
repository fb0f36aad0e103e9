import pytest

from arena_proto.errors import InputError
from arena_server.builds.sources import Source
from arena_server.config.contest import LimitsSection
from arena_server.config.file import TournamentFile, parse_toml
from arena_server.config.languages import BUILT_IN
from arena_server.contest.uploads import read_upload
from arena_server.store.builds import Build
from serving import CONTEST, learner, zipped

MANIFEST = 'language = "C++"\nbuild = "make -j2"\nrun = "out/bot --explore \'0 .1\'"\n'
GO = '[languages.go]\nsuffixes = ".go"\nbuild = "go build -o bot {source}"\nrun = "./bot"\n'


def read(name, content, languages=BUILT_IN, seat="learner", main=None):
    if isinstance(content, dict):
        content = zipped(content)
    return read_upload(name, content, seat, main, LimitsSection(), languages)[0]


def languages(text):
    return TournamentFile.read(parse_toml(CONTEST + text, "file"), "file").languages


@pytest.mark.parametrize(
    ("name", "language", "word"),
    [
        ("bot.c", "c", "bot.c"),
        (r"C:\Users\ada\BOT.C", "c", "BOT.C"),
        ("bot (1).cc", "cpp", "'bot (1).cc'"),
        ("$(reboot).rs", "rust", "'$(reboot).rs'"),
        ("-v.mjs", "javascript", "./-v.mjs"),
    ],
)
def test_a_source_files_name_is_one_word_of_its_languages_command(name, language, word):
    command = BUILT_IN[language].build.replace("{source}", word)
    assert read(name, b"text").build == Build(language, command)


@pytest.mark.parametrize("text", [MANIFEST, "\ufeff" + MANIFEST.replace("\n", "\r\n")])
def test_a_manifest_says_how_to_build_and_run_a_folder(text):
    files = {"bot/bot.toml": text, "bot/a.cpp": "", "bot/plot.py": "", "__MACOSX/bot/._a": ""}
    bot = read("bot.zip", files)
    assert (bot.main, bot.build) == ("bot.toml", Build("cpp", "make -j2"))
    assert bot.spec.args == ("/submission/out/bot", "--explore", "0 .1")


def test_a_folder_with_one_source_file_needs_no_manifest():
    assert read("bot.zip", {"mine.c": "", "mine.h": ""}).main == "mine.c"
    assert read("bot.zip", {"a.c": "", "b.c": ""}, main="b.c").main == "b.c"


def test_a_python_bot_stays_one_whatever_lies_beside_it():
    files = {"mine.py": learner(), "fast.c": "", "bot.toml": "run = 3\n"}
    assert not isinstance(read("bot.zip", files), Source)


def test_a_version_is_known_by_its_files_its_seat_and_its_commands():
    clang = languages('[languages.c]\nbuild = "clang -o bot {source}"')
    bots = [read("a.c", b"1"), read("a.c", b"2"), read("a.c", b"1", clang)]
    assert len({bot.id for bot in [*bots, read("a.c", b"1", seat="adversary")]}) == 4
    assert read("bot.zip", {"folder/a.c": "1"}).id == bots[0].id


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bot.rs", b""),
        ("bot.java", b""),
        ("bot.zip", {"bot.rs": ""}),
        ("bot.zip", {"Bot.java": ""}),
        ("bot.zip", {"bot.toml": 'language = "rust"\nrun = "./bot"'}),
    ],
)
def test_the_refusal_of_a_language_names_those_on_offer(name, content):
    offered = languages("[languages]\nrust = false\nJavaScript = false\n" + GO)
    with pytest.raises(InputError) as refusal:
        read(name, content, offered)
    assert str(refusal.value).endswith("takes Python (.py), C (.c), C++ (.cpp), Go (.go)")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.c": "", "b.c": ""}, "add a bot.toml"),
        ({"a.c": "int".encode("utf-16")}, "not UTF-8"),
        ({"bot.toml": MANIFEST.encode("utf-16")}, "not UTF-8"),
        ({"bot.toml": 'language = "c"'}, "run is missing"),
        ({"bot.toml": MANIFEST.replace("build", "biuld")}, 'did you mean "build"'),
        ({"bot.toml": 'language = "c"\nrun = "cd out && ./bot"'}, "in a script"),
        ({"bot.toml": 'language = "c"\nrun = "./bot \'"'}, "no closing quotation"),
        ({"bot.toml": 'language = "c"\nrun = "./bot\\u0000"'}, "cannot hold"),
        ({"bot.toml": "language = c\nrun = ./bot", "plot.py": ""}, "not valid TOML"),
    ],
)
def test_a_mistake_is_named(files, message):
    with pytest.raises(InputError, match=message):
        read("bot.zip", files)


def test_a_program_needs_its_seat_named():
    with pytest.raises(InputError, match="--seat"):
        read("bot.c", b"", seat=None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[languages]\npython = false", "always on offer"),
        ("[languages]\nrsut = false", "none of c, cpp"),
        ('[languages]\nrust = "no"', "true, false or"),
        ('[languages.go]\nsuffixes = ".go"', "languages.go.run is missing"),
        (GO.replace('".go"', '".c"'), "both c and go"),
        (GO.replace('".go"', '"go"'), "no ending"),
        ("[builds]\nmemory_mb = 1", "builds.memory_mb"),
    ],
)
def test_a_mistake_in_the_hosts_file_is_named(text, message):
    with pytest.raises(InputError, match=message):
        languages(text)
