"""A class list is read as it was saved, or refused with its bad lines."""

import csv
import io
import os
import threading
import unicodedata
import zipfile
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_proto.errors import InputError
from arena_server.people.roster import MOST_BYTES, MOST_PEOPLE, RosterRow, read_roster

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (501),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"King, Ada",3011,007,aking,CS 1,9.00,90
"Roy, Zoë",3012,008,zroy,CS 1,,
"Student, Test",3999,,4c96f8db,CS 1,,
"""
MOODLE = """\
"First name","Last name","ID number","Email address",Groups
Ada,King,007,ada@example.edu,Red
Zoë,Roy,008,zoe@example.edu,
"""
BLACKBOARD = """\
"Last Name","First Name","Username","Student ID","Last Access","Quiz [Total Pts: 2] |5342"
"King","Ada","aking","007","2031-01-02 10:00:00","2.00"
"Roy","Zoë","zroy","008","",""
"Hall_PreviewUser","Jo","jhall_previewuser","","",""
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("roster") / "class.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_roster(path)

    return read


def people(roster):
    return [(row.id, row.name) for row in roster.rows]


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Ada King\n008,Zoë Roy",
        "\ufeffid,name\r\n007,Ada King\r\n008,Zoë Roy\r\n",
        "id;name\r007;Ada King\r008;Zoë Roy\r",
        " Name \tYear, term\tID\nAda King\t1,2\t007\nZoë Roy\t\t008\n",
        "sep=|\nid|name\n007|Ada King\n008|Zoë Roy\n",
        '"id";"name"\n"007";"Ada King"\n"008";"Zoë Roy"\n',
        'id, name\n007, "Ada King"\n008, Zoë Roy\n',
        "\n,,,\nid,name,,\n007,Ada King,,\n,,,\n\n \n008,Zoë Roy,,\n,,,\n",
        "id,name,team\n007,Ada King,,\n008,Zoë Roy,,\n",
        "id,name,team\n007,Ada King\n008,Zoë Roy\n",
        'id,name\n="007",Ada King\n"=""008""",Zoë Roy\n',
        'id,name\n\u200b007\xa0, Ada\xa0 King\n008,"Zoe\u0308\nRoy"\n',
        "Bandits, autumn term\n\nStudent number,Full name\n007,Ada King\n008,Zoë Roy\n",
        ",id,name\n0,007,Ada King\n1,008,Zoë Roy\n",
        "id,name\n007,Ada King\n\ufeffid,name\n008,Zoë Roy\n",
        MOODLE,
        MOODLE.replace('"Last name"', "Surname"),
        BLACKBOARD,
        "Student Name,Student ID,Student SIS ID,Email\nAda King,1,007,\nZoë Roy,2,008,\n",
        "name,canvas_user_id,user_id,login_id\nAda King,1,007,a\nZoë Roy,2,008,z\n",
        "LastName,FirstName,ID,SIS User ID\nPoints Possible,,,\nKing,Ada,1,007\nRoy,Zoë,2,008\n"
        "Student,Test,3,\n",
    ],
)
def test_a_list_is_the_same_however_it_was_saved(read, text):
    assert people(read(text)) == [("007", "Ada King"), ("008", "Zoë Roy")]


def test_every_field_is_read_with_the_line_on_which_its_row_starts(read):
    roster = read(
        'ALIAS,notes,E-mail,Team,name,id\n\nowl,"two\nlines",a@example.edu,"Red, too",Li Wei,007\n'
        ",,,,Li Wei,7\n"
    )
    assert roster.rows == [
        RosterRow(3, "007", "Li Wei", "a@example.edu", "Red, too", "owl"),
        RosterRow(5, "7", "Li Wei", "", "", ""),
    ]


@pytest.mark.parametrize("text", ["=1+1", "<b>O'Neil</b>", "12E345", "NA", "علی\u200cرضا", "1.005"])
def test_text_stays_as_it_is(read, text):
    assert people(read(f"id,name\n{text},{text}\n")) == [(text, text)]


def test_canvas_gives_the_student_number_and_the_note_says_so(read):
    roster = read(CANVAS)
    assert people(roster) == [("007", "King, Ada"), ("008", "Roy, Zoë")]
    assert roster.note == (
        'class.csv: 2 people, with id from "SIS User ID", name from "Student"; '
        'ignored "ID", "SIS Login ID", "Section", "Quiz 1 (501)", "Current Score"; '
        "skipped line 2 (about Canvas's assignments), line 3 (about Canvas's assignments), "
        "line 6 (Canvas's test student)"
    )


def test_a_student_with_a_number_is_not_canvas_s_test_student(read):
    assert read(CANVAS.replace("3999,,", "3999,009,")).rows[-1].id == "009"


def test_moodle_gives_addresses_and_teams(read):
    assert read(MOODLE).rows[0] == RosterRow(2, "007", "Ada King", "ada@example.edu", "Red", "")


def test_a_field_s_exact_name_overrules_other_titles(read):
    assert read(CANVAS.replace("SIS Login ID", "id")).rows[0].id == "aking"
    assert read(MOODLE.replace("Groups", "Groups,team").replace("Red", '"A, B"')).rows[0].team == ""


@pytest.mark.parametrize(
    ("text", "title", "first"),
    [
        (CANVAS, "SIS Login ID", "aking"),
        (MOODLE, "Email address", "ada@example.edu"),
        (BLACKBOARD, "Username", "aking"),
    ],
)
def test_an_export_with_no_student_numbers_gives_logins(read, text, title, first):
    roster = read(text.replace("007", "").replace("008", ""))
    assert roster.rows[0].id == first and f'id from "{title}"' in roster.note


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,name\n1,A\n\n1,B\n", 'line 4: the id "1" is on line 2 too'),
        ("id,name\r1,A\r,B\r", 'line 3: the id, in "id", is empty'),
        (CANVAS.replace("008", ""), 'line 5: the id, in "SIS User ID", is empty'),
        ("sep=;\nid;name\n1;\xa0\n", 'line 3: the name, in "name", is empty'),
        ('id,name\n1,A\n2,"B\n3,C\n', "line 3: a quote is not closed"),
        ('id,name\n1,"A\n2,"B"\n', "line 2: a quote is not closed"),
        ('id,name\n1,"A\n2,B"\n', "line 2: the name runs on into the next line"),
        ("id,name\n1,King, Ada\n", "line 2: it has 3 cells, and the header has 2 titles"),
        ("id,name,,\n1,King, Ada,\n", "line 2: it has 4 cells"),
        ("id,name,team\n1,B,\n2,King, Ada,\n", "line 3: it has 4 cells"),
        ("id,name\n1,A\x1b[2J\n", "line 2: the name holds the control character U+001B"),
        ("id,name\n1\0,A\n", "line 2: the id holds the control character U+0000"),
        ("id,name,alias\n1,A,\u202eB\n", "line 2: the alias holds the control character U+202E"),
        ("id,name\n1," + "A" * 257, "line 2: the name has 257 characters"),
        ("id,name\n1," + "A" * 200_000, "line 2: a quote is not closed where its cell ends, or"),
        *(
            (f"id;name\n{spoiled};A\n", f'line 2: "{spoiled}" is what a spreadsheet has made')
            for spoiled in ["1.23457E+11", "1,23457E+11", "1e+11", "1.2E11", "7.0", "#N/A", "###"]
        ),
        (MOODLE.replace("Red", '"Lab 1, Red"'), 'line 2: "Lab 1, Red" is several groups'),
        ("Student ID,ID number,name\n1,2,A\n", "line 1: column 1 ('Student ID') and column 2"),
        ("id,name,name\n1,A,B\n", "could each be the name"),
        ("name;email\nA;a@example.edu\n", 'line 1: no column has the title "id", among "name", "e'),
        ("007,Ada\n", 'line 1: no column has the title "id" or "name"'),
        ('"id,name\n1,A\n', "line 1: expected a header"),
        ("id,name\n,\n", "lists nobody"),
        ("\n", "is empty"),
        ("," * 20_000 + "id,name\n", "limit of 16,384 columns"),
        ("id,name\r\n1,A\r\n2,Zoë\r\n".encode("cp1252"), "line 3 is not UTF-8 text"),
        ("id\tname\n1\tA\n".encode("utf-16"), 'save it as "CSV UTF-8"'),
        ("id\tname\n1\tA\n".encode("utf-16-le"), 'save it as "CSV UTF-8"'),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_list_is_refused_with_its_file_and_line(read, content, message):
    with pytest.raises(InputError) as refusal:
        read(content)
    assert "class.csv" in str(refusal.value) and message in str(refusal.value)


def test_a_workbook_is_told_how_to_be_saved(read):
    book = io.BytesIO()
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(InputError, match=r'is a workbook.*save it as "CSV UTF-8"'):
        read(book.getvalue())


def test_ten_bad_lines_are_named_at_once_and_the_rest_counted(read):
    with pytest.raises(InputError) as refusal:
        read("id,name\n" + "1,A\n" * 14)
    *named, rest = str(refusal.value).splitlines()
    assert [each.split(" line ")[1].split(":")[0] for each in named] == list(map(str, range(3, 13)))
    assert rest == "and 3 more"


def test_the_limit_on_people_is_exact(read):
    full = "id,name\n" + "".join(f"{number},A\n" for number in range(MOST_PEOPLE))
    assert len(read(full).rows) == MOST_PEOPLE
    for past in (full + "x,A\n", full + "x,A\n" * 1000):
        with pytest.raises(InputError, match="past the limit of 20,000 people"):
            read(past)


def test_a_device_and_an_endless_pipe_are_refused(tmp_path):
    with pytest.raises(InputError, match="is a device"):
        read_roster(Path("/dev/zero"))
    os.mkfifo(pipe := tmp_path / "pipe")

    def fill():
        with suppress(BrokenPipeError):
            pipe.write_bytes(b"1,A\n" * (MOST_BYTES // 2))

    threading.Thread(target=fill, daemon=True).start()
    with pytest.raises(InputError, match="past the limit of 16 MiB"):
        read_roster(pipe)


PIECES = [*',;\t\n\r" =\0\xa0\u0308\u200b\u2028', "id", "name", "007", "Ada", "sep=", "1E+5"]
scraps = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join)
starts = st.sampled_from(["", "id,name\n", "id,name\n1,A", CANVAS, MOODLE, BLACKBOARD])


@settings(max_examples=300)
@given(st.tuples(starts, scraps).map("".join) | st.binary())
def test_any_file_gives_tidy_people_or_our_own_error(read, content):
    try:
        roster = read(content)
    except InputError as error:
        assert "class.csv" in str(error) and "\0" not in str(error)
        return
    assert len({row.id for row in roster.rows}) == len(roster.rows) > 0
    assert len(roster.note.splitlines()) == 1
    for row in roster.rows:
        assert row.id and row.name
        for cell in astuple(row)[1:]:
            assert cell == unicodedata.normalize("NFC", " ".join(cell.split()))
            assert "Cc" not in map(unicodedata.category, cell)


words = st.text("aë李07,;\"'| ", min_size=1, max_size=6).map(
    lambda text: f"x{text}x".replace("  ", "")
)


@given(
    st.dictionaries(words, words, min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(read, names, separator, end, quoting):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerows([("id", "name"), *names.items()])
    assert people(read(text.getvalue())) == list(names.items())
