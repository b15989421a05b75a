"""A table's participants, set beside those of the study."""

import math
import re
from dataclasses import replace

from trailpen.analysis.table import key_of
from trailpen.app.imports.rows import Row
from trailpen.app.imports.tally import Tally, gaps_filled
from trailpen.app.study.former import former_codes
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.study import Study


class People:
    def __init__(self, study: Study, tally: Tally) -> None:
        self._study, self._tally = study, tally
        # Names are compared whatever the account's roles, to catch one ID for two people, and never shown.
        self._names = dict(map(tuple, study.db.run("SELECT code, name FROM standing_participants")))
        self._unpadded = {_unpadded(code): code for code in self._names}
        self._renamed = former_codes(study)

    def merge(self, stored: Participant | None, rows: list[Row]) -> Participant:
        """Add the person of these rows, or amend the stored one."""
        if stored:
            person = replace(stored, name=self._names[stored.code])
        else:
            with self._tally.at(rows[0]):
                person = Participant(rows[0].values["id"])
                self._tally.added("participants", person.id)
                if other := self._unpadded.get(_unpadded(person.code)):
                    self._tally.conflict(
                        f"the study has {other}, which differs only in zeros. Write IDs alike."
                    )
                if other := self._renamed.get(person.code.casefold()):
                    self._tally.conflict(
                        f"that ID was changed to {other}, or joined to it. Use {other}; or, for another "
                        "person, register the ID first."
                    )
        consent = stored.research_consent if stored else None
        # Rows with a date of birth go first, so that no year is reckoned from an age without need.
        for row in sorted(rows, key=lambda row: "born" not in row.values):
            with self._tally.at(row):
                given = row.values.get("consent")
                is_refusal = given is False and consent is None
                consent = self._tally.settled(
                    person.id, "research consent", consent, given, self._tally.options.update_consent
                )
                if given == consent:
                    self._tally.given_values.add((person.id, "research consent"))
                new = self._with_consent(self._with_details(person), bool(consent))
                if new != person:
                    self._tally.filled("participants", person.id, gaps_filled(vars(person), vars(new)))
                if new != person or is_refusal or not stored:
                    saved = save_participant(self._study, new, refused=is_refusal)
                    if saved.id != person.id:  # they take up the record that an undone import left
                        self._tally.new_ids.add(saved.id)
                    person = stored = saved
        return person

    def _with_consent(self, person: Participant, consent: bool) -> Participant:
        """The day is not known unless the table gives it."""
        held = person.consent_date if consent == person.research_consent else None
        day = self._tally.row.values.get("consent_date")
        is_dated = day is not None and (consent or "consent" in self._tally.row.values)
        given = day.isoformat() if day and is_dated else None
        consent_date = self._tally.settled(person.id, "the date of consent", held, given)
        return replace(person, research_consent=consent, consent_date=consent_date)

    def _with_details(self, person: Participant) -> Participant:
        values, name = self._tally.row.values, self._tally.row.values.get("name", "")
        if name and person.name and sorted(key_of(name).split("_")) != sorted(key_of(person.name).split("_")):
            self._tally.conflict("the name differs from the one that this ID already has. Correct either.")
        born, held = values.get("born"), person.born
        if born and held and (born.startswith(held) or held.startswith(born)):
            born = held = max(born, held)  # a date, and its year
        person = replace(
            person,
            name=person.name or name,
            born=self._tally.settled(person.id, "the birth", held, born),
            sex=self._tally.settled(person.id, "sex", person.sex, values.get("sex")),
            hand=self._tally.settled(person.id, "the hand", person.hand, values.get("hand")),
            education_years=self._tally.settled(
                person.id, "education", person.education_years, values.get("education")
            ),
        )
        return self._with_age(person, values["age"]) if "age" in values and not born else person

    def _with_age(self, person: Participant, age: float) -> Participant:
        if math.isinf(age):
            self._tally.report.note("A capped age, such as 89+, gives no year of birth, and is left out.")
            return person
        if person.born and not ("date" in self._tally.row.values or self._tally.stated_day):
            return person
        day = self._tally.row_day()
        if not person.born:
            self._tally.report.note(
                "Years of birth are reckoned from ages at the visit, and may be a year out."
            )
            # A year of birth counts from its middle.
            return replace(person, born=str(day.year - int(age) - (day.month < 7)))
        if abs(person.age_years(day) - int(age)) > 1:
            self._tally.conflict(
                f"the age is {age:g}, but a birth in {person.born[:4]} does not give that on {day}."
            )
        return person


def _unpadded(code: str) -> str:
    """Spreadsheets turn 007 into 7."""
    return re.sub(r"^0+(?=\d+$)", "", code)
