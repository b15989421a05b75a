"""Checks that every page of a study is intact, and that every block has all its samples."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from trailpen.app.errors import StudyError
from trailpen.app.study.database import Database
from trailpen.app.study.log import log_reading

if TYPE_CHECKING:
    from trailpen.app.study.study import Study

_BLOCKS = """
    SELECT blocks.id, code AS participant, json_extract(definition, '$.name') AS sheet, status, samples,
        coalesce(json_extract(setup, '$.source'), 'stopwatch') AS source
    FROM blocks
    JOIN sheets ON sheets.id = sheet_id
    JOIN visits ON visits.id = visit_id
    JOIN participants ON participants.id = participant_id
    ORDER BY blocks.rowid
"""
_SHORT_BLOCKS = """
    SELECT id FROM blocks
    WHERE samples * ? != (SELECT total(length(data)) FROM chunks WHERE block_id = blocks.id)
"""


@dataclass
class Verification:
    blocks: list[dict[str, str | int]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def verify(study: Study) -> Verification:
    found = Verification()
    try:
        found.blocks = [dict(row) for row in study.db.run(_BLOCKS)]
        found.problems = problems_in(study.db)
    except StudyError as error:
        found.problems.append(str(error))
    if not found.problems:
        log_reading(study, "verified the study")
    return found


def problems_in(db: Database) -> list[str]:
    """What is wrong in a database of any format. A page that cannot be read raises an error."""
    from trailpen.drivers.pen import SAMPLE  # it loads NumPy, which opening a study does not need

    short = db.run(_SHORT_BLOCKS, SAMPLE.itemsize)
    problems = [f"Block {block_id} lacks some of its samples." for (block_id,) in short]
    problems += [row[0] for row in db.run("PRAGMA integrity_check") if row[0] != "ok"]
    problems += [f"A row of {row[0]} has lost its parent." for row in db.run("PRAGMA foreign_key_check")]
    return problems
