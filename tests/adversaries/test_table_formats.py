import gzip
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from arena_adversaries.table_file import Options, formats, limits, matlab, read_table
from arena_proto.errors import InputError
from table_files import FILES, FRAME, LOSSES, saved


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return read_table(tmp_path / name, Options(**options))

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_losses_and_takes_the_same_options(read, name):
    reading = read(name.upper(), FILES[name])
    assert np.array_equal(reading.losses, LOSSES)
    assert reading.arm_names == (() if name.endswith(("npy", "mat")) else ("a", "β"))
    assert read(name, FILES[name], rows=2, reverse=True).losses.tolist() == LOSSES[1::-1].tolist()
    assert np.array_equal(read(name, FILES[name], missing=0.1).losses, LOSSES[::2])


@pytest.mark.parametrize("name", list(FILES)[1:])
def test_a_binary_file_that_is_cut_short_is_refused(read, name):
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        read(name, FILES[name][:-10])


@pytest.mark.parametrize("extra, library", [("parquet", "pyarrow"), ("excel", "openpyxl")])
def test_a_missing_extra_is_named(read, monkeypatch, extra, library):
    monkeypatch.setitem(sys.modules, library, None)
    name = {"parquet": "x.parquet", "excel": "x.xlsx"}[extra]
    with pytest.raises(InputError, match=rf'pip install "bandit-arena\[{extra}\]"'):
        read(name, FILES[name])


def test_a_pickle_in_a_npy_file_is_refused_and_never_run(read, tmp_path):
    class Folder:
        def __reduce__(self):
            return (tmp_path / "made").mkdir, ()

    with pytest.raises(InputError, match="cannot be read as a numpy array of numbers"):
        read("x.npy", saved(np.save, np.array([[Folder()] * 2] * 2)))
    assert not (tmp_path / "made").exists()


def test_a_small_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    zeros = pd.DataFrame(np.zeros((1_000, 2)), columns=["a", "b"])
    files = {
        "x.csv.gz": gzip.compress(b"0,0\n" * 5_000),
        "x.mat": saved(savemat, {"L": zeros.to_numpy()}, do_compression=True),
        "x.parquet": saved(zeros.to_parquet),
        "x.xlsx": FILES["x.xlsx"],
    }
    for module in (formats, limits, matlab):
        monkeypatch.setattr(module, "MAX_BYTES", 10_000)
    monkeypatch.setattr(limits, "MAX_CELLS", 1_250)
    for name, content in files.items():
        with pytest.raises(InputError, match=r"unpacks to more than the limit|2,000 cells, past"):
            read(name, content)


def test_a_matlab_file_of_several_matrices_asks_which(read):
    content = saved(savemat, {"train": LOSSES, "test": LOSSES / 2})
    with pytest.raises(InputError, match='variable="train"'):
        read("x.mat", content)
    reading = read("x.mat", content, variable="test")
    assert np.array_equal(reading.losses, LOSSES / 2)
    assert 'left out variable "train"' in reading.notes[0]


def test_a_matlab_matrix_of_no_known_type_is_refused_before_scipy_can_crash_on_it(read):
    content = bytearray(FILES["x.mat"])
    content[-LOSSES.nbytes - 8] = 200
    with pytest.raises(InputError, match="no known type"):
        read("x.mat", content)


def test_a_workbook_gives_its_first_sheet_or_the_one_named(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        FRAME.to_excel(book, sheet_name="May")
        (FRAME / 2).to_excel(book, sheet_name="June", startrow=2, startcol=1)
    content = (tmp_path / "book.xlsx").read_bytes()
    assert 'sheet "June"' in read("x.xlsx", content).notes[0]
    assert np.array_equal(read("x.xlsx", content, sheet="June").losses, LOSSES / 2)
    with pytest.raises(InputError, match='has no sheet "Juni"'):
        read("x.xlsx", content, sheet="Juni")


def test_a_gap_in_a_binary_file_is_named_and_missing_drops_it(read):
    gappy = FRAME.mask(FRAME == 0.1)[::-1]
    with pytest.raises(InputError, match=r'row 1 \(counting from 0\), column "β"'):
        read("x.parquet", saved(gappy.to_parquet))
    reading = read("x.parquet", saved(gappy.to_parquet), missing="nan")
    assert np.array_equal(reading.losses, LOSSES[::-2])
    assert "the dates run backwards" in reading.notes[1]


@pytest.mark.parametrize("array", [np.zeros(3), np.zeros((2, 2, 2)), LOSSES * 1j, np.zeros((0, 2))])
def test_an_array_that_is_no_table_is_refused(read, array):
    with pytest.raises(InputError, match=r"has the shape|not real numbers|is empty"):
        read("x.npy", saved(np.save, array))
