"""A participant's history, and disagreements between desks, in words."""

import json
import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from trailpen.analysis.screen.case import LABELS
from trailpen.app.study.aliases import aliases_of, own_id
from trailpen.app.study.disagreements import Disagreement, open_disagreements
from trailpen.app.study.facts import SCORE, right_to_see
from trailpen.app.study.history import EARLIER, MOVES, Change, load_changes
from trailpen.app.study.log import log_reading
from trailpen.app.study.pooling import NO_EARLIER_CONSENT
from trailpen.app.study.records import find_row, get_row
from trailpen.app.study.reviews import parse_review
from trailpen.app.study.sheets import parse_sheet
from trailpen.app.study.study import Study

#: What the program keeps for itself, and the entries that stand for values from before any history.
_UNSHOWN_FIELDS = ("pseudonym", "id reused")
_UNSHOWN_IDS = (EARLIER, NO_EARLIER_CONSENT, "emptied")
#: A block's fields go by the importer's names, after the part.
_BLOCK_FIELDS = {"pen_lifts": "lifts", "prompts_due": "prompts", "stop_reason": "stopped"}
_TITLES = {
    "id": "ID",
    "mmse": "MMSE",
    "apoe": "APOE",
    "born": "date of birth",
    "month": "planned month",
    "participant": "filed under",
    "joined": "joined with",
}


class HistoryLine(NamedTuple):
    """The time and account are empty for a change that came in a pseudonymised bundle."""

    time: str
    account: str
    #: The visit's day as it is now. Empty for the participant's own details.
    visit: str
    field: str
    old_value: str
    new_value: str
    reason: str


def history_of(study: Study, participant_id: str) -> list[HistoryLine]:
    study.require("enter")
    log_reading(study, "viewed a history", participant_id)
    return history_lines(study, changes_about(study, participant_id))


def changes_about(study: Study, participant_id: str) -> list[Change]:
    """The changes to a person, their visits and their blocks, and the moves of visits away from them."""
    db = study.db
    changes = load_changes(
        db,
        "subject IN (SELECT ?1 UNION SELECT id FROM visits WHERE participant_id = ?1 UNION "
        "SELECT blocks.id FROM blocks JOIN visits ON visits.id = visit_id WHERE participant_id = ?1)",
        participant_id,
    )
    their_ids = json.dumps([json.dumps(one) for one in (participant_id, *aliases_of(db, participant_id))])
    moved_away = load_changes(db, f"{MOVES} AND old IN (SELECT value FROM json_each(?))", their_ids)
    return changes + [change for change in moved_away if change not in changes]


def history_lines(study: Study, changes: list[Change]) -> list[HistoryLine]:
    """Oldest first, without the fields that this account may not see."""
    shown = [change for change in changes if _is_shown(study, change)]
    times = {(change.subject, change.field, change.id): _moment(change) for change in changes}

    def order(change: Change) -> tuple[object, ...]:
        """Under a wrong clock too, a change comes after those that it replaces."""
        keys = [(change.subject, change.field, one) for one in (change.id, *change.follows)]
        return max(times[key] for key in keys if key in times), len(change.follows), keys[0]

    return [history_line(study, change) for change in sorted(shown, key=order)]


def history_line(study: Study, change: Change) -> HistoryLine:
    """A reason is free text, and so is shown only to its author and to those who may see names."""
    visit, field = _place(study, change.subject, change.field)
    old, new = (value_text(study, change.field, value) for value in (change.old, change.new))
    if change.field == "consent" and not change.follows:
        old = ""
    may_read = study.may("names") or change.account == study.access.user
    time = change.at and datetime.fromisoformat(change.at).isoformat(timespec="seconds")
    return HistoryLine(time, change.account, visit, field, old, new, change.reason if may_read else "")


def disagreement_place(study: Study, disagreement: Disagreement) -> tuple[str, str, str]:
    """The participant's ID, the visit's day if it is about one, and the field."""
    code = get_row(study.db, "participants", disagreement.participant_id)["code"]
    return code, *_place(study, disagreement.subject, disagreement.field)


def disagreements_about(study: Study, participant_id: str) -> list[str]:
    """Those about a person or any of their visits, that this account may see."""
    own = [one for one in open_disagreements(study) if one.participant_id == participant_id]
    return [disagreement_text(study, one) for one in own if one.rivals]


def disagreement_text(study: Study, disagreement: Disagreement) -> str:
    code, visit, field = disagreement_place(study, disagreement)
    where, field = f"{code}, visit of {visit}" if visit else code, field_title(field)
    if not disagreement.rivals:
        return f"{where}: {field} was entered in two ways. Someone who may see it must choose."
    values = " or ".join(
        value_title(one.field, value_text(study, one.field, one.new)) or "empty"
        for one in disagreement.rivals
    )
    return f"{where}: {field} was entered as {values}. Someone must choose."


def field_title(field: str) -> str:
    """A field as a clinician would call it: "Part B time" for b_time."""
    if part := re.fullmatch(r"([ab])(_practice)?_(\w+)", field):
        return f"{'Practice' if part[2] else 'Part'} {part[1].upper()} {part[3]}"
    return _TITLES.get(field, field)


def value_title(field: str, text: str) -> str:
    """A value as the window shows it: a diagnosis by its name, and not its code."""
    return LABELS.get(text, text) if field == "diagnosis" else text


def value_text(study: Study, field: str, value: Any) -> str:
    if value is None:
        return "no" if field in ("consent", "withdrawn") else ""
    if field == "participant":
        owner = find_row(study.db, "participants", own_id(study.db, value))
        return owner["code"] if owner else "someone who is not in this study"
    if field == "review":
        return _review_text(study, value)
    if field == "date":
        return str(value[: len("2024-03-27")])
    if field == "consent":
        return str(value.replace(" ", " on "))
    if field == "withdrawn":
        return "yes"
    if field == "medications":
        return ", ".join(value) or "none"
    if field == "conditions":
        return ", ".join(f"{name} (limiting)" if limited else name for name, limited in value.items())
    if field == "mmse":
        return _mmse_text(value)
    if field == "time":
        return time_text(**value)
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def time_text(
    completion_s: float | None, stop_reason: str | None, limit_s: float | None, targets_reached: int | None
) -> str:
    if completion_s is not None:
        return f"{completion_s:.10g}"
    text = f">{limit_s:g}" if stop_reason == "time" and limit_s else str(stop_reason)
    return text if targets_reached is None else f"{text}, after {targets_reached} targets"


def _mmse_text(mmse: dict[str, Any]) -> str:
    points, maxima = mmse.get("mmse_points"), mmse.get("mmse_maxima")
    total = sum(points) if points else mmse.get("mmse_total")
    parts = [] if total is None else [f"{total:g}"]
    if maxima:
        parts.append(f"out of {sum(maxima):g}")
    if points:
        parts.append(f"({'+'.join(f'{one:g}' for one in points)})")
    return " ".join(parts)


def _review_text(study: Study, review_id: str) -> str:
    rows = study.db.run("SELECT data FROM reviews WHERE id = ?", review_id)
    if not rows:
        return "an earlier review"
    review = parse_review(rows[0][0])
    if review.valid is False:
        return "set aside"
    if review.score is None:
        return "may count" if review.valid else "score unchanged"
    counts = review.score.counts
    time = "not finished" if counts.completion_s is None else f"{counts.completion_s:.1f} s"
    return f"{time}, errors: {counts.errors}"


def _place(study: Study, subject: str, field: str) -> tuple[str, str]:
    """The day of the visit that a fact belongs to, and the field as a user knows it."""
    if block := find_row(study.db, "blocks", subject):
        definition = study.db.run("SELECT definition FROM sheets WHERE id = ?", block["sheet_id"])[0][0]
        field = f"{parse_sheet(definition).role}_{_BLOCK_FIELDS.get(field, field)}"
    visit = find_row(study.db, "visits", block["visit_id"] if block else subject)
    day = value_text(study, "date", visit["started_at"]) if visit else ""
    return day, field.removeprefix(SCORE)


def _is_shown(study: Study, change: Change) -> bool:
    is_first_owner = change.field == "participant" and not change.follows
    is_idle = change.field == "withdrawn" and change.old == change.new
    is_internal = (
        is_first_owner or is_idle or change.field in _UNSHOWN_FIELDS or change.id.startswith(_UNSHOWN_IDS)
    )
    return not is_internal and study.may(right_to_see(change.field))


def _moment(change: Change) -> datetime:
    return datetime.fromisoformat(change.at) if change.at else datetime.min.replace(tzinfo=UTC)
