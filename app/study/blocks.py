"""Blocks and their raw samples."""

import json
import math
import uuid
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from pydantic import TypeAdapter

from trailpen.analysis.trail.alignment import Alignment
from trailpen.analysis.trail.clock import Timing
from trailpen.analysis.trail.score import Conduct, Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.study.database import new_id, now
from trailpen.app.study.history import earlier_value, store_changes
from trailpen.app.study.log import log, logged
from trailpen.app.study.records import add_row, change_facts, change_row, get_row, new_change, update_row
from trailpen.app.study.reviews import Review, parse_review
from trailpen.app.study.sheets import keep_sheet, parse_sheet
from trailpen.app.study.study import Study
from trailpen.drivers.pen import SAMPLE, Device, Samples

#: `completed` ended with the last target; `stopped` by the examiner, the time or the end of a file.
Status = Literal["recording", "completed", "stopped", "interrupted"]
StopReason = Literal["time", "cognitive", "physical", "refused", "equipment"]
STOP_REASONS: tuple[StopReason, ...] = get_args(StopReason)
SourceKind = Literal["hid", "serial", "pendo", "desktop", "mouse", "replay", "simulate", "stopwatch"]
#: What the examiner did, and then what happened to the tablet or to a file's clock.
ActionKind = Literal[
    "pointed out", "prompted", "warned", "moved on", "finished", "pen lost", "pen back", "clock reset"
]

_SELECT = """
    SELECT blocks.*, definition, (SELECT data FROM reviews WHERE id = review_id) AS review
    FROM blocks JOIN sheets ON sheets.id = sheet_id
"""
#: The order of recording, which is the same at every desk.
IN_ORDER = "ORDER BY blocks.place, blocks.started_at, blocks.id"


class Action(NamedTuple):
    """Something that happened beside the drawing, on the samples' clock."""

    time_s: float
    kind: ActionKind


@dataclass(frozen=True)
class Setup:
    """What a block's samples came from, and how they map to the page."""

    source: SourceKind
    device: Device
    #: None for a tablet that was never aligned. Such a block is kept, but not scored.
    alignment: Alignment | None
    #: Pressure up to this share of the range is a worn nib's, and no contact.
    threshold: float = 0.0


_SETUP = TypeAdapter(Setup)


class EarlierScore(NamedTuple):
    """What earlier scoring rules made of a block. All is None if their score was never stored."""

    completion_s: float | None = None
    errors: int | None = None
    valid: bool | None = None


@dataclass(frozen=True)
class Block:
    id: str
    visit_id: str
    sheet: Sheet
    started_at: str
    status: Status
    #: As the examiner gave it.
    stop_reason: StopReason | None
    #: What went wrong with the equipment.
    fault: str | None
    #: A block that was given at the desk has a setup. Any other has typed counts.
    setup: Setup | None
    timing: Timing | None
    typed: Counts | None
    conduct: Conduct
    actions: tuple[Action, ...]
    end_s: float | None
    samples: int
    review: Review | None
    #: None unless it was recorded under earlier scoring rules.
    earlier_score: EarlierScore | None

    @property
    def source(self) -> str:
        return self.setup.source if self.setup else "stopwatch"


def conduct_of(signal_s: float | None, limit_s: float | None, actions: tuple[Action, ...]) -> Conduct:
    return Conduct(
        signal_s,
        limit_s,
        moved_on_s=times_of(actions, "moved on"),
        pointed_out_s=times_of(actions, "pointed out"),
        finished_s=min(times_of(actions, "finished"), default=None),
        unseen_s=tuple(
            zip_longest(times_of(actions, "pen lost"), times_of(actions, "pen back"), fillvalue=math.inf)
        ),
    )


def times_of(actions: tuple[Action, ...], kind: ActionKind) -> tuple[float, ...]:
    return tuple(action.time_s for action in actions if action.kind == kind)


def add_block(
    study: Study, visit_id: str, sheet: Sheet, setup: Setup, awaits_signal: bool, **known: object
) -> str:
    """An earlier block may have its own `started_at` and `limit_s`."""
    columns = {"status": "recording", "setup": setup_json(setup), "awaits_signal": awaits_signal}
    with study.db.transaction():
        block_id = _add(study, visit_id, sheet, **columns, **known)
        store_changes(study.db, [new_change(study, block_id, "recording", "added")])
    return block_id


def add_typed_block(
    study: Study, visit_id: str, sheet: Sheet, counts: Counts, reason: StopReason | None, **known: object
) -> str:
    """An earlier block may have its own `started_at` and `limit_s`."""
    return _add(study, visit_id, sheet, awaits_signal=False, **_typed_columns(counts, reason), **known)


def append_samples(study: Study, block_id: str, samples: Samples) -> None:
    with study.db.transaction():
        study.db.run(
            "INSERT INTO chunks SELECT id, samples, ? FROM blocks WHERE id = ?", samples.tobytes(), block_id
        )
        study.db.run("UPDATE blocks SET samples = samples + ? WHERE id = ?", len(samples), block_id)


def set_signal(study: Study, block_id: str, signal_s: float) -> None:
    study.db.run("UPDATE blocks SET signal_s = ? WHERE id = ?", signal_s, block_id)


def add_action(study: Study, block_id: str, action: Action) -> None:
    statement = "UPDATE blocks SET actions = json_insert(actions, '$[#]', json(?)) WHERE id = ?"
    study.db.run(statement, json.dumps(action), block_id)


def end_block(study: Study, block_id: str, status: Status, end_s: float, fault: str | None = None) -> None:
    study.db.run(
        "UPDATE blocks SET status = ?, end_s = ?, fault = ? WHERE id = ?", status, end_s, fault, block_id
    )
    log(study, "ended a block", block_id, changes=True)


def set_stop_reason(study: Study, block_id: str, reason: StopReason | None) -> None:
    with logged(study, "enter", "said why a block stopped", block_id):
        change_row(study, "blocks", block_id, {"stop_reason": reason})


def set_typed(
    study: Study, block_id: str, counts: Counts, reason: StopReason | None, limit_s: float | None
) -> None:
    """Correct a block that was timed by hand."""
    columns = _typed_columns(counts, reason) | {"limit_s": limit_s}
    with logged(study, "enter", "corrected a block", block_id):
        if change_row(study, "blocks", block_id, columns):
            # So that another desk's taking it out meanwhile is a disagreement, and not the last word.
            change_facts(study, "blocks", block_id, {"withdrawn": None})


def retype_block(study: Study, block: Block, counts: Counts, reason: StopReason | None) -> str:
    """Put a typed block in the place of one that was timed with the desk's keys, so that it can be corrected.

    It changes no value, so the history shows nothing of it. Two desks that both do it get one and the same
    block, with the same earlier values.
    """
    db, old = study.db, get_row(study.db, "blocks", block.id)
    row = {name: old[name] for name in ("visit_id", "sheet_id", "place", "started_at", "limit_s")}
    row["id"] = str(uuid.uuid5(uuid.NAMESPACE_OID, block.id))
    with logged(study, "enter", "made a desk's stopwatch block correctable", block.id):
        db.put("blocks", row | _typed_columns(counts, reason) | {"awaits_signal": False})
        update_row(db, "blocks", block.id, {"withdrawn": 1})
        store_changes(db, [earlier_value(block.id, "withdrawn", 1)])
    return str(row["id"])


def withdraw_block(study: Study, block_id: str) -> None:
    """Take a block out of its visit. Nothing is deleted."""
    with logged(study, "enter", "withdrew a block", block_id):
        change_row(study, "blocks", block_id, {"withdrawn": 1})


def set_timing(study: Study, block_id: str, timing: Timing) -> None:
    study.db.run("UPDATE blocks SET timing = ? WHERE id = ?", json.dumps(asdict(timing)), block_id)


def get_block(study: Study, block_id: str) -> Block:
    study.require("enter")
    return _block(study.db.run(f"{_SELECT} WHERE blocks.id = ?", block_id)[0])


def blocks_of(study: Study, visit_id: str) -> list[Block]:
    """In the order of recording."""
    study.require("enter")
    rows = study.db.run(f"{_SELECT} WHERE visit_id = ? AND NOT withdrawn {IN_ORDER}", visit_id)
    return [_block(row) for row in rows]


def load_samples(study: Study, block_id: str) -> Samples:
    study.require("enter")
    rows = study.db.run("SELECT data FROM chunks WHERE block_id = ? ORDER BY first_sample", block_id)
    return np.frombuffer(b"".join(row["data"] for row in rows), SAMPLE)


def _typed_columns(counts: Counts, reason: StopReason | None) -> dict[str, object]:
    status = "stopped" if reason else "completed"
    return {"status": status, "typed": json.dumps(asdict(counts)), "stop_reason": reason}


def _add(study: Study, visit_id: str, sheet: Sheet, **columns: object) -> str:
    block_id = new_id()
    with logged(study, "enter", "added a block", visit_id):
        row = {
            "id": block_id,
            "visit_id": visit_id,
            "sheet_id": keep_sheet(study.db, sheet),
            "started_at": now(),
            "place": study.db.run("SELECT count(*) + 1 FROM blocks WHERE visit_id = ?", visit_id)[0][0],
        }
        add_row(study, "blocks", row | {"limit_s": study.settings.limit_s(sheet), **columns})
    return block_id


def _block(row: Any) -> Block:
    signal_s = math.inf if row["awaits_signal"] and row["signal_s"] is None else row["signal_s"]
    actions = tuple(Action(*action) for action in json.loads(row["actions"]))
    plain = ("id", "visit_id", "started_at", "status", "stop_reason", "fault", "end_s", "samples")
    return Block(
        **{name: row[name] for name in plain},
        sheet=parse_sheet(row["definition"]),
        setup=row["setup"] and parse_setup(row["setup"]),
        timing=row["timing"] and Timing(**json.loads(row["timing"])),
        typed=row["typed"] and Counts(**json.loads(row["typed"])),
        conduct=conduct_of(signal_s, row["limit_s"], actions),
        actions=actions,
        review=row["review"] and parse_review(row["review"]),
        earlier_score=row["earlier_score"] and EarlierScore(**json.loads(row["earlier_score"])),
    )


def setup_json(setup: Setup) -> str:
    return _SETUP.dump_json(setup).decode()


@lru_cache(maxsize=16)
def parse_setup(text: str) -> Setup:
    return _SETUP.validate_json(text)
