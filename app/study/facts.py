"""The facts in a participant's, a visit's or a block's row: what can be typed, and so has a history.

Facts are a dictionary by field, without those that are empty. Values that make sense only together, such as
the MMSE's points and maxima, are one fact, so that no merge can mix two desks' entries.
"""

import json
from collections.abc import Mapping
from typing import Any, Literal

from trailpen.app.study.roles import Right

Table = Literal["participants", "visits", "blocks"]
Facts = dict[str, Any]

#: The field of another test's score is this word and the test's name.
SCORE = "score "
#: By field, its column and what that holds when the field is empty.
_PLAIN: dict[Table, dict[str, tuple[str, object]]] = {
    "participants": {
        "id": ("code", ""),
        "pseudonym": ("pseudonym", ""),
        "name": ("name", ""),
        "born": ("born", ""),
        "sex": ("sex", ""),
        "education": ("education_years", None),
        "hand": ("hand", ""),
        "withdrawn": ("withdrawn", 0),
    },
    "visits": {
        "participant": ("participant_id", ""),
        "date": ("started_at", ""),
        "diagnosis": ("diagnosis", None),
        "note": ("note", ""),
        "withdrawn": ("withdrawn", 0),
    },
    "blocks": {"review": ("review_id", None), "withdrawn": ("withdrawn", 0)},
}
_ASSESSED = ("group", "month", "depression", "apoe", "medications")
_MMSE = ("mmse_points", "mmse_maxima", "mmse_total")
_COUNTED = ("errors", "pen_lifts", "prompts_due")


def facts_of(table: Table, row: Mapping[str, Any]) -> Facts:
    facts = {field: row[column] for field, (column, empty) in _PLAIN[table].items() if row[column] != empty}
    if table == "participants":
        facts["consent"] = consent_fact(row["research_consent"], row["consent_date"])
    elif table == "visits":
        assessment = json.loads(row["assessment"])
        facts["conditions"] = json.loads(row["conditions"]) or None
        facts["mmse"] = {name: assessment[name] for name in _MMSE if name in assessment} or None
        facts |= {name: assessment.get(name) for name in _ASSESSED}
        facts |= {SCORE + name: value for name, value in assessment.get("scores", {}).items()}
    elif row["typed"]:
        counts = json.loads(row["typed"])
        facts["time"] = {
            "completion_s": counts["completion_s"],
            "targets_reached": counts["targets_reached"],
            "stop_reason": row["stop_reason"],
            "limit_s": row["limit_s"],
        }
        facts |= {name: counts[name] for name in _COUNTED}
    else:
        facts["stop_reason"] = row["stop_reason"]
    return {field: value for field, value in facts.items() if value is not None}


def columns_of(table: Table, given: Facts) -> dict[str, Any]:
    """The reverse of `facts_of`. A fact that is None is empty."""
    facts = {field: value for field, value in given.items() if value is not None}
    row = {column: facts.get(field, empty) for field, (column, empty) in _PLAIN[table].items()}
    if table == "participants":
        row["research_consent"] = is_given(facts.get("consent"))
        row["consent_date"] = facts.get("consent", "").partition(" ")[2] or None
    elif table == "visits":
        assessment = {name: facts[name] for name in _ASSESSED if name in facts} | facts.get("mmse", {})
        if scores := {name.removeprefix(SCORE): facts[name] for name in facts if name.startswith(SCORE)}:
            assessment["scores"] = scores
        row["conditions"] = json.dumps(facts.get("conditions", {}))
        row["assessment"] = json.dumps(assessment)
    elif time := facts.get("time"):
        counts = {name: time[name] for name in ("completion_s", "targets_reached")}
        row["typed"] = json.dumps(counts | {name: facts.get(name) for name in _COUNTED})
        row["stop_reason"], row["limit_s"] = time["stop_reason"], time["limit_s"]
        row["status"] = "stopped" if time["completion_s"] is None else "completed"
    else:
        row["stop_reason"] = facts.get("stop_reason")
    return row


def consent_fact(given: bool, day: str | None) -> str | None:
    """As in "yes 2024-03-27", "no 2025-01-02" or "yes". No consent, with no date, is the empty field."""
    answer = "yes" if given else "no"
    if day:
        return f"{answer} {day}"
    return answer if given else None


def is_given(consent: str | None) -> bool:
    return consent is not None and consent.startswith("yes")


def right_to_see(field: str) -> Right:
    if field in ("name", "note"):
        return "names"
    if field in ("diagnosis", "mmse", *_ASSESSED) or field.startswith(SCORE):
        return "results"
    return "enter"


def right_to_change(field: str) -> Right:
    return "names" if field in ("participant", "conditions", "review") else right_to_see(field)
