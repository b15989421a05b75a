"""Checks that every page of a study is intact, and that every block has all its samples."""

from dataclasses import dataclass, field

from trailpen.app.errors import StudyError
from trailpen.app.study.log import log_reading
from trailpen.app.study.study import Study
from trailpen.drivers.pen import SAMPLE

_BLOCKS = """
    SELECT blocks.id, code AS participant, json_extract(definition, '$.name') AS sheet, status, samples,
        coalesce(json_extract(setup, '$.source'), 'stopwatch') AS source,
        (SELECT total(length(data)) FROM chunks WHERE block_id = blocks.id) AS stored_bytes
    FROM blocks
    JOIN sheets ON sheets.id = sheet_id
    JOIN visits ON visits.id = visit_id
    JOIN participants ON participants.id = participant_id
    ORDER BY blocks.rowid
"""


@dataclass
class Verification:
    blocks: list[dict[str, str | int]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def verify(study: Study) -> Verification:
    found, db = Verification(), study.db
    try:
        for row in map(dict, db.run(_BLOCKS)):
            if row.pop("stored_bytes") != row["samples"] * SAMPLE.itemsize:
                found.problems.append(f"Block {row['id']} lacks some of its samples.")
            found.blocks.append(row)
        found.problems += [row[0] for row in db.run("PRAGMA integrity_check") if row[0] != "ok"]
        found.problems += [
            f"A row of {row[0]} has lost its parent." for row in db.run("PRAGMA foreign_key_check")
        ]
    except StudyError as error:
        found.problems.append(str(error))
    if not found.problems:
        log_reading(study, "verified the study")
    return found
