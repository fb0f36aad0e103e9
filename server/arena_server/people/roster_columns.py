"""Which columns of a class list hold a person's id, name, email, team and alias."""

from collections.abc import Callable

from arena_proto.errors import InputError

Columns = dict[str, list[int]]
"""For each field that the list has, its column. A name may have two: first and last."""

# Each list is in order of preference, and one string holds titles that are equally good.
_STUDENT_NUMBER = "studentid studentnumber studentno idnumber matriculationnumber"
_LOGIN = "username sisloginid loginid"
_IDS = ["id", _STUDENT_NUMBER, "userid", _LOGIN]
# Canvas gives the titles "ID" and "Student ID" to its own numbers, which nobody else knows.
_CANVAS_NUMBER = "sisuserid studentsisid userid"
_CANVAS_IDS = [_CANVAS_NUMBER, _LOGIN, "id studentid canvasuserid"]
_CANVAS = {"sisuserid", "studentsisid", "sisloginid", "canvasuserid"}
_NAMES = ["name", "fullname studentname"]
_FIRST, _LAST = "firstname givenname forename", "lastname surname familyname"
_OPTIONAL = {
    "email": ["email", "emailaddress"],
    "team": ["team", "teamname", "group groups groupname"],
    "alias": ["alias"],
}


def key(title: str) -> str:
    """A title without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, title.casefold()))


class Header:
    def __init__(self, titles: list[str]) -> None:
        self.titles = titles
        self._keys = [key(title) for title in titles]
        self.canvas = not _CANVAS.isdisjoint(self._keys)
        self.canvas_numbers = self._titled(_CANVAS_NUMBER)
        self.logins = self._titled(_LOGIN)

    def missing(self) -> list[str]:
        """The fields that a roster needs and no title offers."""
        offers = {"id": self._ids(), "name": self._names()}
        return [field for field, columns in offers.items() if not columns]

    def columns(self, is_filled: Callable[[int], bool]) -> Columns:
        """A column of ids that nobody has filled in gives way to the next best."""
        ids = self._ids()
        filled = (found for each in ids if (found := list(filter(is_filled, each))))
        chosen = {
            "id": [self._only("id", next(filled, ids[0]))],
            "name": [self._only("name", part) for part in self._names()],
        }
        for field, choices in _OPTIONAL.items():
            if offers := self._offers(field, choices):
                chosen[field] = [self._only(field, offers[0])]
        return chosen

    def _ids(self) -> list[list[int]]:
        choices = _CANVAS_IDS if self.canvas else _IDS
        if self._titled(_FIRST):  # Moodle shows no more than the address, unless it is set to.
            choices = [*choices, "emailaddress"]
        return self._offers("id", choices)

    def _names(self) -> list[list[int]]:
        """The candidates for each part of the name."""
        if whole := self._offers("name", _NAMES):
            return whole[:1]
        if all(parts := [self._titled(_FIRST), self._titled(_LAST)]):
            return parts
        return self._offers("name", ["student"])

    def _offers(self, field: str, choices: list[str]) -> list[list[int]]:
        """The field's own name, spelled exactly, is how a user overrules every other title."""
        if exact := [at for at, title in enumerate(self.titles) if title == field]:
            return [exact]
        return [columns for choice in choices if (columns := self._titled(choice))]

    def _titled(self, choice: str) -> list[int]:
        wanted = set(choice.split())
        return [at for at, each in enumerate(self._keys) if each in wanted]

    def _only(self, field: str, columns: list[int]) -> int:
        if len(columns) > 1:
            both = " and ".join(f"column {at + 1} ({self.titles[at][:40]!r})" for at in columns[:2])
            raise InputError(
                f'{both} could each be the {field}; give the title "{field}" to only one of them'
            )
        return columns[0]
