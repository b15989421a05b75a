"""What a user can see of a study, for comparing desks."""

from dataclasses import replace

from trailpen.app.operations.changes import changes_about, history_lines
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import list_participants
from trailpen.app.study.visits import visits_of, withdrawn_visits


def picture(study):
    """By ID. A person's own id is left out, since each desk keeps its own when two records are joined."""
    found = {}
    for person in list_participants(study):
        visits = {
            visit.id: (replace(visit, participant_id=""), blocks_of(study, visit.id))
            for visit in visits_of(study, person.id)
        }
        found[person.code] = {
            "person": replace(person, id=""),
            "visits": visits,
            "withdrawn": {visit.id for visit in withdrawn_visits(study, person.id)},
            # A withdrawn visit keeps each desk's own day, since nobody settles what does not count.
            "history": sorted(
                line._replace(visit="") for line in history_lines(study, changes_about(study, person.id))
            ),
        }
    return found
