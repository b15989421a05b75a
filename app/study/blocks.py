"""Blocks and their raw samples."""

import hashlib
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter

from trailpen.analysis.trail.alignment import Alignment
from trailpen.analysis.trail.sheet import Sheet
from trailpen.app.study.alignments import alignment_from_json, alignment_to_json
from trailpen.app.study.database import new_id, now
from trailpen.app.study.study import Study
from trailpen.drivers.pen import SAMPLE, Device, Samples

#: `completed` ended with the last target; `stopped` by the examiner, the time or the end of a file.
Status = Literal["recording", "completed", "stopped", "interrupted"]

_DEVICE = TypeAdapter(Device)
_SELECT = "SELECT blocks.*, definition FROM blocks JOIN sheets ON sheets.id = sheet_id"


@dataclass(frozen=True)
class Setup:
    """What a block's samples came from, and how they map to the page."""

    source: Literal["hid", "replay", "simulate"]
    device: Device
    #: None for a tablet that was never aligned. Such a block is kept, but not scored.
    alignment: Alignment | None


@dataclass(frozen=True)
class Block:
    id: str
    visit_id: str
    sheet: Sheet
    started_at: str
    status: Status
    setup: Setup
    #: The examiner's start signal: infinite if it was awaited but never given, None if there is none.
    signal_s: float | None
    end_s: float | None
    samples: int


def add_block(study: Study, visit_id: str, sheet: Sheet, setup: Setup, awaits_signal: bool) -> str:
    definition = sheet.model_dump_json()
    sheet_id, block_id = hashlib.sha256(definition.encode()).hexdigest(), new_id()
    row = {
        "id": block_id,
        "visit_id": visit_id,
        "sheet_id": sheet_id,
        "started_at": now(),
        "status": "recording",
        "source": setup.source,
        "device": _DEVICE.dump_json(setup.device).decode(),
        "alignment": setup.alignment and alignment_to_json(setup.alignment),
        "awaits_signal": awaits_signal,
    }
    with study.db.transaction():
        study.db.run("INSERT OR IGNORE INTO sheets VALUES (?, ?)", sheet_id, definition)
        study.db.put("blocks", row)
    return block_id


def append_samples(study: Study, block_id: str, samples: Samples) -> None:
    with study.db.transaction():
        study.db.run(
            "INSERT INTO chunks SELECT id, samples, ? FROM blocks WHERE id = ?", samples.tobytes(), block_id
        )
        study.db.run("UPDATE blocks SET samples = samples + ? WHERE id = ?", len(samples), block_id)


def set_signal(study: Study, block_id: str, signal_s: float) -> None:
    study.db.run("UPDATE blocks SET signal_s = ? WHERE id = ?", signal_s, block_id)


def end_block(study: Study, block_id: str, status: Status, end_s: float) -> None:
    study.db.run("UPDATE blocks SET status = ?, end_s = ? WHERE id = ?", status, end_s, block_id)


def get_block(study: Study, block_id: str) -> Block:
    return _block(study.db.run(f"{_SELECT} WHERE blocks.id = ?", block_id)[0])


def blocks_of(study: Study, visit_id: str) -> list[Block]:
    """In the order of recording."""
    return [
        _block(row) for row in study.db.run(f"{_SELECT} WHERE visit_id = ? ORDER BY blocks.rowid", visit_id)
    ]


def load_samples(study: Study, block_id: str) -> Samples:
    rows = study.db.run("SELECT data FROM chunks WHERE block_id = ? ORDER BY first_sample", block_id)
    return np.frombuffer(b"".join(row["data"] for row in rows), SAMPLE)


def _block(row: Any) -> Block:
    alignment = row["alignment"] and alignment_from_json(row["alignment"])
    return Block(
        id=row["id"],
        visit_id=row["visit_id"],
        sheet=_sheet(row["definition"]),
        started_at=row["started_at"],
        status=row["status"],
        setup=Setup(row["source"], _DEVICE.validate_json(row["device"]), alignment),
        signal_s=math.inf if row["awaits_signal"] and row["signal_s"] is None else row["signal_s"],
        end_s=row["end_s"],
        samples=row["samples"],
    )


@lru_cache(maxsize=64)
def _sheet(definition: str) -> Sheet:
    return Sheet.model_validate_json(definition)
