"""Every exported column, described once for all formats and the codebook."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from trailpen.analysis.screen.case import LABELS
from trailpen.analysis.statistics.mmse.person import CATEGORIES
from trailpen.analysis.trail.definitions import ALL_FEATURES, FEATURES, ROLE_TITLES, Feature
from trailpen.app.study.blocks import STOP_REASONS
from trailpen.app.study.participants import HANDS, SEXES
from trailpen.app.study.visits import CONDITIONS

OLDEST_YEARS = 89
#: REDCap's advice, and the strictest of the formats.
LONGEST_NAME = 26
#: What is not known is None.
Value = str | int | float | None
Row = dict[str, Value]


class Column(NamedTuple):
    name: str
    label: str
    meaning: str
    kind: Literal["text", "number", "date"] = "number"
    unit: str = ""
    worse: str = ""
    #: The label of each value that it may have.
    choices: Mapping[Any, str] = {}
    #: REDCap is told that it identifies someone.
    identifies: bool = False


class Table(NamedTuple):
    name: str
    columns: list[Column]
    rows: list[Row]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def cells(self) -> list[list[Value]]:
        names = self.names
        return [[*map(row.get, names)] for row in self.rows]


def _flag(name: str, label: str, meaning: str) -> Column:
    return Column(name, label, meaning, choices={0: "No", 1: "Yes"})


def _coded(name: str, label: str, meaning: str, values: Iterable[str]) -> Column:
    titles = values if isinstance(values, Mapping) else {value: value for value in values}
    choices = {value: title[0].upper() + title[1:] for value, title in titles.items()}
    return Column(name, label, meaning, "text", choices=choices)


def _feature(name: str, feature: Feature) -> Column:
    choices = {0: "Male", 1: "Female"} if name == "female" else {}
    return Column(name, feature.label, feature.meaning, "number", feature.unit, feature.worse, choices)


# fmt: off
PARTICIPANT = Column("participant", "Participant",
    "A random code that is the same in every export; in an identified export, the ID", "text")
PERSON = [
    PARTICIPANT,
    Column("pseudonym", "Pseudonym", "The code in pseudonymised exports and file names", "text",
        identifies=True),
    Column("name", "Name", "As registered", "text", identifies=True),
    Column("born", "Born", "The date of birth, or its year", "text", identifies=True),
    _coded("sex", "Sex", "As registered", SEXES),
    _coded("hand", "Hand", "The hand that draws", HANDS),
    Column("consent_date", "Date of consent", "Empty if it is not known", "text", identifies=True),
]
NUMBER = Column("visit", "Visit", "Its place among all of the person's visits, from 1")
DAYS = Column("days", "Days since the first visit", "From the person's very first, exported or not",
    unit="days")
DIAGNOSIS = _coded("diagnosis", "Diagnosis", "The clinic's own, at this visit", LABELS)
SIMULATED = _flag("simulated", "Simulated", "Simulated, or from the demo: no evidence about real people")
VISIT = [
    NUMBER,
    Column("date", "Date", "The day of the visit", "date", identifies=True),
    DAYS,
    Column("month", "Month", "The planned visit if one was entered, or else months since the first visit",
        unit="months"),
    DIAGNOSIS,
    SIMULATED,
    Column("examiner", "Examiner", "The account that began the visit", "text", identifies=True),
    Column("note", "Note", "The examiner's note", "text", identifies=True),
    _coded("validity", "Validity", "A visit that is limited, invalid or under review gets no screen", {
        "valid": "valid", "incomplete": "part A or B not given", "limited": "limited by a condition",
        "invalid": "a part has no valid attempt", "review": "a part's score needs review"}),
]
#: A table has those of these that any of its visits has.
OPTIONAL = [
    Column("group", "Group", "The study's own arm or group", "text"),
    *(_coded(f"condition_{name}", text.capitalize(), "Empty if it was not noted",
        {"present": "present, not limiting", "limiting": "limited the test"})
        for name, text in CONDITIONS.items()),
    Column("depression", "Depression score", "On the study's own scale"),
    Column("apoe", "APOE genotype", "As in e3/e4", "text"),
    Column("mmse_total", "MMSE total", "Out of mmse_version", unit="points", worse="lower"),
    Column("mmse_version", "MMSE version", "The most points that can be had", unit="points"),
    *(Column(f"mmse_{name}", f"MMSE {name}", "The points in this category", unit="points", worse="lower")
        for name in CATEGORIES),
]
#: The long table has these for each block, and the wide table for the attempt that counts at parts A and B.
ATTEMPT = [
    _coded("outcome", "Outcome", "How the attempt ended. One that is not finished has no times", {
        "finished": "finished", "time": "stopped for time", "cognitive": "the person could not do it",
        "unfinished": "stopped for another reason", "invalid": "not valid"}),
    Column("limit_s", "Limit that ran out", "The completion time is longer than this", unit="s"),
    Column("targets_reached", "Targets reached",
        "The furthest place on the route; if much is missing, the targets with a line", worse="lower"),
    Column("sheet", "Sheet", "A built-in sheet's name, or own- and the fingerprint of its layout", "text"),
    _coded("scoring", "Scoring", "Where the score comes from", ("automatic", "reviewed", "stopwatch")),
    _flag("needs_review", "Needs review", "A doubt about the score is open, so its values may still change"),
]
BLOCK_KEYS = [
    PARTICIPANT,
    NUMBER,
    _coded("part", "Part", "The sheet's place in the visit", ROLE_TITLES | {"other": "another sheet"}),
    Column("attempt", "Attempt", "Its place among the visit's blocks of this part, from 1"),
]
#: Named as in a block's summary.
FROM_SUMMARY = [
    Column("time", "Time as shown", "The completion time in the words of the Results tab", "text"),
    _flag("valid", "Valid", "Whether the attempt may count"),
    Column("why_invalid", "Why not valid", "In the program's own words", "text"),
    _coded("stop_reason", "Reason for stopping", "Of an unfinished block", STOP_REASONS),
    Column("source", "Source", "The kind of pen source, or stopwatch", "text"),
    Column("samples", "Samples", "All that were received, hover included"),
    _flag("sheet_moved", "Sheet moved", "It was scored where it really lay"),
    _flag("early_start", "Early start", "The pen set off before the signal, which started the clock"),
    Column("set_shifting_errors", "Set-shifting errors", "Errors to the wrong series or shape"),
    Column("sequencing_errors", "Sequencing errors", "Errors within the right series or shape"),
    Column("skips", "Skips", "Errors that left out a target and were never made good"),
    Column("left_out", "Targets left out", "Those that were never made good"),
    _flag("hand_timed", "Timed by hand", "The examiner stopped the clock, and not the pen"),
    Column("self_corrected_errors", "Self-corrected errors", "Put right before they were pointed out"),
    Column("near_misses", "Near misses", "Targets that count as reached from within 10 mm"),
    Column("moved_on", "Targets moved on", "Targets that the examiner passed over"),
    Column("first_minute_targets", "Targets in the first minute", "Empty if it was stopped sooner"),
    Column("errors_pointed_out", "Errors pointed out", "By the examiner"),
    Column("prompts_given", "Prompts given", "By the examiner"),
    Column("lift_warnings", "Lift warnings", "By the examiner"),
]
LONG = [
    *BLOCK_KEYS, DAYS, DIAGNOSIS, SIMULATED,
    _flag("counts", "Counts", "The first valid attempt at its part, which the wide table holds"),
    *ATTEMPT,
    *(_feature(name, feature) for name, feature in FEATURES.items()),
    *FROM_SUMMARY,
    Column("automatic_completion_s", "Automatic completion time", "Before any review", unit="s"),
    Column("automatic_errors", "Automatic errors", "Before any review"),
    Column("tablet", "Tablet", "A number within this export; in an identified export, its name", "text"),
    Column("rate_hz", "Sampling rate", "As measured between silences", unit="Hz"),
    Column("lost_samples", "Lost samples", "An estimate, from jumps within strokes"),
]
TRACES = [
    *BLOCK_KEYS,
    Column("file", "File", "The trace's file, from this table's folder", "text"),
    Column("sheet", "Sheet", "As in the long table", "text"),
    Column("clock_start_s", "Start of the clock", "When timing began, from the first sample", unit="s"),
]
# fmt: on


def feature_columns(identified: bool) -> list[Column]:
    """Parts A and B come before their practice."""
    columns = {name: _feature(name, feature) for name, feature in ALL_FEATURES.items()}
    if not identified:
        age = columns["age_years"]
        capped = f"{OLDEST_YEARS} means that or older, and someone who passed it between visits has none"
        columns[age.name] = age._replace(meaning=f"{age.meaning}; {capped}")
    attempts = [
        column._replace(name=f"{role}_{column.name}", label=f"{column.label} in {ROLE_TITLES[role]}")
        for role in "ab"
        for column in ATTEMPT
    ]
    return sorted([*columns.values(), *attempts], key=lambda column: "_practice_" in column.name)


def score_columns(names: Iterable[str]) -> dict[str, Column]:
    """By the score's name as typed."""
    return {
        text: Column(name, f"Score: {text}", "Another test's score, as entered")
        for text, name in _safe_names("score", names).items()
    }


def medication_columns(names: Iterable[str]) -> dict[str, Column]:
    """By the medication's name as typed."""
    return {
        text: _flag(name, f"Takes {text}", "Empty if medications were not entered")
        for text, name in _safe_names("takes", names).items()
    }


def _safe_names(prefix: str, texts: Iterable[str]) -> dict[str, str]:
    """Unique, and valid in every format.

    A name that loses anything but spaces ends in a digest of the text, and not in a count, so that it means
    the same in the next export.
    """
    names: dict[str, str] = {}
    for text in sorted(set(texts)):
        plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
        name = "_".join([prefix, *re.findall("[a-z0-9]+", plain)])
        is_whole = re.fullmatch(r"[A-Za-z0-9]+([ _-][A-Za-z0-9]+)*", text) and len(name) <= LONGEST_NAME
        if not is_whole or name in names.values():
            name = f"{name[: LONGEST_NAME - 7].rstrip('_')}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        names[text] = name
    return names
