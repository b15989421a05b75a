"""A trained screen, and its stored form: a card and plain arrays."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.screen.case import Case
from trailpen.analysis.screen.forest import Forest
from trailpen.analysis.trail.trace import Floats

MODEL_FORMAT = 1


@dataclass(frozen=True)
class Validation:
    task: str
    accuracy: float
    auc: float
    visits: int


@dataclass(frozen=True)
class Card:
    feature_version: int
    simulated: bool
    #: How many people had each label, in the order of the forest's classes.
    people: dict[str, int]
    visits: int
    #: The fingerprint of the sheet in each role.
    sheets: dict[str, str]
    validation: list[Validation]


@dataclass(frozen=True)
class Predictor:
    """A forest, with all that it needs to read a case."""

    feature_names: list[str]
    templates: dict[str, Floats]  # key points, by the sheet's fingerprint
    forest: Forest

    def probabilities(self, cases: Sequence[Case]) -> Floats:
        rows = [case.features(self.templates) for case in cases]
        return self.forest.probabilities(table_of(rows, self.feature_names))


@dataclass(frozen=True)
class Model:
    card: Card
    predictor: Predictor

    def screen(self, case: Case) -> dict[str, float]:
        return dict(zip(self.card.people, self.predictor.probabilities([case])[0].tolist(), strict=True))

    def to_bytes(self) -> bytes:
        predictor = self.predictor
        head = {"format": MODEL_FORMAT, "card": asdict(self.card), "features": predictor.feature_names}
        templates = {f"template_{sheet}": points for sheet, points in predictor.templates.items()}
        buffer = io.BytesIO()
        np.savez_compressed(
            buffer, allow_pickle=False, head=json.dumps(head), **vars(predictor.forest), **templates
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            head = json.loads(arrays["head"].item())
            if head["format"] > MODEL_FORMAT:
                raise AnalysisError("The model was made by a newer Trailpen. Update this one to use it.")
            forest = Forest(**{field.name: arrays[field.name] for field in fields(Forest)})
            templates = {n.removeprefix("template_"): arrays[n] for n in arrays if n.startswith("template_")}
        card = head["card"] | {"validation": [Validation(**row) for row in head["card"]["validation"]]}
        return cls(Card(**card), Predictor(head["features"], templates, forest))


def table_of(rows: Sequence[dict[str, float]], names: Sequence[str]) -> Floats:
    return np.array([[row.get(name, np.nan) for name in names] for row in rows], float)
