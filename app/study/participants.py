"""The people tested."""

import math
import re
import secrets
import unicodedata
from dataclasses import dataclass, field, fields, replace
from datetime import date
from difflib import SequenceMatcher
from typing import Any

from trailpen.app.errors import InputError
from trailpen.app.study.aliases import own_id
from trailpen.app.study.clock import today
from trailpen.app.study.database import new_id
from trailpen.app.study.history import store_changes
from trailpen.app.study.log import log
from trailpen.app.study.marks import is_erased, is_erased_code
from trailpen.app.study.records import Row, add_row, change_row, find_row, get_row, new_change
from trailpen.app.study.study import Study

SEXES = ("female", "male", "other")
HANDS = ("right", "left")
MAX_CODE_LENGTH, MAX_NAME_LENGTH, MAX_EDUCATION_YEARS = 64, 200, 30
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
    #: The day on which consent was given or withdrawn.
    consent_date: str | None = None

    @property
    def description(self) -> str:
        return " · ".join(filter(None, (self.code, self.name, self.born)))

    def with_consent(self, given: bool) -> Participant:
        """Given or withdrawn today, unless that is how it stands already."""
        if given == self.research_consent and (given or self.consent_date):
            return self
        return replace(self, research_consent=given, consent_date=today().isoformat())

    def age_years(self, on: date) -> float:
        """Whole years; from a year of birth alone, counted from its middle. NaN if unknown."""
        if not self.born:
            return math.nan
        born = date.fromisoformat(self.born if "-" in self.born else f"{self.born}-07-01")
        return on.year - born.year - ((on.month, on.day) < (born.month, born.day))


_FIELDS = [field.name for field in fields(Participant)]


def save_participant(study: Study, participant: Participant, refused: bool = False) -> Participant:
    """Add the participant, or update the one with the same `id`, and return what was stored.

    `refused` says that they were asked and gave no consent, which then outweighs a yes at another desk.
    """
    study.require("enter")
    participant = checked(participant)
    with study.db.transaction():
        known = find_row(study.db, "participants", participant.id)
        if not known and (
            is_erased(study.db, participant.id) or own_id(study.db, participant.id) != participant.id
        ):
            raise InputError(
                f"{participant.code} was erased or joined to another record meanwhile. Look them up again."
            )
        undone = find_participant(study, participant.code, undone=True)
        if not known and undone and not find_participant(study, participant.code):
            participant = replace(participant, id=undone.id, pseudonym=undone.pseudonym)
            known = find_row(study.db, "participants", undone.id)
        check_code_free(study, participant.code, participant.id)
        if not known:
            _add(study, participant)
        elif _has_stale_date(known, participant):
            participant = replace(participant, consent_date=today().isoformat())
        if known and known["coded"] and participant.research_consent and not known["research_consent"]:
            raise InputError(
                f"{participant.code} came in a pseudonymised bundle. Only its sender can record consent."
            )
        if known and known["born"] != participant.born:
            _check_born_before_visits(study, participant)
        row = vars(participant) | {"withdrawn": 0}
        if known:
            row["pseudonym"] = known["pseudonym"]
        if known and not study.may("names") and not known["withdrawn"]:
            row["name"] = known["name"] or row["name"]
        if change_row(study, "participants", participant.id, row, affirmed=["consent"] if refused else []):
            log(study, "changed a participant", participant.id, changes=True)
    return participant


def _check_born_before_visits(study: Study, participant: Participant) -> None:
    query = "SELECT substr(min(started_at), 1, 10) FROM standing_visits WHERE participant_id = ?"
    if (first := study.db.run(query, participant.id)[0][0]) and first < participant.born:
        raise InputError(
            f"A birth in {participant.born} comes after the visit of {first}. Correct either date."
        )


def _has_stale_date(known: Row, participant: Participant) -> bool:
    """Whether the answer on consent has changed, but still bears the date of the old one."""
    is_changed = known["research_consent"] != participant.research_consent
    return bool(is_changed and known["consent_date"] and known["consent_date"] == participant.consent_date)


def _add(study: Study, participant: Participant) -> None:
    add_row(study, "participants", vars(participant))
    log(study, "registered a participant", participant.id, changes=True)
    if is_erased_code(study.db, participant.code):  # other desks must not take them for the erased person
        store_changes(study.db, [new_change(study, participant.id, "id reused", True)])


def save_edits(study: Study, shown: Participant, typed: Participant) -> Participant:
    """Save only what was edited in a form, since another desk may have changed the rest meanwhile."""
    if not find_row(study.db, "participants", shown.id):
        return save_participant(study, typed)
    edits = {name: value for name, value in vars(typed).items() if value != getattr(shown, name)}
    stored = get_participant(study, shown.id)
    return save_participant(study, replace(stored, **edits)) if edits else stored


def check_code_free(study: Study, code: str, participant_id: str) -> None:
    other = find_participant(study, code, undone=True)
    if other and other.id != participant_id:
        raise InputError(
            f"The ID {other.code} is already in use. Select that participant, or choose another."
        )


def find_participant(study: Study, code: str, undone: bool = False) -> Participant | None:
    """With `undone`, also someone whose import was undone. Their history remains until they are erased."""
    table = "participants" if undone else "standing_participants"
    rows = study.db.run(f"SELECT * FROM {table} WHERE code = ?", tidy(code))
    return _participant(study, rows[0]) if rows else None


def lookalikes(study: Study, participant: Participant) -> list[Participant]:
    """Others who may be the same person: by name in any order and without accents, or by day of birth."""
    participant = checked(participant)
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
    return _participant(study, get_row(study.db, "participants", participant_id))


def list_participants(study: Study) -> list[Participant]:
    return [
        _participant(study, row) for row in study.db.run("SELECT * FROM standing_participants ORDER BY code")
    ]


def _participant(study: Study, row: Any) -> Participant:
    """Without what this account may not see. An administrator alone sees only the ID."""
    if not study.may("enter"):
        return Participant(row["code"], id=row["id"], pseudonym=row["pseudonym"])
    values = {name: row[name] for name in _FIELDS}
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


def checked(participant: Participant) -> Participant:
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
    born, consent_date = _birth_date(tidy(participant.born)), _consent_date(participant.consent_date)
    return replace(participant, code=code, name=name, born=born, consent_date=consent_date)


def _consent_date(text: str | None) -> str | None:
    day = parse_day(text or "")
    if day and day > today():
        raise InputError(f"Consent cannot be dated {day}, which lies in the future. Correct the date.")
    return day.isoformat() if day else None


def parse_day(text: str) -> date | None:
    """Year first only: 03/04/2024 means different days in different countries. None if empty."""
    found = re.fullmatch(r"(\d{4})[-/. 年](\d\d?)[-/. 月](\d\d?)日?", tidy(text))
    try:
        if found:
            return date(*map(int, found.groups()))
        return date.fromisoformat(tidy(text)) if text.strip() else None
    except ValueError:
        raise InputError(f"{text!r} is not a day. Type the year first, as in 2024-03-27.") from None


def _birth_date(text: str) -> str:
    """Year first only: 03/04/1951 means different days in different countries."""
    if not text:
        return ""
    try:
        spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
        parts = [int(part) for part in re.split(r"[-/. 年月日]+", spaced) if part]
        year, month, day = [*parts, 1, 1] if len(parts) == 1 else parts
        born = date(year, month, day)
        if born <= today() and today().year - year <= _OLDEST_YEARS:
            return str(year) if len(parts) == 1 else born.isoformat()
    except ValueError, OverflowError:
        pass
    raise InputError(
        f"{text!r} is not a date of birth. Type the year first, as in 1951-03-27, or the year alone."
    )
