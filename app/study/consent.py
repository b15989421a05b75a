"""Who has given research consent. Every export, bundle, report, statistic and shared model asks here."""

from collections.abc import Collection

from trailpen.app.study.models import member_names
from trailpen.app.study.study import Study


def consenting_ids(study: Study) -> set[str]:
    """The ids of everyone whose data may be used for research today."""
    return {row[0] for row in study.db.run("SELECT id FROM participants WHERE research_consent")}


def without_consent(study: Study, members: Collection[str]) -> set[str]:
    """Those members of a training set or a table who are in this study, and may not be used for research.

    Members are named as `member_names` has it. A visit counts with its owner of today.
    """
    allowed, barred = consenting_ids(study), set()
    for participant_id, code, pseudonym in study.db.run("SELECT id, code, pseudonym FROM participants"):
        if participant_id not in allowed:
            barred.update(member_names(study.db, participant_id, code, pseudonym))
    for visit_id, participant_id in study.db.run("SELECT id, participant_id FROM visits"):
        if participant_id not in allowed:
            barred.add(visit_id)
    return barred.intersection(members)
