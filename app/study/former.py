"""The IDs and days under which things were once filed, so that no old table brings a mistake back."""

from datetime import date, datetime
from typing import NamedTuple

from trailpen.app.study.history import MOVES, load_changes
from trailpen.app.study.records import find_row
from trailpen.app.study.study import Study

#: Without those from imports that were undone, which nobody found to be wrong.
_DATES = (
    "subject = ? AND field = 'date' "
    "AND NOT EXISTS (SELECT 1 FROM imports WHERE number = import_number AND undone)"
)


class FormerDays(NamedTuple):
    #: By a day that was corrected, the id of the visit.
    corrected: dict[date, str]
    #: The days of visits that were withdrawn by hand, or moved to someone else.
    gone: set[date]


def former_codes(study: Study) -> dict[str, str]:
    """By an ID that someone once had, in lower case, the one that they have now."""
    rows = study.db.run(
        "SELECT new ->> '$', code FROM standing_participants AS people "
        "JOIN history ON subject = people.id AND field = 'id'"
    )
    return {former.casefold(): code for former, code in rows if former.casefold() != code.casefold()}


def moved_visits(study: Study) -> dict[str, list[str]]:
    """By a participant's id, the ids of visits that were once moved away from them."""
    moved: dict[str, list[str]] = {}
    for change in load_changes(study.db, MOVES):
        moved.setdefault(change.old, []).append(change.subject)
    return moved


def former_days(study: Study, participant_id: str, moved_away: list[str]) -> FormerDays:
    found = FormerDays({}, set())
    own = study.db.run("SELECT id FROM visits WHERE participant_id = ?", participant_id)
    for visit_id in {*(row[0] for row in own), *moved_away}:
        visit = find_row(study.db, "visits", visit_id)
        if visit is None or was_undone(study, visit_id):
            continue
        changes = load_changes(study.db, _DATES, visit_id)
        stamps = [visit["started_at"], *(change.new for change in changes)]
        days = {datetime.fromisoformat(stamp).date() for stamp in stamps}
        if visit["withdrawn"] or visit["astray"] or visit["participant_id"] != participant_id:
            found.gone.update(days)
        else:
            found.corrected.update(dict.fromkeys(days, visit_id))
    return found


def was_imported(study: Study, visit_id: str) -> bool:
    query = "SELECT 1 FROM history WHERE subject = ? AND field = 'participant' AND import_number NOT NULL"
    return bool(study.db.run(query, visit_id))


def was_undone(study: Study, visit_id: str) -> bool:
    """Whether the visit was withdrawn with the import that had added it."""
    query = (
        "SELECT 1 FROM visits JOIN history ON subject = visits.id JOIN imports ON number = import_number "
        "WHERE visits.id = ? AND withdrawn AND field = 'participant' AND undone"
    )
    return bool(study.db.run(query, visit_id))
