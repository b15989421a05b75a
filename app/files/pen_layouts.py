"""Where a pen file's samples begin, and which column is which."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from trailpen.app.errors import InputError

#: A file needs the first three. A change in `stroke` is a lift.
ROLES = ("time", "x", "y", "pressure", "contact", "stroke")
_NEEDED = ROLES[:3]
OWN_COLUMNS = ("time_s", "x_mm", "y_mm", "pressure")
#: The words for a unit of time, with which a heading may end.
_TIME_WORDS = {
    "s": ("s", "sec", "secs", "second", "seconds"),
    "ms": ("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"),
}
_UNIT_WORDS = (*_TIME_WORDS["s"], *_TIME_WORDS["ms"])
_TIME_STEMS = ("time", "t", "timestamp", "time_stamp", "elapsed", "elapsed_time", "time_in")
#: Where a file has several headings of one role, the earliest here is taken.
_HEADINGS = {
    "time": (
        *(f"{stem}_{word}" for stem in _TIME_STEMS for word in _UNIT_WORDS),
        *("time", "timestamp", "time_stamp", "t"),
        *(word for word in _UNIT_WORDS if word != "s"),
    ),
    "x": ("x_mm", "x"),
    "y": ("y_mm", "y"),
    "pressure": ("pressure", "p", "force"),
    "contact": ("contact", "pen_status", "pen_down", "pendown", "down", "is_down", "touching"),
    "stroke": tuple(
        stem + ending
        for stem in ("stroke", "line")
        for ending in ("_number", "_no", "_nr", "_num", "_id", "_index", "number", "id", "index", "")
    ),
}
_OWN_HEADINGS = _HEADINGS | {role: (name,) for role, name in zip(ROLES, OWN_COLUMNS, strict=False)}
_LIKE_PRESSURE = re.compile("press|presi|force|druck")
_SVC = "x,y,time,contact,-,-,pressure"
_UCI_SPIRAL = "x,y,-,pressure,-,time,-"
_DELIMITERS = ";\t|, "
_MOST_TITLE_ROWS = 50
_NUMBER = re.compile(r"\s*[+\-\N{MINUS SIGN}]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Layout:
    #: The index of the first line that may hold a sample.
    start: int
    #: A space stands for any run of blanks.
    delimiter: str
    width: int
    #: The place and the name of each role that the file has, in the order of ROLES.
    places: dict[str, int]
    names: dict[str, str]
    #: How many samples the file says that it has.
    count: int | None = None

    @property
    def is_own(self) -> bool:
        """Whether it has our header, with or without pressure."""
        return all(self.names.get(role, name) == name for role, name in zip(ROLES, OWN_COLUMNS, strict=False))

    @property
    def time_unit(self) -> str | None:
        last_word = self.names["time"].rpartition("_")[2]
        return next((unit for unit, words in _TIME_WORDS.items() if last_word in words), None)

    @property
    def in_mm(self) -> bool:
        return all(self.names[axis].endswith("_mm") for axis in "xy")


def find_layout(path: Path, lines: list[str], columns: str | None) -> Layout:
    """Our own header is always believed. After it comes the user's mapping, and then what is recognised."""
    head = [line[:10_000] for line in lines[:_MOST_TITLE_ROWS]]
    found = _by_header(path, head, _OWN_HEADINGS, ["pressure"])
    if columns and not found:
        by_name = "=" in columns
        if by_name:
            given = _given_headings(columns)
            found = _by_header(path, head, _HEADINGS | given, given)
        else:
            found = _by_place(head, columns)
        if not found:
            lacks = "header with these columns" if by_name else f"rows of {columns.count(',') + 1} values"
            raise InputError(f"{path} has no {lacks}: {columns}. Correct --columns.")
    if found := found or _by_header(path, head, _HEADINGS) or _svc(path, head) or _uci_spiral(head):
        return found
    raise InputError(
        f"{path} is not a trace file. It needs a header with the columns {','.join(OWN_COLUMNS[:3])}, "
        "and pressure if there is any. "
        "For another tool's file, say which column is which, as in --columns x,y,-,pressure,time."
    )


def cells_of(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise ValueError("it is far too long") from error


def is_remark(line: str) -> bool:
    """OpenHandWrite starts its lines of metadata with an exclamation mark. #DIV/0! is a damaged sample."""
    return line.startswith(("#", "!", '"!')) and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def _readings(head: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line, split in each way."""
    for number, line in enumerate(head):
        for delimiter in _DELIMITERS:
            yield number, delimiter, cells_of(line, delimiter)


def _key(heading: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", heading.lower()))


def _by_header(
    path: Path, head: list[str], headings: Mapping[str, tuple[str, ...]], also_needed: Iterable[str] = ()
) -> Layout | None:
    for number, delimiter, cells in _readings(head):
        keys = [*map(_key, cells)]
        found = {role: [name for name in headings[role] if name in keys] for role in ROLES}
        # A column has one role, and the user's word goes before the usual meaning of its heading.
        taken = {found[role][0]: role for role in also_needed if found[role]}
        names = {role: some[0] for role, some in found.items() if some and taken.get(some[0], role) == role}
        if names.keys() >= {*_NEEDED, *also_needed} and not (delimiter == " " and is_remark(head[number])):
            if repeated := [name for name in names.values() if keys.count(name) > 1]:
                raise InputError(f"{path} has two columns named {repeated[0]}. Delete or rename one.")
            if "pressure" not in names:
                _refuse_unread_pressure(path, [cell for cell in cells if _key(cell) not in names.values()])
            places = {role: keys.index(name) for role, name in names.items()}
            return Layout(number + 1, delimiter, len(cells), places, names)
    return None


def _refuse_unread_pressure(path: Path, headings: list[str]) -> None:
    """Without its pressure, a hovering pen would be read as drawing."""
    for heading in headings:
        if _LIKE_PRESSURE.search(heading.lower()):
            raise InputError(
                f"{path} has a column {heading.strip()!r}, which may be its pressure. If so, add "
                f"pressure={_key(heading)} to --columns. If not, give --columns by place, as in time,x,y,-."
            )


def _given_headings(columns: str) -> dict[str, tuple[str, ...]]:
    pairs = (pair.partition("=") for pair in columns.split(","))
    given: dict[str, tuple[str, ...]] = {role.strip().lower(): (_key(heading),) for role, _, heading in pairs}
    if given.keys() - set(ROLES) or ("",) in given.values():
        raise InputError(f"--columns takes ROLE=HEADING, as in time=Stamp. The roles are {', '.join(ROLES)}.")
    return given


def _by_place(head: list[str], columns: str, count: int | None = None) -> Layout | None:
    roles = [role.strip().lower() for role in columns.split(",")]
    names = {role: role for role in ROLES if role in _NEEDED or role in roles}
    if sorted(role for role in roles if role != "-") != sorted(names):
        raise InputError(
            "--columns needs time, x and y once each; pressure, contact and stroke if there are such "
            "columns; and - for any other, as in x,y,-,pressure,time."
        )
    places = {role: roles.index(role) for role in names}
    for number, delimiter, cells in _readings(head):
        fits = len(cells) >= len(roles) and not "".join(cells[len(roles) :]).strip()
        # Two numbers are enough, so that a damaged first sample is refused, and not taken for a title.
        has_numbers = fits and sum(_is_number(cells[at]) for at in places.values()) >= 2
        if has_numbers and not is_remark(head[number]):
            return Layout(number, delimiter, len(roles), places, names, count)
    return None


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _svc(path: Path, head: list[str]) -> Layout | None:
    """A count of samples, and then seven columns, of which the fourth is 0 or 1."""
    if not (layout := _by_place(head, _SVC)):
        return None
    above = [line.strip(f'"{_DELIMITERS}') for line in head[: layout.start]]
    count = next((int(line) for line in above[::-1] if re.fullmatch(r"[0-9]{1,9}", line)), None)
    states = {cells[3] for cells in _first_rows(head, layout)}
    if (count is not None or path.suffix.lower() == ".svc") and states <= {0, 1}:
        return _by_place(head, _SVC, count)
    return None


def _uci_spiral(head: list[str]) -> Layout | None:
    """Seven whole numbers between semicolons: the sixth alone keeps rising, and the last is a test's code."""
    layout = _by_place(head, _UCI_SPIRAL)
    if not layout or layout.delimiter != ";" or len(rows := _first_rows(head, layout)) < 10:
        return None
    columns = [list(column) for column in zip(*rows, strict=True)]
    clocks = [at for at, column in enumerate(columns) if column == sorted(set(column)) and column[0] > 10_000]
    whole = all(value.is_integer() for row in rows for value in row)
    return layout if whole and clocks == [5] and set(columns[6]) in ({0}, {1}, {2}) else None


def _first_rows(head: list[str], layout: Layout) -> list[list[float]]:
    rows = (cells_of(line, layout.delimiter)[: layout.width] for line in head[layout.start :])
    whole = (cells for cells in rows if len(cells) == layout.width and all(map(_is_number, cells)))
    return [[*map(number_in, cells)] for cells in whole]


def number_in(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
