"""One visit, as a model sees it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trailpen.analysis.trail.features import BlockFeatures
from trailpen.analysis.trail.template import Recipe, template_features
from trailpen.analysis.trail.trace import Floats

CONTROLS = "healthy"
#: The diagnoses that a study's visits can have, from least to most impaired, and their names in print.
LABELS = {CONTROLS: "Healthy", "mci": "MCI", "ad": "Alzheimer's"}
#: The time given to a part that could not be finished. A forest only ranks, so this means "slower than all".
UNFINISHED_S = 1e9


@dataclass(frozen=True)
class Part:
    """The attempt that counts at one sheet."""

    features: BlockFeatures
    #: Its fingerprint.
    sheet: str
    #: The device's name; None for stopwatch scores.
    tablet: str | None

    @property
    def is_finished(self) -> bool:
        return not math.isnan(self.features.measures["completion_s"])


@dataclass(frozen=True)
class Case:
    """Unknown values are NaN."""

    age_years: float
    education_years: float
    female: float
    #: By role.
    parts: dict[str, Part]

    @property
    def unfinished(self) -> list[str]:
        """Part B is often not given after a failed part A, and then counts as failed too."""
        failed = [role for role in "ab" if role in self.parts and not self.parts[role].is_finished]
        return ["a", "b"] if failed and "b" not in self.parts else failed

    @cached_property
    def values(self) -> dict[str, float]:
        """All but the template features. Of an unfinished part, only that it is unfinished."""
        row = {"age_years": self.age_years, "education_years": self.education_years, "female": self.female}
        for role, part in self.parts.items():
            if part.is_finished:
                row |= {f"{role}_{name}": value for name, value in part.features.measures.items()}
        row |= {f"{role}_completion_s": UNFINISHED_S for role in self.unfinished}
        return row | contrasts(*(row.get(f"{role}_completion_s", math.nan) for role in "ab"))

    def template_values(self, templates: Mapping[str, Floats], recipe: Recipe) -> dict[str, float]:
        """Given the templates by role."""
        return {
            f"{role}_{name}": value
            for role in templates.keys() & self.parts
            for name, value in template_features(
                self.parts[role].features.figure, templates[role], recipe
            ).items()
        }


def contrasts(a_s: float, b_s: float) -> dict[str, float]:
    """With part A unfinished, nothing is known of the extra cost of B."""
    a_s = a_s if 0 < a_s < UNFINISHED_S else math.nan
    return {"b_minus_a_s": b_s - a_s, "b_over_a": b_s / a_s}


def label_text(label: str) -> str:
    """A table's own label keeps its spelling."""
    return LABELS.get(label, label)
