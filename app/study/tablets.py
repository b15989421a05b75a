"""What a study remembers of each tablet: its alignment, and the threshold for a worn nib."""

import json

import numpy as np

from trailpen.analysis.trail.alignment import Alignment
from trailpen.app.study.study import Study
from trailpen.drivers.pen import Device


def save_alignment(study: Study, device: Device, alignment: Alignment) -> None:
    study.require("set up")
    study.db.put(
        "tablets", {"device_key": device.key, "alignment": json.dumps(alignment.matrix)}, key="device_key"
    )


def save_threshold(study: Study, device: Device, threshold: float) -> None:
    study.require("set up")
    study.db.put("tablets", {"device_key": device.key, "threshold": threshold}, key="device_key")


def remembered(study: Study, device: Device) -> tuple[Alignment | None, float]:
    rows = study.db.run("SELECT alignment, threshold FROM tablets WHERE device_key = ?", device.key)
    alignment, threshold = rows[0] if rows else (None, 0.0)
    return alignment and Alignment.of(np.array(json.loads(alignment))), threshold
