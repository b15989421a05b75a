"""The study's models. The newest gives the screens."""

import json
from dataclasses import dataclass

from trailpen.analysis.screen.model import Model
from trailpen.app.study.database import new_id, now
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class StoredModel:
    id: str
    trained_at: str
    model: Model


def save_model(study: Study, model: Model, held_out: dict[str, dict[str, float]]) -> None:
    """`held_out` has the cross-validated probabilities of each visit that the model was trained on."""
    model_id = new_id()
    with study.db.transaction():
        study.db.put("models", {"id": model_id, "trained_at": now(), "data": model.to_bytes()})
        for visit_id, probabilities in held_out.items():
            row = {"model_id": model_id, "visit_id": visit_id, "probabilities": json.dumps(probabilities)}
            study.db.put("held_out", row)


def newest_model(study: Study) -> StoredModel | None:
    rows = study.db.run("SELECT * FROM models ORDER BY rowid DESC LIMIT 1")
    return (
        StoredModel(rows[0]["id"], rows[0]["trained_at"], Model.from_bytes(rows[0]["data"])) if rows else None
    )


def held_out_probabilities(study: Study, model_id: str, visit_id: str) -> dict[str, float] | None:
    rows = study.db.run(
        "SELECT probabilities FROM held_out WHERE model_id = ? AND visit_id = ?", model_id, visit_id
    )
    return dict(json.loads(rows[0][0])) if rows else None
