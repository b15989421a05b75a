"""What happens at a desk, and what a user can then see of its study."""

from dataclasses import replace

from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.app.operations.changes import changes_about, history_lines
from trailpen.app.recording.stopwatch import stopwatch_pen
from trailpen.app.study import blocks
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import list_participants
from trailpen.app.study.visits import visits_of, withdrawn_visits


def timed_at_the_desk(study, visit_id):
    """Part B with the desk's own keys: 95.32 s, and one error. Returns the block's id."""
    block_id = blocks.add_block(study, visit_id, built_in_sheet("shape-B"), stopwatch_pen().setup, True)
    blocks.set_signal(study, block_id, 10)
    for action in ((5, "pen lost"), (30, "pointed out"), (105.32, "finished")):
        blocks.add_action(study, block_id, blocks.Action(*action))
    blocks.end_block(study, block_id, "completed", 105.32)
    return block_id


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
