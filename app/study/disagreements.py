"""Facts for which two desks entered different values, each unaware of the other."""

import hashlib
from typing import NamedTuple

from trailpen.app.errors import InputError
from trailpen.app.study.facts import Table, right_to_change, right_to_see
from trailpen.app.study.history import Change, because, load_changes
from trailpen.app.study.log import log, logged
from trailpen.app.study.participants import check_code_free
from trailpen.app.study.pooling import rivals
from trailpen.app.study.records import change_facts
from trailpen.app.study.study import Study

#: Nobody need choose between values in what has been withdrawn.
_OPEN = """
    SELECT 'participants', subject, field, id, NULL FROM disagreements JOIN participants ON id = subject
    UNION ALL
    SELECT 'visits', subject, field, participant_id, id FROM disagreements JOIN visits ON id = subject
    WHERE NOT astray AND (NOT withdrawn OR field = 'withdrawn')
    UNION ALL
    SELECT 'blocks', subject, field, participant_id, visit_id
    FROM disagreements JOIN blocks ON blocks.id = subject
    JOIN standing_visits ON standing_visits.id = visit_id
    WHERE NOT blocks.withdrawn OR field = 'withdrawn'
    ORDER BY 4, 2, 3
"""


class Disagreement(NamedTuple):
    table: Table
    subject: str
    field: str
    participant_id: str
    visit_id: str | None
    #: The changes to choose between. Empty for an account that may not see them.
    rivals: list[Change]

    @property
    def keys(self) -> list[str]:
        """A short name for each rival, which no other disagreement's has, and which never changes."""
        names = (f"{self.subject} {self.field} {rival.id}" for rival in self.rivals)
        return [hashlib.sha256(name.encode()).hexdigest()[:8] for name in names]


def open_disagreements(study: Study) -> list[Disagreement]:
    found = []
    for table, subject, field, participant_id, visit_id in study.db.run(_OPEN):
        changes = load_changes(study.db, "subject = ? AND field = ?", subject, field)
        shown = rivals(study.db, changes) if study.may(right_to_see(field)) else []
        found.append(Disagreement(table, subject, field, participant_id, visit_id, shown))
    return found


def settle(study: Study, disagreement: Disagreement, chosen: int, reason: str = "") -> None:
    """Take the rival at this place, from 0. The choice reaches other desks as a correction."""
    table, subject, field = disagreement.table, disagreement.subject, disagreement.field
    with logged(study, right_to_change(field), "settled a disagreement", disagreement.participant_id):
        if disagreement not in open_disagreements(study):
            raise InputError("That disagreement has changed meanwhile. List the disagreements again.")
        if not 0 <= chosen < len(disagreement.rivals):
            raise InputError(f"There are {len(disagreement.rivals)} values. Choose one of them.")
        value = disagreement.rivals[chosen].new
        if field == "id":
            check_code_free(study, value, subject)
        with because(reason or "Chosen in a disagreement"):
            change_facts(study, table, subject, {field: value})
        if field == "participant":
            log(study, "moved a visit here", value, changes=True)
