"""Any bytes and any options give a table of losses or an `InputError`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_adversaries.table_file import Options, read_table
from arena_proto.errors import InputError
from table_files import FILES

NUMBERS = ["0", "1", "2", "3", "0.5", "0.25", "1.0", "-99.99", "2031", "20310101", "1700000000"]
ODD = [
    *("", " ", "0,5", "1,234", "50%", "1e308", "-1e308", "1e999", "5e-324", "9" * 400, "٣", "²"),
    *("NA", "nan", "inf", "a", "b", "t", "arm", "reward", "Total", "Unnamed: 0", "$1.20", "# a"),
    *("2031-01-02", "2031-01-01", "31/12/99", "10:00", "1 Jan", '"', '"a\nb"', "\x0c", "\u2028"),
]
cells = st.sampled_from(NUMBERS) | st.sampled_from(NUMBERS + ODD)


@st.composite
def texts(draw):
    width, separator = draw(st.integers(1, 4)), draw(st.sampled_from([",", ";", "\t", " ", "|"]))
    plain = st.lists(st.sampled_from(NUMBERS), min_size=width, max_size=width)
    full = st.lists(cells, min_size=width, max_size=width)
    rows = draw(st.lists(plain | full | st.lists(cells | st.text(max_size=3), max_size=5)))
    return "x.csv", "\n".join(map(separator.join, rows)).encode()


@st.composite
def damaged(draw):
    name = draw(st.sampled_from(list(FILES)))
    content = bytearray(FILES[name])
    for at in draw(st.lists(st.integers(0, len(content) - 1), max_size=3)):
        content[at] = draw(st.integers(0, 255))
    return name, bytes(content)


files = texts() | damaged() | st.tuples(st.sampled_from(list(FILES)), st.binary())
anything = st.none() | st.integers() | st.floats() | cells | st.lists(st.booleans(), max_size=2)
SOUND = {
    **dict.fromkeys(["rewards", "rescale", "header", "index", "reverse"], st.booleans()),
    "columns": st.lists(st.integers(0, 3) | st.sampled_from("abβ"), min_size=2, max_size=3),
    "decimal": st.sampled_from(".,"),
    "missing": st.floats() | st.integers() | cells | st.lists(cells, max_size=3),
    "rows": st.integers(1, 4) | st.integers(min_value=1),
}
options = st.fixed_dictionaries({}, optional=SOUND) | st.dictionaries(
    st.sampled_from([*SOUND, "sheet", "variable"]), anything, max_size=1
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.filterwarnings("error")
@settings(max_examples=300)
@given(files, options)
def test_any_file_gives_losses_or_our_own_error(folder, file, options):
    name, content = file
    (folder / name).write_bytes(content)
    try:
        reading = read_table(folder / name, Options(**options))
    except InputError:
        return
    rounds, arms = reading.losses.shape
    assert rounds >= 1 and arms >= 2 and len(reading.arm_names) in (0, arms)
    assert ((reading.losses >= 0) & (reading.losses <= 1)).all()
    assert f"read {rounds:,} round" in reading.notes[0]
