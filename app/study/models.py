"""The study's models, and who was in the training set of each."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from trailpen.analysis.screen.model import Card, Model
from trailpen.analysis.screen.model_file import model_bytes, parse_model
from trailpen.app.study.aliases import aliases_of
from trailpen.app.study.database import Database
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study

_parsed = lru_cache(maxsize=8)(parse_model)


def save_model(
    study: Study, model: Model, without_fold: Sequence[Model] = (), folds: Mapping[str, int] | None = None
) -> None:
    """`folds` has the fold of each member of the training set: the id of a participant or visit, or an ID."""
    model_id = model.card.id
    whole, parts = model_bytes(model), [*map(model_bytes, without_fold)]
    with logged(study, "results", f"added the model {model_id[:6]}"):
        study.db.put("models", {"id": model_id, "card": model.card.model_dump_json(), "data": whole})
        for fold, data in enumerate(parts):
            study.db.put("fold_models", {"model_id": model_id, "fold": fold, "data": data})
        for member, fold in (folds or {}).items():
            study.db.put("held_out", {"model_id": model_id, "member": member, "fold": fold})


def model_cards(study: Study) -> list[Card]:
    """Oldest first."""
    study.require("results")
    return [
        Card.model_validate_json(row[0]) for row in study.db.run("SELECT card FROM models ORDER BY rowid")
    ]


def load_model(study: Study, model_id: str, without: Iterable[str] = ()) -> tuple[Model, bool]:
    """If one of these members was in its training set, the model that left them out, and True."""
    study.require("results")
    rows = study.db.run(
        "SELECT data FROM json_each(?) JOIN held_out ON member = value JOIN fold_models USING (model_id, "
        "fold) WHERE model_id = ? ORDER BY key LIMIT 1",
        json.dumps(list(without)),
        model_id,
    )
    data = (rows or study.db.run("SELECT data FROM models WHERE id = ?", model_id))[0][0]
    return _parsed(data), bool(rows)


def code_member(code: str) -> str:
    """How a training set names someone who is known only by their ID."""
    return f"ID {code.casefold()}"


def member_names(db: Database, participant_id: str, code: str, pseudonym: str) -> list[str]:
    """All by which a training set may know someone. An exported table has their random code."""
    aliases = aliases_of(db, participant_id)
    return [participant_id, *aliases, *map(code_member, [code, pseudonym, *aliases])]


def members_of(study: Study, model_id: str) -> set[str]:
    """Empty for a model that was trained elsewhere."""
    return {row[0] for row in study.db.run("SELECT member FROM held_out WHERE model_id = ?", model_id)}


def remove_model(study: Study, model_id: str) -> None:
    with logged(study, "results", f"removed the model {model_id[:6]}"):
        study.db.run("DELETE FROM models WHERE id = ?", model_id)
