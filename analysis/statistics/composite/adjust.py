"""Age-adjusted Z-scores: one test at one visit, against that visit's controls."""

from dataclasses import dataclass

import numpy as np

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices, Mask
from trailpen.analysis.statistics.composite.boxcox import BoxCox, box_cox
from trailpen.analysis.statistics.composite.curves import AgeCurve, Line, Loess
from trailpen.analysis.statistics.plan import Measure
from trailpen.analysis.statistics.wording import counted
from trailpen.analysis.trail.trace import Floats

#: The fewest controls, and the fewest different ages among them.
LEAST_CONTROLS = {"linear": (5, 2), "loess": (8, 5)}


@dataclass(frozen=True)
class Adjusted:
    test: Measure
    month: float
    curve: AgeCurve
    box_cox: BoxCox
    #: The residual degrees of freedom (n - 2 for a line), and the sum of the controls' own weights.
    delta1: float
    trace: float
    #: The cohort's rows with a score and an age, and for each of them:
    rows: Indices
    age: Floats
    score: Floats
    control: Mask
    fitted: Floats
    z: Floats
    #: For a line, with each control left out of its own scale. For loess, the residual over s.
    other_z: Floats

    @property
    def outside(self) -> Mask:
        """Whose age lies beyond the controls'."""
        return (self.age < self.curve.age_range[0]) | (self.age > self.curve.age_range[1])

    @property
    def summary(self) -> dict[str, object]:
        curve, line = self.curve, self.curve.smoother
        return {
            "test": self.test.name,
            "month": self.month,
            "adjust": self.test.adjust,
            "log": self.test.log,
            "n_controls": curve.n_controls,
            "youngest": curve.age_range[0],
            "oldest": curve.age_range[1],
            "n_outside_range": int(self.outside.sum()),
            "intercept": line.intercept if isinstance(line, Line) else np.nan,
            "slope": line.slope if isinstance(line, Line) else np.nan,
            "s": curve.s,
            "delta1": self.delta1,
            "trace": self.trace,
            **{f"box_cox_{name}": value for name, value in self.box_cox._asdict().items()},
        }


def adjusted(
    test: Measure, month: float, rows: Indices, age: Floats, score: Floats, control: Mask
) -> Adjusted:
    """`age`, `score` and `control` are those of `rows`."""
    n, where = int(control.sum()), f"Column {test.name!r}, month {month:g}"
    least, least_ages = LEAST_CONTROLS[test.adjust]
    other_way = "adjust it by a line, " * (test.adjust == "loess")
    remedy = f"Add controls, {other_way}or leave out the test or the visit (see `visits` in the plan)."
    if n < least:
        has = counted(n, "control has", "controls have")
        raise AnalysisError(
            f"{where}: too few controls. {has} a score and an age; {least} are needed. {remedy}"
        )
    too_alike = AnalysisError(f"{where}: the controls' ages are too much alike to adjust for age. {remedy}")
    if len(np.unique(age[control])) < least_ages:
        raise too_alike
    y = np.log(score) if test.log else score
    smoother = (Line if test.adjust == "linear" else Loess).through(age[control], y[control])
    expected = smoother.at(age)
    residual, variance = y - expected.fitted, expected.control_variance[control]
    if variance.min() < 1e-9:
        raise too_alike
    s = float(np.sqrt((residual[control] ** 2).sum() / variance.sum()))
    if s <= 1e-11 * np.abs(y[control]).max():
        raise AnalysisError(
            f"{where}: the controls' scores are constant, or follow age exactly, so there is no spread to "
            "measure others by. Leave out the test or the visit."
        )
    age_range = (age[control].min(), age[control].max())
    curve = AgeCurve(smoother=smoother, log=test.log, s=s, n_controls=n, age_range=age_range)
    z = curve.z(age, score)
    z[control] = residual[control] / (s * np.sqrt(variance))
    other_z = residual / s
    if test.adjust == "linear":
        other_z, rest = z.copy(), n - 2 - z[control] ** 2
        other_z[control] *= np.sqrt((n - 3) / np.where(rest > 1e-9, rest, np.nan))
    return Adjusted(
        test=test,
        month=month,
        curve=curve,
        box_cox=box_cox(age[control], score[control]),
        delta1=float(variance.sum()),
        trace=float(expected.own[control].sum()),
        rows=rows,
        age=age,
        score=score,
        control=control,
        fitted=expected.fitted,
        z=z,
        other_z=other_z,
    )
