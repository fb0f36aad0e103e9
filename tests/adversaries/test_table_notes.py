"""What a table says that it read, what it warns of, and the options that answer."""

import numpy as np
import pytest

from arena_adversaries.table_file import Options, read_table
from arena_proto.errors import InputError

ROWS = ["0,1", "0.25,0.75", "0.5,0.5", "1,0"]
PRICES = {"rewards": True, "rescale": True}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "x.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "x.csv", Options(**options))

    return read


def dated(*dates):
    return "when,a,b\n" + "".join(f"{date},{row}\n" for date, row in zip(dates, ROWS, strict=False))


def regret_of_arm_0(reading):
    totals = reading.losses.sum(axis=0)
    return totals[0] - totals.min()


def test_one_line_gives_the_rounds_the_arms_the_range_and_what_was_left_out(read):
    reading = read("Sales\n\nday,north,south\n2031-05-01,3,4\n\n2031-05-02,7,5\n", **PRICES)
    assert reading.arm_names == ("north", "south")
    assert reading.notes == (
        'x.csv: read 2 rounds of 2 arms (columns "north", "south"), with rewards from 3 to 7 '
        'rescaled to [0, 1]; left out column "day"; 1 line above the table; '
        "1 blank or comment line among the rounds",
    )


def test_arms_without_a_header_go_by_their_positions(read):
    reading = read("0.5,0.25,0.75\n0.5,0.5,0.5\n", columns=[2, 0])
    assert reading.arm_names == ()
    assert "(columns 2, 0), with losses from 0.5 to 0.75; left out column 1" in reading.notes[0]


@pytest.mark.parametrize(
    "dates",
    [
        ["2031-02-02", "2031-02-01", "2031-01-31", "2030-12-31"],
        ["02/02/2031", "01/02/2031", "31/01/2031", "31/12/2030"],
        ["2/2/2031", "2/1/2031", "1/31/2031", "12/31/2030"],
        ["2 Feb 2031", "1 Feb 2031", "31 Jan 2031", "31 Dec 2030"],
        ["20310202", "20310201", "20310131", "20301231"],
        ["2033", "2032", "2031", "2030"],
    ],
)
def test_dates_that_run_backwards_get_a_warning_until_they_are_reversed(read, dates):
    [_, warning] = read(dated(*dates)).notes
    assert "the dates run backwards" in warning and "reverse=True" in warning
    turned = read(dated(*dates), reverse=True)
    assert len(turned.notes) == 1 and turned.losses[:, 0].tolist() == [1, 0.5, 0.25, 0]
    assert len(read(dated(*dates[::-1])).notes) == 1
    assert "with reverse=True the dates run" in read(dated(*dates[::-1]), reverse=True).notes[1]


@pytest.mark.parametrize("code", ["-99.99", "-999", "9999"])
def test_a_code_for_a_missing_value_gets_a_warning_and_missing_drops_its_rounds(read, code):
    text = f",Oil,Gas\n203101,4.5,{code}\n203102,4.5,6.5\n203103,4.5,6.5\n"
    warning = read(text, **PRICES).notes[1]
    assert f"{code} looks like a code" in warning and f"missing={code}" in warning
    reading = read(text, **PRICES, missing=float(code))
    assert regret_of_arm_0(reading) == 2
    assert len(reading.notes) == 1 and "1 round with a missing value" in reading.notes[0]


def test_a_price_of_99_99_among_its_like_is_no_code(read):
    assert len(read("a,b\n99.99,101.5\n98.5,100.25\n", **PRICES).notes) == 1


def test_missing_takes_texts_and_looks_only_at_the_arms(read):
    text = "a,b,c\n0.5,NA,0\n0.25,0.75,\n,0.5,0\n1,0,0\n"
    assert read(text, missing=["na", ""]).losses.tolist() == [[1, 0, 0]]
    assert len(read(text, missing=["NA", ""], columns=["a", "b"]).losses) == 2
    with pytest.raises(InputError, match=r'line 3, column "c": the cell is empty.*missing=""'):
        read(text, missing="NA")


def test_a_log_with_one_arm_a_row_is_called_that_whether_or_not_it_can_be_played(read):
    text = "time,arm,reward\n09:00,1,0\n09:05,0,0\n09:10,1,1\n"
    assert "a log with one arm a row" in read(text, rewards=True).notes[1]
    with pytest.raises(InputError, match="a log with one arm a row"):
        read("action,click\nred,0\nblue,1\nred,1\n")


def test_a_header_of_two_levels_names_the_arms_by_the_level_that_differs(read):
    text = "Price,Open,Open\nTicker,XX,YY\nDate,,\n2031-01-02,1,5\n2031-01-03,2,3\n"
    reading = read(text, **PRICES)
    assert reading.arm_names == ("XX", "YY") and regret_of_arm_0(reading) == 1.25


@pytest.mark.parametrize("between", ["\n\n Yearly\n,Oil,Gas\n", "\n,Oil,Gas\n", ",Oil,Gas\n"])
def test_a_second_table_is_named_and_rows_reads_the_first(read, between):
    text = f"Returns\n\n,Oil,Gas\n203101, 1.5, 2.5\n203102, -1.5, 0.5\n{between}2031, 7.5, 90.5\n"
    with pytest.raises(InputError, match="a second table starts here; pass rows=2"):
        read(text, **PRICES)
    assert regret_of_arm_0(read(text, **PRICES, rows=2)) == 0.75


def test_rows_are_counted_before_any_is_dropped_or_reversed(read):
    text = "a,b\n0.1,0.2\n-1,0.4\n0.5,0.6\n0.7,0.8\n"
    assert read(text, rows=3, missing=-1, reverse=True).losses.tolist() == [[0.5, 0.6], [0.1, 0.2]]


@pytest.mark.parametrize(
    "option", [{"rows": 0}, {"rows": "3"}, {"reverse": "no"}, {"missing": True}, {"sheet": "a"}]
)
def test_a_bad_option_is_refused_by_its_name(read, option):
    with pytest.raises(InputError, match=next(iter(option))):
        read("\n".join(ROWS), **option)


def test_ten_thousand_arms_are_read_and_one_more_is_refused(read):
    def wide(arms):
        return "\n".join(",".join([loss] * arms) for loss in ("0.25", "0.5"))

    assert np.array_equal(read(wide(10_000)).losses, np.tile([[0.25], [0.5]], 10_000))
    with pytest.raises(InputError, match="10,001 columns, past the limit of 10,000 arms"):
        read(wide(10_001))
    assert read(wide(10_001), columns=[0, 10_000]).losses.shape == (2, 2)
