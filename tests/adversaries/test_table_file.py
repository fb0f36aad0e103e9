"""Tables as people and programs save them give the right losses, or a message."""

from pathlib import Path

import numpy as np
import pytest

from arena_adversaries.table_file import MAX_BYTES, Options, read_table
from arena_proto.errors import InputError

LOSSES = [[0.25, 0.5, 0.0], [0.75, 0.1, 1.0], [0.3, 0.9, 0.6]]
ROWS = "0.25,0.5,0\n0.75,0.1,1\n0.3,0.9,0.6\n"
MSCI = Path(__file__).parents[2].parent / "shared" / "data" / "msci.csv"


def labelled(*labels: object) -> str:
    return "".join(f"{label},{row}\n" for label, row in zip(labels, ROWS.split(), strict=True))


def european(text: str, separator: str = ";") -> str:
    return text.replace(",", separator).replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "x.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, Options(**options)).losses.tolist()

    return read


@pytest.fixture
def refusal(read):
    def refusal(text, **options):
        with pytest.raises(InputError) as caught:
            read(text, **options)
        return str(caught.value)

    return refusal


DATES = labelled("2024-01-01", "2024-01-02", "2024-01-03")
FORMS = {
    "bare": ROWS,
    "header": "a,b,c\n" + ROWS,
    "header with a placeholder's name": "NA,EU,Asia\n" + ROWS,
    "header of settings": "eta=0.1,eta=0.2,eta=0.3\n" + ROWS,
    "wrapped header": '"a\nfirst",b,c\n' + ROWS,
    "group names": ",Online,,Print\ndate,a,b,c\n" + DATES,
    "pandas": ",0,1,2\n" + labelled(0, 1, 2),
    "pandas without index": "0,1,2\n0.25,0.5,0.0\n0.75,0.1,1.0\n0.3,0.9,0.6\n",
    "pandas with a named index": "date,0,1,2\n" + DATES,
    "pandas shuffled": ",a,b,c\n" + labelled(7, 2, 5),
    "pandas saved twice": ",Unnamed: 0,a,b,c\n" + labelled("0,9", "1,4", "2,6"),
    "pandas with two levels": ",,0,1,2\n" + labelled("1,1", "1,2", "2,1"),
    "pandas with spaces": (",0,1,2\n" + labelled(0, 1, 2)).replace(",", " "),
    "numpy": "# a b c\n" + ROWS.replace(",", " ") + "# footer\n",
    "R write.table": ('"a","b","c"\n' + labelled('"1"', '"2"', '"3"')).replace(",", " "),
    "R write.csv": '"","a","b","c"\n' + labelled('"x"', '"y"', '"z"'),
    "R write.csv2": european('"","a","b","c"\n' + labelled('"1"', '"2"', '"3"')),
    "dates": DATES,
    "dates with spaces and tabs": labelled("1 Jan 24", "2 Jan 24", "3 Jan 24").replace(",", "\t"),
    "dates with points": european(labelled("1-1-24", "2-1-24", "3-1-24")).replace("-", "."),
    "times": labelled("2024-01-01 10:00:00.5", "2024-01-01 11:00:00.5", "2024-01-01 12:00:00.5"),
    "labels": labelled("#1", "#2", '"late, rainy"'),
    "a round commented out": DATES + "# 2024-01-04,0.1,0.2,0.3\n",
    "labels last": ROWS.replace("\n", ",sunny\n"),
    "counter": labelled(1, 2, 3),
    "years": labelled(2021, 2020, 2019),
    "yyyymmdd": labelled(20240131, 20240201, 20240205),
    "Unix times": labelled(1700000000, 1700000050, 1700003600),
    "year and month": "year,month,a,b,c\n" + labelled("2023,11", "2023,12", "2024,1"),
    "seconds": "t,a,b,c\n" + labelled(0.0, 0.1, 0.2),
    "semicolons": european(ROWS),
    "decimal commas and spaces": european(ROWS, " "),
    "decimal commas and tabs": european(ROWS, "\t"),
    "quoted decimal commas": '"0,25","0,5",0\n"0,75","0,1",1\n"0,3","0,9","0,6"\n',
    "aligned": "  " + ROWS.replace(",", "   "),
    "Windows": "\ufeff" + ROWS.replace("\n", "\r\n"),
    "blank rows": "\n" + ROWS.replace("\n", "\n\n,,\n  \n"),
    "trailing separators": ("a,b,c\n" + ROWS).replace("\n", ",\n"),
    "margin": ",,,\n,a,b,c\n" + labelled("", "", ""),
    "title": "Losses, 2024\nRows,3\n\na,b,c\n" + ROWS,
    "title without a header": "Losses,,\n" + ROWS,
    "percentages": "25%,50%,0%\n75%,10 %,100%\n30%,90.0%,60%\n",
}


@pytest.mark.parametrize("rescale", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_a_table_gives_the_same_losses(read, form, rescale):
    assert read(FORMS[form], rescale=rescale) == LOSSES


@pytest.mark.parametrize("typo", ["", "NA", "nan", "inf", "x", "0.5x", "#N/A", "1_0", "1.7", "-1"])
@pytest.mark.parametrize("header", ["", "a,b,c\n", "date,a,b,c\n"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_a_typo_in_any_cell_is_reported_with_its_line_and_column(refusal, typo, header, separator):
    for row, arm in np.ndindex(3, 3):
        rows = [line.split(",") for line in (DATES if "date" in header else ROWS).split()]
        rows[row][arm - 3] = typo
        text = header.replace(",", separator) + "\n".join(map(separator.join, rows))
        column = f'"{"abc"[arm]}"' if header else arm
        assert refusal(text).startswith(f"x.csv line {row + 1 + bool(header)}, column {column}")


def test_a_value_out_of_range_names_the_way_out(refusal):
    assert refusal("Prices\n\nads,web\n0.1,0.2\n\n1.7,0.3\n") == (
        'x.csv line 6, column "ads": 1.7 is outside [0, 1]; '
        "pass rescale=True to map the table onto it"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of plain numbers"),
        ("a,b\n", "no rows of plain numbers"),
        ("0.1\n0.2\n", "needs 2 or more arms but has 1"),
        ("a,b,c\n0.1,x,0.3\n", 'line 2, column "b": "x" is not a number'),
        ("a,b,c\n0.1,NA,0.3\n0.2,NA,0.4\n", 'line 2, column "b": "NA" is not a number'),
        ("a,b,c\n0.1,0.3,\n0.2,0.4,\n", 'line 2, column "c": the cell is empty'),
        ("a,b,c\n$0.10,0.1,0.3\n$0.20,0.2,0.4\n", 'line 2, column "a": "$0.10" is not'),
        ("a,b,c\n0.1,0.3,5 ms\n0.2,0.4,7 ms\n", 'line 2, column "c": "5 ms" is not'),
        ("NA,NA,NA\n" + ROWS, "line 1, column 0"),
        ("a,b,c\nx,y,z\n" + ROWS, 'line 2, column "a": "x" is not a number'),
        ("2023-12-31,,,\n" + DATES, "line 1, column 1"),
        ("date,a,b,c\n2023-12-31,,,\n" + DATES, 'line 2, column "a": the cell is empty'),
        (",0,1\n" + ROWS, "line 1, column 0 (counting from 0): the cell is empty"),
        ("0.1,0.2\n" + ROWS, "line 1, column 2"),
        ("0.1;0.2;0.3\n" + ROWS, "line 1, column 0"),
        (ROWS + "0,1,0.2,0.3\n", "line 4: there are 4 cells, but the table has 3"),
        ("a,b\n0,5,0,25\n0,1,0,75\n", "line 1: 2 names stand above rows of 4 cells"),
        (DATES + "Total,1,1,1\n", 'line 4: "Total" marks a summary'),
        (ROWS + '0.1,0.2,"0.3\n' + ROWS, "line 4: cannot be split into cells"),
        (european(ROWS) + "0.1;0;0\n", "line 4, column 0 (counting from 0): 0.1 does not use"),
        (ROWS.encode("utf-16"), "not UTF-8"),
        (ROWS.encode("utf-16-le"), "not UTF-8"),
        ("é,b,c\n".encode("cp1252") + ROWS.encode(), "not UTF-8"),
    ],
)
@pytest.mark.parametrize("rescale", [False, True])
def test_a_bad_table_is_refused_with_the_cause(refusal, text, message, rescale):
    assert message in refusal(text, rescale=rescale)


@pytest.mark.parametrize(
    ("text", "option", "value", "expected"),
    [
        ("0,1\n1,0\n0,0\n", "header", True, [[1, 0], [0, 0]]),
        ("0,1\n1,0\n0,0\n", "header", False, [[0, 1], [1, 0], [0, 0]]),
        ("0,1,2\n4,2,2\n", "header", False, [[0, 0.25, 0.5], [1, 0.5, 0.5]]),
        ("101,205,307\n0.0,0.5,1.0\n", "header", True, [[0, 0.5, 1]]),
        ("date,7,9\n2024-01-01,0,1\n", "header", True, [[0, 1]]),
        (labelled(10, 20, 40), "index", True, LOSSES),
        ("3,0,1\n0,1,1\n2,1,0\n", "index", True, [[0, 1], [1, 1], [1, 0]]),
        ("a,b\n2,0.0\n4,0.5\n", "index", False, [[0.5, 0], [1, 0.125]]),
        ("a,b\n" + ROWS, "index", False, LOSSES),
        ("1,000;2,000\n3,000;2\n", "decimal", ",", [[0, 0.5], [1, 0.5]]),
        ("1,000;500\n0;250\n", "decimal", ".", [[1, 0.5], [0, 0.25]]),
    ],
)
def test_an_ambiguous_table_names_the_option_that_settles_it(
    read, refusal, text, option, value, expected
):
    assert f"{option}=" in refusal(text, rescale=True)
    assert read(text, rescale=True, **{option: value}) == expected


def test_the_default_pandas_header_of_two_arms_is_told_from_a_round_of_fractions(read):
    assert read("0,1\n" + "0.5,1.0\n" * 10) == [[0.5, 1]] * 10


def test_an_arm_with_the_name_of_an_index_stays_an_arm(read):
    assert read("index,day,t\n" + ROWS) == LOSSES


def test_arms_of_zeros_and_ones_are_not_taken_for_an_index(read):
    assert read("a,b\n0,1\n0,1\n1,1\n") == [[0, 1], [0, 1], [1, 1]]


def test_a_header_with_some_numbers_is_read_when_declared(read, refusal):
    assert "header=True" in refusal("a,7,c\n" + ROWS)
    assert read("a,7,c\n" + ROWS, header=True) == LOSSES


def test_columns_picks_arms_by_name_or_position_and_ignores_the_rest(read):
    assert read("# a b c\n0.1,NA,0.2\n0.3,7,0.4\n", columns=["c", 0]) == [[0.2, 0.1], [0.4, 0.3]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["adz", "web"]}, 'no column "adz"; did you mean "ads"?'),
        ({"columns": [0, 3]}, "no column 3; they count from 0 to 2"),
        ({"columns": "ads"}, "columns must list"),
        ({"decimal": ";"}, "decimal must be"),
        ({"header": 0}, "header must be True or False"),
        ({"header": False}, '"ads" is not a number'),
    ],
)
def test_a_bad_option_is_refused(refusal, options, message):
    assert message in refusal("ads,mail,web\n" + ROWS, **options)


def test_rewards_are_turned_into_losses_after_rescaling_over_all_arms(read):
    text = 'a,b\n-500,"1,500.00"\n0,500\n'
    assert read(text, rescale=True, rewards=True) == [[1, 0], [0.75, 0.5]]


def test_a_constant_table_cannot_be_rescaled(refusal):
    assert "cannot be rescaled" in refusal("3,3\n3,3\n", rescale=True)


def test_a_missing_file_a_folder_and_a_file_over_the_limit_are_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for name, message in {"no.csv": "cannot read", ".": "not a file", "big.csv": "256 MiB"}.items():
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / name, Options())


def test_a_long_table_from_numpy_comes_back_exactly(tmp_path):
    losses = np.random.default_rng(0).random((30_000, 3))
    np.savetxt(tmp_path / "x.txt", np.column_stack([np.arange(len(losses)), losses]))
    assert np.array_equal(read_table(tmp_path / "x.txt", Options()).losses, losses)


def test_a_typo_far_down_a_table_is_found(refusal):
    assert refusal(ROWS * 10_000 + "0.1,oops,0.2\n").startswith("x.csv line 30001, column 1")


def test_decimal_commas_may_first_appear_far_down(read):
    assert read("1;0\n" * 1000 + "0,5;1\n")[-1] == [0.5, 1]


@pytest.mark.skipif(not MSCI.exists(), reason="../shared/data is absent")
def test_the_best_msci_asset_has_its_reference_total():
    totals = read_table(MSCI, Options(rewards=True, rescale=True)).losses.sum(axis=0)
    assert (len(totals), totals.argmin()) == (24, 12)
    assert totals[12] == pytest.approx(510.277923, abs=1e-6)
