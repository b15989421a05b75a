"""What a user says about a table to import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

#: What a column can be read as.
ROLES = {
    "ignore": "Not imported",
    "id": "Participant's ID",
    "name": "Name, or a part of it",
    "born": "Date or year of birth",
    "age": "Age at the visit",
    "sex": "Sex",
    "education": "Years of education",
    "hand": "Writing hand",
    "consent": "Research consent",
    "consent_date": "Date of that consent",
    "date": "Date of the visit",
    "month": "Planned month",
    "diagnosis": "Diagnosis",
    "a_time": "Part A time",
    "a_errors": "Part A errors",
    "b_time": "Part B time",
    "b_errors": "Part B errors",
    "mmse_total": "MMSE total",
    "mmse_version": "MMSE version",
    "mmse_orientation": "MMSE orientation",
    "mmse_registration": "MMSE registration",
    "mmse_attention": "MMSE attention",
    "mmse_recall": "MMSE recall",
    "mmse_language": "MMSE language",
    "group": "Group",
    "depression": "Depression score",
    "apoe": "APOE genotype",
    "medications": "List of medications",
    "takes": "One medication, yes or no",
    "score": "Another test's score",
}
#: Any number of columns may have these.
REPEATABLE = ("ignore", "name", "takes", "score")


@dataclass(frozen=True)
class TableOptions:
    #: Roles by column, in place of the suggested ones.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: Each reads COLUMN:OLD=NEW.
    recodes: Sequence[str] = ()
    #: dmy, mdy or ymd, for dates that do not show it.
    date_order: str | None = None
    #: The day of rows that have none. Planned months count from it.
    day: str | None = None
    #: The test that stopwatch scores are from, and whether they were taken on the study's own sheets.
    test: str | None = None
    same_sheets: bool = False
    #: A table may be older than a withdrawal, so it changes nobody's consent unasked.
    update_consent: bool = False
    #: Everyone of whom the table does not say otherwise gave research consent.
    consent: bool = False
    #: The table's values replace those of the study that differ.
    update: bool = False
    #: For the history. By default, the import's number.
    reason: str = ""


class Column(NamedTuple):
    name: str
    examples: list[str]
    role: str
