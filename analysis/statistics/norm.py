"""A cohort's baseline controls, frozen as a norm for scoring one new person."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from trailpen.analysis.statistics.composite.curves import AgeCurve, combined
from trailpen.analysis.statistics.plan import Plan
from trailpen.analysis.statistics.wording import listed, spoken

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NormScore:
    #: With each test's own sign, so a slow time is positive. NaN for a test in `missing`.
    z: dict[str, float]
    #: Higher is better. NaN, and `deficit` is None, unless every test has a Z.
    composite: float
    deficit: bool | None
    #: Each test that has no Z, and why.
    missing: dict[str, str]
    #: Whether the age lies outside `age_range`, the ages that the controls cover on every test.
    extrapolated: bool
    age_range: tuple[float, float]

    @property
    def sentence(self) -> str:
        if self.missing:
            lacking = listed(f"{spoken(name)} ({why})" for name, why in self.missing.items())
            text = f"There is no composite without {lacking}."
        else:
            text = (
                f"The composite Z is {self.composite:+.2f}, where controls of this age average 0 with SD 1. "
            )
            text += f"{'At least one' if self.deficit else 'No'} test is more than 2 SD worse than expected."
        if self.extrapolated:
            youngest, oldest = self.age_range
            text += (
                f" The controls were {youngest:.3g} to {oldest:.3g} years old, so this age is extrapolated."
            )
        return text


class NormTest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    direction: Literal[1, -1]
    curve: AgeCurve


class Norm(BaseModel):
    """It names nobody. A loess curve keeps the controls' mean score at each age."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    control: str
    #: Those with every test.
    n_controls: int
    tests: tuple[NormTest, ...] = Field(min_length=1)
    composite_divisor: float = Field(gt=0)

    @property
    def age_range(self) -> tuple[float, float]:
        youngest, oldest = zip(*(test.curve.age_range for test in self.tests), strict=True)
        return max(youngest), min(oldest)

    def score(self, age: float | None, scores: Mapping[str, float | None]) -> NormScore:
        """`scores` go by the names in `tests`; others are ignored. None and NaN are missing."""
        years = np.array([age], float)
        z, missing = dict.fromkeys((test.name for test in self.tests), math.nan), {}
        for test in self.tests:
            value = np.array([scores.get(test.name)], float)
            if not np.isfinite(value[0]):
                missing[test.name] = "no score"
            elif not np.isfinite(years[0]):
                missing[test.name] = "no age"
            elif test.curve.log and value[0] <= 0:
                missing[test.name] = "a score of 0 or less has no logarithm"
            else:
                z[test.name] = float(test.curve.z(years, value)[0])
        aligned = np.array([[test.direction * z[test.name] for test in self.tests]])
        (composite,), (deficit,) = combined(aligned, self.composite_divisor)
        outside = bool(years[0] < self.age_range[0] or years[0] > self.age_range[1])
        return NormScore(
            z, float(composite), None if missing else bool(deficit), missing, outside, self.age_range
        )


def freeze_norm(table: pd.DataFrame, plan: Plan) -> Norm:
    """From the controls at their earliest visit."""
    from trailpen.analysis.statistics.cohort import read_cohort
    from trailpen.analysis.statistics.composite.scores import analyse_norms

    cohort = read_cohort(table, plan).with_groups()
    controls = cohort.only(cohort.groups.code == 0)
    norms = analyse_norms(controls.only(controls.month == controls.month.min()), lambda step, share: None)
    return Norm(
        control=cohort.groups.names[0],
        n_controls=norms.visits[0].n_complete_controls,
        tests=tuple(
            NormTest(name=m.test.name, direction=m.test.direction, curve=m.curve) for m in norms.age_models
        ),
        composite_divisor=norms.visits[0].composite_divisor,
    )
