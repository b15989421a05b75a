"""A model's stored form: a NumPy archive of plain arrays, with the card as JSON. Loading it runs no code."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from pydantic import BaseModel

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.calibration import Calibration
from trailpen.analysis.screen.forest import Forest
from trailpen.analysis.screen.model import Card, ForestCard, Model, Predictor
from trailpen.analysis.screen.scope import Kind
from trailpen.analysis.trail.template import KEY_POINTS

MODEL_FORMAT = 2
MAX_MODEL_MB = 500
_DAMAGED = "The model file is damaged, or is no Trailpen model. Save it again where it was trained."


class _Head(BaseModel):
    format: int = MODEL_FORMAT
    card: Card
    names: dict[Kind, list[str]]
    calibrations: dict[Kind, Calibration]


def model_bytes(model: Model) -> bytes:
    predictors = model.predictors.items()
    head = _Head(
        card=model.card,
        names={kind: predictor.names for kind, predictor in predictors},
        calibrations={kind: predictor.calibration for kind, predictor in predictors},
    )
    arrays: dict[str, Any] = {"head": np.frombuffer(head.model_dump_json().encode(), np.uint8)}
    for kind, predictor in predictors:
        parts = vars(predictor.forest) | {"usual": predictor.usual} | predictor.templates
        arrays |= {f"{kind}.{name}": array for name, array in parts.items()}
    np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **arrays)
    return buffer.getvalue()


def parse_model(data: bytes) -> Model:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_MODEL_MB * 1_000_000:
                raise AnalysisError(f"The model unpacks to more than {MAX_MODEL_MB} MB. Train a smaller one.")
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            stated = json.loads(arrays["head"].tobytes())
            if stated["format"] > MODEL_FORMAT:
                raise AnalysisError("The model was made by a newer Trailpen. Update this one to use it.")
            head = _Head.model_validate(stated)
            predictors = {card.scope.kind: _predictor(head, card, arrays) for card in head.card.forests}
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, MemoryError, TypeError, ValueError) as error:
        raise AnalysisError(_DAMAGED) from error
    if not predictors:
        raise AnalysisError(_DAMAGED)
    return Model(head.card, predictors)


def _predictor(head: _Head, card: ForestCard, arrays: Mapping[str, Any]) -> Predictor:
    kind = card.scope.kind
    names, calibration, usual = (
        head.names[kind],
        head.calibrations[kind],
        arrays[f"{kind}.usual"].astype(float),
    )
    forest = Forest(**{field.name: arrays[f"{kind}.{field.name}"] for field in fields(Forest)})
    templates = {r: arrays[f"{kind}.{r}"].astype(float) for r in card.scope.sheets if f"{kind}.{r}" in arrays}
    if not (
        forest.is_sound(len(names), len(card.people))
        and (len(calibration.mix), usual.shape) == (len(card.people), (len(names),))
        and all(points.shape == (KEY_POINTS, 2) for points in templates.values())
    ):
        raise AnalysisError(_DAMAGED)
    return Predictor(names, usual, templates, forest, calibration)
