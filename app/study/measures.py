"""Blocks' scores and features, kept so that work on a whole study need not read every trace again.

The database drops a block's rows when the block or its review changes.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trailpen.analysis.trail.definitions import SCORING_VERSION
from trailpen.analysis.trail.features import BlockFeatures
from trailpen.analysis.trail.template import KEY_POINTS, Figure
from trailpen.app.study.blocks import IN_ORDER, Block, get_block
from trailpen.app.study.study import Study


class Outcome(NamedTuple):
    """The little that norms, histories and the choice among attempts need to know of a block."""

    block_id: str
    visit_id: str
    role: str
    #: Its fingerprint.
    sheet: str
    #: The device's name; None for a block that was wholly or partly timed by hand.
    tablet: str | None
    simulated: bool
    valid: bool
    completion_s: float | None
    #: The time that ran out, if one did.
    limit_s: float | None
    #: A doubt about its score is still open, and whether the time hangs on one.
    needs_review: bool
    time_in_doubt: bool


@dataclass(frozen=True)
class Measures:
    outcome: Outcome
    #: As `ScoredBlock.summary` gives it.
    summary: dict[str, Any]
    #: None if the block is not scored.
    features: BlockFeatures | None


def save_measures(study: Study, measured: Iterable[tuple[Block, Measures]]) -> None:
    """Those of a block that has changed meanwhile, or is still being recorded, are passed over."""
    with study.db.transaction():
        for block, measures in measured:
            if block.status == "recording" or get_block(study, block.id) != block:
                continue
            features = measures.features
            figure = features and features.figure
            study.db.run("DELETE FROM outcomes WHERE block_id = ?", block.id)
            study.db.put("outcomes", measures.outcome._asdict() | {"version": SCORING_VERSION})
            row = {
                "block_id": block.id,
                "summary": json.dumps(measures.summary),
                "features": features and json.dumps(features.measures),
                "figure": figure
                and np.concatenate([*vars(figure).values()], axis=None).astype("<f8").tobytes(),
            }
            study.db.put("measures", row)


def unmeasured_blocks(study: Study, visit_ids: Collection[str]) -> list[str]:
    rows = study.db.run(
        "SELECT blocks.id FROM json_each(?) AS wanted JOIN blocks ON blocks.visit_id = wanted.value "
        "LEFT JOIN outcomes INDEXED BY outcomes_by_visit "
        "ON outcomes.visit_id = wanted.value AND block_id = blocks.id AND version = ? WHERE block_id IS NULL",
        json.dumps(list(visit_ids)),
        SCORING_VERSION,
    )
    return [row[0] for row in rows]


def saved_outcomes(study: Study, visit_ids: Collection[str]) -> list[Outcome]:
    """In the order of recording."""
    return [Outcome(*row) for row in _saved(study, visit_ids)]


def saved_measures(study: Study, visit_ids: Collection[str]) -> list[Measures]:
    """In the order of recording."""
    rows = _saved(study, visit_ids, ", summary, features, figure", "JOIN measures USING (block_id)")
    return [
        Measures(
            Outcome(*outcome),
            json.loads(summary),
            features and BlockFeatures(json.loads(features), figure and _figure(figure)),
        )
        for *outcome, summary, features, figure in rows
    ]


def _saved(study: Study, visit_ids: Collection[str], more: str = "", join: str = "") -> list[Any]:
    study.require("enter")
    columns = ", ".join(f"outcomes.{name}" for name in Outcome._fields)
    return study.db.run(
        f"SELECT {columns}{more} FROM outcomes JOIN blocks ON blocks.id = block_id {join} "
        "WHERE version = ? AND outcomes.visit_id IN (SELECT value FROM json_each(?)) "
        f"AND NOT withdrawn {IN_ORDER}",
        SCORING_VERSION,
        json.dumps(list(visit_ids)),
    )


def _figure(data: bytes) -> Figure:
    values = np.frombuffer(bytearray(data), "<f8")
    key_points, weights, template, outline = np.split(values, KEY_POINTS * np.array([2, 3, 5]))
    return Figure(key_points.reshape(-1, 2), weights, template.reshape(-1, 2), outline.reshape(-1, 2))
