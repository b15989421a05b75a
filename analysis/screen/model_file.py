"""A model's stored form: a NumPy archive of plain arrays, with the card as JSON. Loading it runs no code."""

import io
import json
import math
import zipfile
import zlib
from dataclasses import fields
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.calibration import Calibration
from trailpen.analysis.screen.forest import Forest
from trailpen.analysis.screen.model import Card, ForestCard, Model, Predictor
from trailpen.analysis.screen.scope import Kind
from trailpen.analysis.trail.definitions import ROLE_TITLES
from trailpen.analysis.trail.template import KEY_POINTS

MODEL_FORMAT = 2
MAX_MODEL_MB = 500
#: The card and the features' names. Those of a small model take 2 kB.
_MOST_HEAD_BYTES = 1_000_000
#: A card has a few hundred at most. Each faulty one takes kilobytes to describe.
_MOST_HEAD_RECORDS = 10_000
#: How many times its file's size a model may unpack to. Trained ones stay well below.
_MOST_PACKING = 100
_NUMPYS_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_TYPES = ("bool", "uint8", "int32", "int64", "float32", "float64")
#: What the zip, NumPy and JSON readers raise for a file that they cannot read.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    EOFError,
    KeyError,
    MemoryError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)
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
    """Read a stored model. Sizes are checked before anything is unpacked."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_sizes(archive, len(data))
            text = _array(archive, "head").tobytes()
            if text.count(b"{") > _MOST_HEAD_RECORDS:
                raise AnalysisError(_DAMAGED)
            stated = json.loads(text)
            if stated["format"] > MODEL_FORMAT:
                raise AnalysisError("The model was made by a newer Trailpen. Update this one to use it.")
            head = _Head.model_validate(stated)
            cards = {card.scope.kind: card for card in head.card.forests}
            if not cards or len(cards) < len(head.card.forests):
                raise AnalysisError(_DAMAGED)
            predictors = {kind: _predictor(head, card, archive) for kind, card in cards.items()}
    except _DAMAGE as error:
        raise AnalysisError(_DAMAGED) from error
    return Model(head.card, predictors)


def _check_sizes(archive: zipfile.ZipFile, packed_bytes: int) -> None:
    unpacked_bytes = sum(part.file_size for part in archive.infolist())
    if unpacked_bytes > MAX_MODEL_MB * 1_000_000:
        raise AnalysisError(f"The model unpacks to more than {MAX_MODEL_MB} MB. Train a smaller one.")
    if (
        unpacked_bytes > _MOST_PACKING * packed_bytes
        or archive.getinfo("head.npy").file_size > _MOST_HEAD_BYTES
    ):
        raise AnalysisError(_DAMAGED)
    if any(part.compress_type not in _NUMPYS_PACKINGS for part in archive.infolist()):
        raise AnalysisError(_DAMAGED)


def _array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """One array, if it has a type that we write and just the size that its part of the archive has."""
    part = archive.getinfo(f"{name}.npy")
    with archive.open(part) as file:
        if np.lib.format.read_magic(file) != (1, 0):
            raise AnalysisError(_DAMAGED)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if dtype.name not in _TYPES or file.tell() + math.prod(shape) * dtype.itemsize != part.file_size:
            raise AnalysisError(_DAMAGED)
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _predictor(head: _Head, card: ForestCard, archive: zipfile.ZipFile) -> Predictor:
    kind, stored = card.scope.kind, set(archive.namelist())
    names, calibration, usual = head.names[kind], head.calibrations[kind], _array(archive, f"{kind}.usual")
    forest = Forest(**{field.name: _array(archive, f"{kind}.{field.name}") for field in fields(Forest)})
    roles = [role for role in ROLE_TITLES if role in card.scope.sheets and f"{kind}.{role}.npy" in stored]
    templates = {role: _array(archive, f"{kind}.{role}") for role in roles}
    if not (
        forest.is_sound(len(names), len(card.people))
        and (len(calibration.mix), usual.shape) == (len(card.people), (len(names),))
        and all(points.shape == (KEY_POINTS, 2) for points in templates.values())
    ):
        raise AnalysisError(_DAMAGED)
    templates = {role: points.astype(float) for role, points in templates.items()}
    return Predictor(names, usual.astype(float), templates, forest, calibration)
