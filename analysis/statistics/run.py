"""Carries out a plan on a table."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.findings import Finding
from trailpen.analysis.statistics.change.findings import change_findings
from trailpen.analysis.statistics.change.hierarchical import Hierarchical, analyse_change
from trailpen.analysis.statistics.clustering.clusters import Clustering, analyse_clusters
from trailpen.analysis.statistics.clustering.findings import cluster_findings
from trailpen.analysis.statistics.cohort import Cohort, Progress, read_cohort
from trailpen.analysis.statistics.composite.score_findings import score_findings
from trailpen.analysis.statistics.composite.scores import COMBINED, Norms, analyse_norms
from trailpen.analysis.statistics.composite.trajectory import Trajectory, analyse_trajectories, outcomes_of
from trailpen.analysis.statistics.composite.trajectory_findings import trajectory_findings
from trailpen.analysis.statistics.frames import gathered
from trailpen.analysis.statistics.growth import fit_growth
from trailpen.analysis.statistics.mixed.reml import Fit
from trailpen.analysis.statistics.mmse.findings import mmse_findings
from trailpen.analysis.statistics.mmse.groups import MmseGroups, analyse_mmse
from trailpen.analysis.statistics.plan import Method, Plan
from trailpen.analysis.table import find_column, key_of

#: The order in which methods run, with a rough share of the time for each.
_EFFORT: dict[Method, int] = {
    "mmse": 1,
    "clustering": 1,
    "norms": 1,
    "trajectory": 1,
    "hierarchical": 8,
    "growth": 1,
}


@dataclass
class Analysis:
    """The result of a method that was not run is None, or empty."""

    plan: Plan
    #: By file stem. They are written without their index.
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    #: What was left out, and why. The last finding repeats them.
    notes: list[str] = field(default_factory=list)
    mmse: MmseGroups | None = None
    clustering: Clustering | None = None
    norms: Norms | None = None
    #: By outcome: with everyone, and without those whom the plan excludes.
    trajectories: dict[str, Trajectory] = field(default_factory=dict)
    without_outliers: dict[str, Trajectory] = field(default_factory=dict)
    hierarchical: Hierarchical | None = None
    growth: Fit | None = None


def analyse(
    table: pd.DataFrame,
    plan: Plan,
    draws: pd.DataFrame | None = None,
    on_progress: Progress = lambda step, share: None,
) -> Analysis:
    """`draws` are stored bootstrap samples, to use in place of `replicates` new ones.

    `on_progress` takes what is being done and the share that is finished. It may raise, to cancel.
    """
    on_progress("Checking the table", 0)
    cohort = read_cohort(table, plan)
    result = Analysis(plan, notes=cohort.notes)
    methods = [method for method in _EFFORT if method in plan.methods]
    if draws is not None and "hierarchical" not in methods:
        raise AnalysisError("Stored draws are for the `hierarchical` method. Add it, or leave out the draws.")
    if plan.exclude and "trajectory" not in methods:
        cohort.note("Nobody was excluded as an outlier: that rerun belongs to the group-by-visit model.")
    ends = np.cumsum([0, *(_EFFORT[method] for method in methods)])
    # The matrices are small: a second BLAS thread gains little, and on a busy machine costs four times over.
    with threadpool_limits(1, "blas"):
        for method, start, end in zip(methods, ends / ends[-1], ends[1:] / ends[-1], strict=False):
            _run(method, cohort, draws, result, _Span(on_progress, start, end))
    if result.notes:
        sentence = "Not everything in the table or the plan could be used as it stood."
        result.findings.append(Finding("What was left out", sentence, pd.DataFrame({"Note": result.notes})))
    on_progress("Finished", 1)
    return result


@dataclass
class _Span:
    """One method's part of the progress. It never runs backwards, though a method may make several passes."""

    on_progress: Progress
    start: float
    end: float
    reached: float = 0

    def __call__(self, step: str, share: float) -> None:
        self.reached = max(self.reached, share)
        self.on_progress(step, float(min(self.start + self.reached * (self.end - self.start), self.end)))


def _run(
    method: Method, cohort: Cohort, draws: pd.DataFrame | None, result: Analysis, progress: Progress
) -> None:
    if method in ("norms", "trajectory", "hierarchical"):
        cohort = cohort.with_groups()
    match method:
        case "mmse":
            result.mmse = analyse_mmse(cohort, progress)
            tables, findings = result.mmse.tables, mmse_findings(result.mmse, cohort.plan)
        case "clustering":
            result.clustering = analyse_clusters(cohort, progress)
            tables = result.clustering.tables
            findings = cluster_findings(result.clustering.clusters, "Clusters", "Mean score")
        case "norms":
            result.norms = analyse_norms(cohort, progress)
            tables, findings = result.norms.tables, score_findings(cohort, result.norms)
        case "trajectory":
            tables, findings = _trajectories(cohort, result, progress)
        case "hierarchical" if result.tables and len(np.unique(cohort.month)) < 3 and not cohort.plan.time:
            cohort.note("No model of practice and trend: that needs a baseline and two later visits.")
            return
        case "hierarchical":
            result.hierarchical = analyse_change(cohort, draws if cohort.plan.replicates else None, progress)
            progress("Describing the changes", 1)
            tables, findings = result.hierarchical.tables, change_findings(cohort, result.hierarchical)
        case "growth":
            result.growth, finding = fit_growth(cohort)
            tables, findings = {"growth": result.growth.fixed}, [finding]
    result.tables |= tables
    result.findings += findings


def _trajectories(
    cohort: Cohort, result: Analysis, progress: Progress
) -> tuple[dict[str, pd.DataFrame], list[Finding]]:
    plan = cohort.plan
    if result.norms and (len(cohort.groups.names) < 2 or not np.ptp(cohort.month)):
        cohort.note("No group-by-visit model: that needs two groups and two visits.")
        return {}, []
    if unknown := set(plan.exclude) - set(cohort.participant.tolist()):
        raise AnalysisError(
            f"Column {cohort.required('participant')!r} has no {min(unknown)!r}. Correct `exclude`."
        )
    names = [
        key_of(outcome.name) for outcome in outcomes_of(plan) if not find_column(cohort.table, outcome.name)
    ]
    needs_norms = result.norms or any(name in COMBINED or name.endswith("_z") for name in names)
    norms = result.norms or (analyse_norms(cohort, progress) if needs_norms else None)
    result.trajectories = analyse_trajectories(cohort, norms, progress)
    tables = gathered({name: each.tables for name, each in result.trajectories.items()}, "outcome")
    if plan.exclude:
        # Its notes would only repeat those of the full run, with other counts.
        rest = replace(cohort.only(~np.isin(cohort.participant, plan.exclude)), notes=[])
        try:
            norms = analyse_norms(rest, progress) if needs_norms else None
            result.without_outliers = analyse_trajectories(rest, norms, progress)
        except AnalysisError as error:
            raise AnalysisError(f"The rerun without outliers failed. {error}") from error
        again = gathered({name: each.tables for name, each in result.without_outliers.items()}, "outcome")
        tables |= {f"{stem}_without_outliers": table for stem, table in again.items()}
    return tables, trajectory_findings(cohort, result.trajectories, result.without_outliers)
