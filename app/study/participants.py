"""The people tested."""

import math
import re
import secrets
import unicodedata
from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime
from difflib import SequenceMatcher
from typing import Any

from trailpen.app.errors import InputError
from trailpen.app.study.database import new_id
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study

SEXES = ("female", "male", "other")
HANDS = ("right", "left")
MAX_CODE_LENGTH, MAX_NAME_LENGTH, MAX_EDUCATION_YEARS = 64, 200, 30
REGISTERED = "registered a participant"
_OLDEST_YEARS = 125


@dataclass(frozen=True)
class Participant:
    """What is not known is empty or None."""

    code: str
    name: str = ""
    born: str = ""  # 1951-03-27, or 1951
    sex: str = ""
    education_years: float | None = None
    hand: str = ""
    research_consent: bool = False
    id: str = field(default_factory=new_id)
    #: Stands for the person in exports and the log. It says nothing about them.
    pseudonym: str = field(default_factory=lambda: f"P{secrets.token_hex(5).upper()}")

    @property
    def description(self) -> str:
        return " · ".join(filter(None, (self.code, self.name, self.born)))

    def age_years(self, on: date) -> float:
        """Whole years; from a year of birth alone, counted from its middle. NaN if unknown."""
        if not self.born:
            return math.nan
        born = date.fromisoformat(self.born if "-" in self.born else f"{self.born}-07-01")
        return on.year - born.year - ((on.month, on.day) < (born.month, born.day))


def save_participant(study: Study, participant: Participant) -> Participant:
    """Adds the participant, or updates the one with the same `id`. Returns what was stored."""
    participant = _checked(participant)
    row = asdict(participant)
    known = study.db.run("SELECT name FROM participants WHERE id = ?", participant.id)
    if known and not study.may("names"):
        row["name"] = known[0]["name"] or row["name"]
    with logged(study, "enter", "changed a participant" if known else REGISTERED, participant.id):
        other = find_participant(study, participant.code)
        if other and other.id != participant.id:
            raise InputError(
                f"The ID {other.code} is already in use. Select that participant, or choose another."
            )
        study.db.put("participants", row, key="id")
    return participant


def find_participant(study: Study, code: str) -> Participant | None:
    rows = study.db.run("SELECT * FROM participants WHERE code = ?", tidy(code))
    return _participant(study, rows[0]) if rows else None


def lookalikes(study: Study, participant: Participant) -> list[Participant]:
    """Others who may be the same person: by name in any order and without accents, or by day of birth."""
    participant = _checked(participant)
    name, year = name_key(participant.name), participant.born[:4]

    def is_alike(other: Participant) -> bool:
        other_name, born_alike = name_key(other.name), not (year and other.born) or other.born[:4] == year
        if len(participant.born) > 4 and other.born == participant.born:
            return not (name and other_name) or SequenceMatcher(None, name, other_name).ratio() >= 0.6
        return bool(name) and name == other_name and born_alike

    return [other for other in list_participants(study) if other.id != participant.id and is_alike(other)]


def replaces_person(old: Participant, new: Participant) -> bool:
    """Whether an edit looks like someone else typed over the details: a new ID, or a new name and birth."""
    renamed = bool(old.name) and name_key(old.name) != name_key(new.name)
    return old.code != tidy(new.code) or (renamed and old.born != tidy(new.born))


def matches(participant: Participant, search: str) -> bool:
    """Whether each word of the search is in the ID, name or date of birth, whatever its case and accents."""
    text = _plain(f"{participant.code} {participant.name} {participant.born}")
    return all(word in text for word in _plain(search).split())


def get_participant(study: Study, participant_id: str) -> Participant:
    return _participant(study, study.db.run("SELECT * FROM participants WHERE id = ?", participant_id)[0])


def list_participants(study: Study) -> list[Participant]:
    return [_participant(study, row) for row in study.db.run("SELECT * FROM participants ORDER BY code")]


def _participant(study: Study, row: Any) -> Participant:
    """Without the name, for someone who may not see it."""
    values = dict(row)
    values["research_consent"] = bool(row["research_consent"])
    values["name"] = row["name"] if study.may("names") else ""
    return Participant(**values)


def tidy(text: str) -> str:
    """Full-width letters and digits, as Chinese keyboards type them, become the plain ones."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _plain(text: str) -> str:
    text = (
        text
        if text.isascii()
        else "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    )
    return text.casefold().replace(",", " ")


def name_key(name: str) -> str:
    """Chinese names are typed with or without a space, so their characters keep their order."""
    words = _plain(name).replace("-", " ").replace(".", " ").split()
    return "".join(words if unicodedata.east_asian_width(name[:1] or " ") == "W" else sorted(words))


def _checked(participant: Participant) -> Participant:
    code, name = tidy(participant.code), " ".join(unicodedata.normalize("NFC", participant.name).split())
    if not 0 < len(code) <= MAX_CODE_LENGTH or not code.isprintable():
        raise InputError(f"The participant needs an ID of 1 to {MAX_CODE_LENGTH} printable characters.")
    if len(name) > MAX_NAME_LENGTH:
        raise InputError(f"The name is too long. Use at most {MAX_NAME_LENGTH} characters.")
    if not 0 <= (participant.education_years or 0) <= MAX_EDUCATION_YEARS:
        raise InputError(f"Education must be 0 to {MAX_EDUCATION_YEARS} years.")
    for what, value, choices in (("Sex", participant.sex, SEXES), ("Hand", participant.hand, HANDS)):
        if value and value not in choices:
            raise InputError(f"{what} cannot be {value!r}. Choose one of: {', '.join(choices)}.")
    return replace(participant, code=code, name=name, born=_birth_date(tidy(participant.born)))


def _birth_date(text: str) -> str:
    """Year first only: 03/04/1951 means different days in different countries."""
    if not text:
        return ""
    today = datetime.now().astimezone().date()
    try:
        spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
        parts = [int(part) for part in re.split(r"[-/. 年月日]+", spaced) if part]
        year, month, day = [*parts, 1, 1] if len(parts) == 1 else parts
        born = date(year, month, day)
        if born <= today and today.year - year <= _OLDEST_YEARS:
            return str(year) if len(parts) == 1 else born.isoformat()
    except ValueError, OverflowError:
        pass
    raise InputError(
        f"{text!r} is not a date of birth. Type the year first, as in 1951-03-27, or the year alone."
    )
