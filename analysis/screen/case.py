"""One visit, as a model sees it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from trailpen.analysis.trail.features import BlockFeatures
from trailpen.analysis.trail.template import template_features
from trailpen.analysis.trail.trace import Floats

CONTROLS = "healthy"
#: The diagnoses that a model tells apart, from least to most impaired, and their names in print.
LABELS = {CONTROLS: "Healthy", "mci": "MCI", "ad": "Alzheimer's"}


@dataclass(frozen=True)
class Case:
    """Unknown values are NaN."""

    age_years: float
    education_years: float
    female: float
    #: The finished blocks, and the fingerprints of their sheets, by the sheet's role.
    blocks: dict[str, BlockFeatures]
    sheets: dict[str, str]

    @property
    def unfinished_parts(self) -> list[str]:
        return [part for part in "AB" if part.lower() not in self.blocks]

    @property
    def is_stopwatch(self) -> bool:
        return any(self.blocks[role].figure is None for role in "ab" if role in self.blocks)

    def is_on(self, sheets: Mapping[str, str]) -> bool:
        return all(sheets.get(role, sheet) == sheet for role, sheet in self.sheets.items())

    def contrasts(self) -> dict[str, float]:
        a_s, b_s = (self.blocks[r].measures["completion_s"] if r in self.blocks else math.nan for r in "ab")
        return {"b_minus_a_s": b_s - a_s, "b_over_a": b_s / a_s if a_s else math.nan}

    def features(self, templates: Mapping[str, Floats]) -> dict[str, float]:
        """By name, given templates by fingerprint. A block that was not finished adds none."""
        row = {"age_years": self.age_years, "education_years": self.education_years, "female": self.female}
        for role, block in sorted(self.blocks.items()):
            values = block.measures | template_features(block.figure, templates.get(self.sheets[role]))
            row |= {f"{role}_{name}": value for name, value in values.items()}
        return row | self.contrasts()
