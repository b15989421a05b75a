"""Blocks' features, kept so that training need not read every trace again."""

import json

import numpy as np

from trailpen.analysis.trail.features import FEATURE_VERSION, BlockFeatures
from trailpen.analysis.trail.template import Figure
from trailpen.app.study.study import Study


def save_features(study: Study, block_id: str, features: BlockFeatures) -> None:
    figure = features.figure and {name: array.tolist() for name, array in vars(features.figure).items()}
    data = json.dumps({"measures": features.measures, "figure": figure})
    study.db.put("features", {"block_id": block_id, "version": FEATURE_VERSION, "data": data}, key="block_id")


def saved_features(study: Study, block_id: str) -> BlockFeatures | None:
    """None unless this version computed them."""
    rows = study.db.run(
        "SELECT data FROM features WHERE block_id = ? AND version = ?", block_id, FEATURE_VERSION
    )
    if not rows:
        return None
    data = json.loads(rows[0][0])
    figure = data["figure"] and Figure(**{name: np.array(values) for name, values in data["figure"].items()})
    return BlockFeatures(data["measures"], figure)
