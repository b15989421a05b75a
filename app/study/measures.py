"""Blocks' scores and features, kept so that work on a whole study need not read every trace again."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from trailpen.analysis.trail.features import FEATURE_VERSION, BlockFeatures
from trailpen.analysis.trail.template import Figure
from trailpen.app.study.blocks import Block
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class Measures:
    #: As `ScoredBlock.summary` gives it.
    summary: dict[str, Any]
    #: None if the block is not scored.
    features: BlockFeatures | None


def save_measures(study: Study, block: Block, measures: Measures) -> None:
    features = measures.features
    figure = features and features.figure and {name: a.tolist() for name, a in vars(features.figure).items()}
    data = json.dumps(
        {"summary": measures.summary, "features": features and features.measures, "figure": figure}
    )
    study.db.put("measures", {"block_id": block.id, "stamp": _stamp(block), "data": data}, key="block_id")


def saved_measures(study: Study, block: Block) -> Measures | None:
    """None unless this version computed them, for the block as it now stands."""
    rows = study.db.run("SELECT data FROM measures WHERE block_id = ? AND stamp = ?", block.id, _stamp(block))
    if not rows:
        return None
    data = json.loads(rows[0][0])
    figure = data["figure"] and Figure(**{name: np.array(values) for name, values in data["figure"].items()})
    return Measures(data["summary"], data["features"] and BlockFeatures(data["features"], figure))


def _stamp(block: Block) -> str:
    return f"{FEATURE_VERSION} {block.status} {block.stop_reason} {block.review and block.review.id}"
