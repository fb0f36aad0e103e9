import random
import stat
import zipfile
from contextlib import suppress

import pytest

from arena_clients.packing import pack
from arena_proto.errors import InputError
from arena_server.config.contest import LimitsSection
from arena_server.contest.uploads import read_upload
from serving import learner, zipped

LIMITS = LimitsSection(upload_mb=0.1, unpacked_mb=0.5, files=5)
BOT = learner().encode()


def read(content, name="bot.zip", seat=None, main=None):
    return read_upload(name, content, seat, main, LIMITS)[0]


def packed(path):
    name, content, main = pack(str(path), LIMITS.upload_bytes)
    return read(content, name, main=main)


def names(strategy):
    return [name.removeprefix(f"{strategy.folder}/") for name in strategy.files]


@pytest.mark.parametrize(
    "files",
    [
        {"My Bot/": "", "My Bot/bot.py": BOT, "My Bot/.DS_Store": "", "__MACOSX/._bot.py": "x"},
        {"My Bot/bot.PY": BOT, "My Bot/Icon\r": "", "My Bot/Thumbs.db": "", "desktop.ini": ""},
        {"My Bot\\": "", "My Bot\\bot.py": BOT},
        {"bot.py": BOT, **{f"__pycache__/{i}.pyc": "x" for i in range(9)}},
    ],
)
def test_a_zip_as_finder_or_explorer_makes_it_is_the_same_bot_as_the_bare_file(files):
    assert read(zipped(files), "BOT.ZIP").id == read(BOT, "C:\\Users\\ada\\bot.py").id


def test_a_name_from_finder_is_the_one_that_the_bots_code_types():
    member = zipfile.ZipInfo("donne..es 9...AM.csv")
    member.create_system = 3
    unmarked = "donne\u0301es 9\u202fAM.csv".encode()
    content = zipped({"bot.py": BOT, member: ""}).replace(member.filename.encode(), unmarked)
    assert names(read(content)) == ["bot.py", "donn\u00e9es 9\u202fAM.csv"]


def link():
    member = zipfile.ZipInfo("secret.py")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"bot.py": BOT, "../up.py": ""}), "no name for a file"),
        (zipped({"bot.py": BOT, "/root.py": ""}), "no name for a file"),
        (zipped({"bot.py": BOT, "a\\..\\..\\up.py": ""}), "no name for a file"),
        (zipped({"bot.py": BOT, link(): "../store"}), "is a link"),
        (zipped({"bot.py": BOT, "zeros": bytes(2**20)}), "unpacks to more than the limit of 0.5"),
        (zipped({f"{i}.py": BOT for i in range(6)}), "6 files, past the limit of 5"),
        (zipped({"bot.py": BOT}, zipfile.ZIP_BZIP2), "Deflate"),
        (zipped({"bot.py": BOT})[:-10], "cannot be read"),
        (zipped({"notes.txt": "hello"}), "no .py file"),
        (zipped({"a.py": "print(1)", "b.py": ""}), "cannot tell which of a.py, b.py"),
        (zipped({"bot.py": learner().encode("utf-16")}), "not UTF-8"),
        (bytes(2**17), "past the host's limit of 0.1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_zip_is_refused_with_its_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_zip_that_understates_a_size_is_refused():
    content = zipped({"bot.py": BOT + b" " * 2**22})
    true_size = (len(BOT) + 2**22).to_bytes(4, "little")
    with pytest.raises(InputError, match="cannot be read"):
        read(content.replace(true_size, len(BOT).to_bytes(4, "little")))


def test_no_damage_to_a_zip_raises_anything_but_an_input_error():
    whole, rng, refused = zipped({"bot.py": BOT, "lib/x.py": "x = 1"}), random.Random(0), 3000
    for _ in range(3000):
        content = bytearray(whole)
        content[rng.randrange(len(whole))] = rng.randrange(256)
        with suppress(InputError):
            read(bytes(content))
            refused -= 1
    assert refused > 1000


def test_a_file_takes_what_it_imports_and_a_folder_all_but_its_litter(tmp_path):
    (tmp_path / "venv").mkdir()
    files = {"bot.py": learner(top="import tuning"), "tuning.py": "", "weights.txt": ""}
    for name, text in (files | {".env": "", "venv/pyvenv.cfg": "", "venv/big.py": ""}).items():
        (tmp_path / name).write_text(text)
    assert names(packed(tmp_path / "bot.py")) == ["bot.py", "tuning.py"]
    assert names(packed(tmp_path)) == list(files)
    loud = (tmp_path / "bot.py").rename(tmp_path / "LOUD.PY")
    assert packed(loud).id == packed(loud.rename(tmp_path / "LOUD.py")).id


def test_a_folder_past_the_limit_is_refused_before_it_is_sent(tmp_path):
    (tmp_path / "weights").write_bytes(random.Random(0).randbytes(2**18))
    with pytest.raises(InputError, match="weights takes the upload past the host's limit"):
        pack(str(tmp_path), LIMITS.upload_bytes)
