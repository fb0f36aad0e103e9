"""Any upload gives bots that can be written to a folder and stored, or else an `InputError`."""

import tempfile
import warnings
import zipfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from arena_clients.packing import pack
from arena_proto.errors import InputError
from arena_proto.spec import parse, split_target
from arena_server.config.contest import LimitsSection
from arena_server.contest.uploads import read_upload
from arena_server.sandbox.staging import stage
from arena_server.strategies.bundles import main_of, relative_files
from serving import learner, zipped

LIMITS = LimitsSection()
BOT = learner().encode()

PIECES = ["bot", "a", ".py", ".PY", ".zip", "/", "\\", ".", "..", ":", "Mine", " ", "\0", "\n", '"']
PIECES += ["e\u0301", "\u00e9", "\u202f", "\uff0f", "__MACOSX", "C:", "x" * 250, "~", "*"]
NAMES = st.one_of(
    st.sampled_from(["bot.py", "a.py", "main.py", "lib/b.py"]),
    st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=6).map("".join),
    st.lists(st.sampled_from(PIECES), max_size=4).map(lambda pieces: "".join(pieces) + ".py"),
)
SENT_NAMES = NAMES | st.sampled_from(["\udcff.py", "a.py:\udcff"])
WORDS = [
    "class ",
    "A",
    "B",
    "(",
    ")",
    "Learner",
    ": ...",
    "\n",
    ",",
    ".",
    "*",
    "#",
    "'",
    "\0",
    "\r",
]
WORDS += [
    "import arena_clients\n",
    "from . import A\n",
    "class A(B): ...\n",
    "class B(A, Learner): ...\n",
]
CODE = (
    st.just(BOT)
    | st.binary(max_size=9)
    | st.lists(st.sampled_from(WORDS)).map("".join).map(str.encode)
)
SEATS = st.sampled_from([None, "learner", "adversary"])


def check(name, content, seat=None, main=None):
    try:
        bots = read_upload(name, content, seat, main, LIMITS)
    except InputError as error:
        assert str(error).encode()  # It must travel as UTF-8.
        return
    for bot in bots:
        assert parse(str(bot.spec)) == bot.spec
        assert split_target(main_of(bot))[0] in relative_files(bot)
    with tempfile.TemporaryDirectory() as root:
        (code := Path(root, "code")).mkdir()
        staged = stage(bots[0], code, code)
        script = split_target(main_of(bots[0]))[0]
        written = [path for path in Path(root).rglob("*") if path.is_file()]
        assert len(written) == len(bots[0].files)
        assert all(path.is_relative_to(code) for path in written)
        assert (
            Path(split_target(staged.spec.args[0])[0]).read_bytes()
            == relative_files(bots[0])[script]
        )


@given(SENT_NAMES, CODE, SEATS, st.none() | SENT_NAMES)
def test_a_single_file_of_any_name_is_a_bot_or_is_refused(name, code, seat, main):
    check(name, code, seat, main)


@given(st.lists(st.tuples(NAMES, CODE), max_size=4), SEATS, st.data())
def test_a_zip_of_any_files_is_a_bot_or_is_refused(files, seat, data):
    members = {zipfile.ZipInfo(name): code for name, code in files}
    main = data.draw(st.sampled_from([None, *(name for name, _ in files)]))
    with warnings.catch_warnings(action="ignore"):  # Of a name that is there twice.
        content = zipped(members)
    check("bot.zip", content, seat, main)


FIELDS = st.binary(min_size=1, max_size=4) | st.sampled_from([b"\0" * 4, b"\xff" * 4, b"\x01\x00"])


@given(st.sampled_from([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED]), st.data())
def test_a_damaged_zip_is_a_bot_or_is_refused(compression, data):
    content = bytearray(zipped({"bot.py": BOT, "lib/\u00e9.txt": "1"}, compression))
    for _ in range(data.draw(st.integers(1, 4))):
        at, field = data.draw(st.integers(1, len(content))), data.draw(FIELDS)
        content[-at : len(content) - at + data.draw(st.sampled_from([len(field), 0, 9]))] = field
    check("bot.zip", bytes(content))


PLAIN = st.text("abé中 -_(", min_size=1, max_size=5)


@settings(max_examples=settings().max_examples // 4)
@given(st.dictionaries(st.tuples(PLAIN, PLAIN).map("/".join), st.binary(max_size=9), max_size=3))
def test_a_folder_arrives_with_the_files_that_it_had(data):
    files = data | {"bot.py": BOT}
    with tempfile.TemporaryDirectory() as root:
        for name, content in files.items():
            Path(root, name).parent.mkdir(exist_ok=True)
            Path(root, name).write_bytes(content)
        name, content, main = pack(root, LIMITS.upload_bytes)
    assert relative_files(read_upload(name, content, "learner", main, LIMITS)[0]) == files
