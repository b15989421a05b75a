"""Correcting what was typed or imported, by the importer's names for the fields."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from trailpen.analysis.headings import DIAGNOSIS_OF
from trailpen.analysis.statistics.mmse.person import CATEGORIES
from trailpen.app.errors import InputError
from trailpen.app.operations.assessing import amended, known_score_names, number_in, version_maxima
from trailpen.app.operations.changes import HistoryLine, changes_about, history_lines
from trailpen.app.operations.typed_blocks import TYPED_FIELDS, correct_typed
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.clock import today
from trailpen.app.study.history import because, required_reason
from trailpen.app.study.participants import Participant, get_participant, parse_day, save_participant, tidy
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, get_visit, set_assessment, set_day, set_diagnosis, set_notes

#: By field, the participant's attribute.
PERSON_FIELDS = {
    "id": "code",
    "name": "name",
    "born": "born",
    "sex": "sex",
    "education": "education_years",
    "hand": "hand",
    "consent": "research_consent",
    "consent_date": "consent_date",
}
_POINTS = tuple(f"mmse_{name}" for name in CATEGORIES)
_ASSESSED = ("month", "group", "depression", "apoe", "medications", "mmse_total")
_BLOCK_FIELD = re.compile(rf"([ab](?:_practice)?)_({'|'.join(TYPED_FIELDS)})")
_SHORT_FORMS = {"sex": {"f": "female", "m": "male"}, "hand": {"r": "right", "l": "left"}}
_YES_NO = {
    "yes": True,
    "y": True,
    "1": True,
    "true": True,
    "no": False,
    "n": False,
    "0": False,
    "false": False,
}
_CHOICES = (
    *(*PERSON_FIELDS, "date", "diagnosis", "note"),
    *(f"{part}_{name}" for part in "ab" for name in TYPED_FIELDS),
    *(*_ASSESSED, "mmse_version", *_POINTS),
)


def correct(
    study: Study,
    participant_id: str,
    visit_id: str | None,
    values: Mapping[str, str],
    reason: str,
    block: int | None = None,
) -> list[HistoryLine]:
    """Set these fields, all or none, and return what changed. An empty value clears its field.

    `block` is the place in the visit of the attempt to correct, if its part was timed more than once.
    """
    study.require("enter")
    with study.db.transaction(), because(required_reason(reason)):
        before = changes_about(study, participant_id)
        if own := {name: text for name, text in values.items() if name in PERSON_FIELDS}:
            _correct_person(study, get_participant(study, participant_id), own)
        if rest := {name: text for name, text in values.items() if name not in PERSON_FIELDS}:
            if visit_id is None:
                raise InputError(f"{min(rest)} is no detail of a participant. Say which visit to correct.")
            _correct_visit(study, get_visit(study, visit_id), rest, block)
        return history_lines(
            study, [one for one in changes_about(study, participant_id) if one not in before]
        )


def _correct_person(study: Study, person: Participant, values: Mapping[str, str]) -> None:
    changes: dict[str, Any] = {}
    for name, text in values.items():
        value: object = text
        if name == "name":
            study.require("names")
        elif name in _SHORT_FORMS:
            word = tidy(text).lower()
            value = _SHORT_FORMS[name].get(word, word)
        elif name == "education":
            value = number_in("Education", text)
        elif name == "consent":
            value = _yes_or_no(text)
        changes[PERSON_FIELDS[name]] = value
    is_refusal = changes.get("research_consent") is False and not (
        person.consent_date or person.research_consent
    )
    if changes.get("research_consent", person.research_consent) != person.research_consent:
        # A yes that is entered late was given on a day that is not known.
        changes.setdefault("consent_date", None if changes["research_consent"] else today().isoformat())
    save_participant(study, replace(person, **changes), refused=is_refusal)


def _correct_visit(study: Study, visit: Visit, values: dict[str, str], block: int | None) -> None:
    parts: dict[str, dict[str, str]] = {}
    assessed = {}
    for name, text in values.items():
        if name == "date":
            if (day := parse_day(text)) is None:
                raise InputError("A visit needs a date. Give one, or withdraw the visit.")
            set_day(study, visit.id, day)
        elif name == "diagnosis":
            word = "_".join(tidy(text).lower().split())
            set_diagnosis(study, visit.id, None if word in ("", "none") else DIAGNOSIS_OF.get(word, word))
        elif name == "note":
            set_notes(study, visit.id, visit.conditions, text)
        elif found := _BLOCK_FIELD.fullmatch(name):
            parts.setdefault(found[1], {})[found[2]] = text
        else:
            assessed[name] = text
    for role, typed in parts.items():
        correct_typed(study, get_visit(study, visit.id), role, typed, block)
    if assessed:
        set_assessment(study, visit.id, _assessment(study, visit.assessment, assessed))


def _assessment(study: Study, old: Assessment, values: Mapping[str, str]) -> Assessment:
    known = {name.casefold(): name for name in known_score_names(study)} if study.may("results") else {}
    typed: dict[str, str | list[str]] = {}
    scores = []
    for name, text in values.items():
        if name in _ASSESSED:
            typed[name] = text
        elif name == "mmse_version":
            typed["mmse_maxima"] = version_maxima(int(number_in("The MMSE version", text) or 30))
        elif name in _POINTS:
            held = [f"{points:g}" for points in old.mmse_points] if old.mmse_points else [""] * len(_POINTS)
            typed["mmse_points"] = [
                values.get(one, points) for one, points in zip(_POINTS, held, strict=True)
            ]
        elif name == "score":
            scores.append(text)
        elif name in known:
            scores.append(f"{known[name]} = {text}")
        else:
            fields = ", ".join([*_CHOICES, *known.values()])
            raise InputError(f"No field is named {name!r}. Choose one of: {fields}.")
    return amended(old, typed, scores)


def _yes_or_no(text: str) -> bool:
    if (word := tidy(text).lower()) not in _YES_NO:
        raise InputError(f"Consent cannot be {text!r}. Type yes or no.")
    return _YES_NO[word]
