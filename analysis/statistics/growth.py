"""A straight line with a random intercept and slope for each person: the textbook check of the REML core."""

import numpy as np

from trailpen.analysis.findings import Finding, Plot, Series, cell_text
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.statistics.mixed.reml import Fit, MixedModel
from trailpen.analysis.statistics.plots import spaghetti


def fit_growth(cohort: Cohort) -> tuple[Fit, Finding]:
    """Of the plan's first outcome on its `time`; by default the textbook's reaction on day."""
    name, unit = (
        cohort.plan.outcomes[0].name if cohort.plan.outcomes else "reaction",
        cohort.plan.time or "day",
    )
    y, time = cohort.scores(name), cohort.scores(unit)
    rows = np.lexsort((time, cohort.person))
    rows = rows[np.isfinite(y + time)[rows]]
    y, time, person = y[rows], time[rows], cohort.person[rows]
    fit = MixedModel(name, y, {"(Intercept)": np.ones(len(y)), unit: time}, person, time).fit
    (level, slope), ends = fit.coefficients.tolist(), np.array([time.min(), time.max()])
    plot = Plot(
        f"{name} by {unit}",
        unit,
        name,
        [spaghetti(person, time, y), Series("line", ends, level + slope * ends)],
    )
    sentence = (
        f"On average {name} starts at {cell_text(level)} and changes by {cell_text(slope)} for each {unit}."
    )
    return fit, Finding("Growth", sentence, fit.fixed.set_axis(["Term", "Estimate", "SE"], axis=1), [plot])
