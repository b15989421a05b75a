"""The alignment that a study remembers for each tablet."""

import json

import numpy as np

from trailpen.analysis.trail.alignment import Alignment
from trailpen.app.study.database import now
from trailpen.app.study.study import Study
from trailpen.drivers.pen import Device


def save_alignment(study: Study, device: Device, alignment: Alignment) -> None:
    row = {"device_key": device.key, "alignment": alignment_to_json(alignment), "tapped_at": now()}
    study.db.put("alignments", row, key="device_key")


def saved_alignment(study: Study, device: Device) -> Alignment | None:
    rows = study.db.run("SELECT alignment FROM alignments WHERE device_key = ?", device.key)
    return alignment_from_json(rows[0][0]) if rows else None


def alignment_to_json(alignment: Alignment) -> str:
    return json.dumps(alignment.matrix)


def alignment_from_json(text: str) -> Alignment:
    return Alignment.of(np.array(json.loads(text)))
