"""The controls that a study has frozen as its norm for Z-scores."""

from trailpen.analysis.statistics.norm import Norm
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study


def frozen_norm(study: Study) -> Norm | None:
    text = study.db.run("SELECT frozen_norm FROM study")[0][0]
    return Norm.model_validate_json(text) if text and study.may("results") else None


def set_frozen_norm(study: Study, norm: Norm | None) -> None:
    with logged(study, "results", "froze a norm" if norm else "removed the frozen norm"):
        study.db.run("UPDATE study SET frozen_norm = ?", norm and norm.model_dump_json())
