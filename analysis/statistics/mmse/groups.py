"""A cohort's MMSE groups: the published labels, the site's own clusters, and what goes with each group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.arrays import Indices, Texts
from trailpen.analysis.statistics.clustering.clusters import Clusters, find_clusters, numbered
from trailpen.analysis.statistics.clustering.nearest import nearest
from trailpen.analysis.statistics.cohort import Cohort, Progress, refuse_repeats
from trailpen.analysis.statistics.frames import gathered, stacked
from trailpen.analysis.statistics.inference import (
    KruskalWallis,
    Proportions,
    equal_proportions,
    kruskal_wallis,
)
from trailpen.analysis.statistics.mmse.columns import (
    HALVES,
    genotypes,
    in_training,
    points_and_maxima,
    taking,
)
from trailpen.analysis.statistics.mmse.person import CATEGORIES, band, published, rescaled
from trailpen.analysis.statistics.mmse.transitions import (
    count_moves,
    trait_by_origin,
    trait_tests,
    with_adjusted_p,
)
from trailpen.analysis.statistics.wording import counted, people
from trailpen.analysis.trail.trace import Floats

CARRIERS = ("e3/e4", "e4/e4")


@dataclass(frozen=True)
class Half:
    """The training or the validation half. Groups are the published ones, by their place in `published()`."""

    #: For each person, at their first complete MMSE:
    percentages: Floats
    total_30: Floats
    label: Indices
    genotype: Texts
    #: Their group at the end of follow-up, or -1.
    last_label: Indices
    #: A row for each group: `label`, `n`, the total's mean and quartiles, APOE `carriers` and `typed`.
    groups: pd.DataFrame
    total_test: KruskalWallis
    apoe_test: Proportions
    #: Each is None without follow-up, or without such data.
    apoe_by_origin: pd.DataFrame | None
    apoe_by_transition: pd.DataFrame | None
    medications: pd.DataFrame | None

    @property
    def transitions(self) -> Indices:
        return count_moves(self.label, self.last_label)

    @property
    def transition_percent(self) -> Floats:
        """Of each row; NaN for a group of which nobody was followed."""
        followed = self.transitions.sum(axis=1, keepdims=True)
        return np.asarray(100 * self.transitions / np.where(followed, followed, np.nan))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        moves = pd.MultiIndex.from_product([published().groups] * 2, names=["from", "to"]).to_frame(
            index=False
        )
        total, apoe = self.total_test, self.apoe_test
        tests = [("total_30", total.h, total.df, 10**total.log10_p), ("apoe", apoe.chisq, apoe.df, apoe.p)]
        tables = {
            "mmse_groups": self.groups,
            "mmse_tests": pd.DataFrame(tests, columns=["by_group", "statistic", "df", "p"]),
            "transitions": moves.assign(n=self.transitions.ravel(), percent=self.transition_percent.ravel()),
            "apoe_origins": self.apoe_by_origin,
            "apoe_transitions": self.apoe_by_transition,
            "medications": self.medications,
        }
        return {stem: table for stem, table in tables.items() if table is not None}


@dataclass(frozen=True)
class MmseGroups:
    #: A row for each row of the table.
    labels: pd.DataFrame
    #: Of the training half's first visits. None if they are too few.
    clusters: Clusters | None
    #: By name. A half with nobody in it is absent.
    halves: dict[str, Half]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        own = self.clusters.tables("mmse_") if self.clusters else {}
        return {
            "labels": self.labels,
            **own,
            **gathered({name: h.tables for name, h in self.halves.items()}, "set"),
        }


def analyse_mmse(cohort: Cohort, progress: Progress) -> MmseGroups:
    paper, plan = published(), cohort.plan
    percent, total = rescaled(*points_and_maxima(cohort))
    label = nearest(percent[:, paper.places], np.array(paper.centroids))
    first, last = _first_and_last(cohort, np.flatnonzero(np.isfinite(total)))
    training, genotype = in_training(cohort, first), genotypes(cohort)
    refuse_repeats(cohort.table, plan.medications)
    drugs = {name: taking(cohort, name) for name in plan.medications}

    taught = first[training][np.argsort(cohort.place[first[training]])]
    clusters = find_clusters(CATEGORIES, percent[taught], plan, progress)
    cluster, learned = np.full((2, len(label)), -1)
    if clusters:
        cluster[taught], learned = clusters.cluster, clusters.assign(percent, clusters.chosen)
    else:
        cohort.note(f"No MMSE clusters of the site's own: the training half has only {people(len(taught))}.")
    if (last < 0).all():
        cohort.note(
            "No MMSE transitions: nobody has a second MMSE {:g} to {:g} months on.".format(*plan.follow_up)
        )
    if (genotype[first] == "").all():
        cohort.note("No APOE tests: nobody has a genotype.")
    if not drugs:
        cohort.note("No medication tests: the plan names no medication.")

    halves, half_of = {}, np.zeros(len(cohort.first), "U10")
    for name, members in zip(HALVES, (training, ~training), strict=True):
        progress(f"Testing the {name} half", 1)
        rows, end = first[members], np.where(last[members] < 0, -1, label[last[members]])
        half_of[cohort.person[rows]] = name
        if len(rows):
            taken = {drug: values[rows] for drug, values in drugs.items()}
            halves[name] = _half(percent[rows], total[rows], label[rows], end, genotype[rows], taken)
    columns = {
        **dict(zip(CATEGORIES, percent.T, strict=True)),
        "total_30": total,
        "label": np.array([*paper.groups, None])[label],
        "ward_cluster": numbered(cluster),
        "learned_cluster": numbered(learned),
        "band": [band(each) for each in total.tolist()],
        "set": half_of[cohort.person],
    }
    return MmseGroups(cohort.frame(columns), clusters, halves)


def _first_and_last(cohort: Cohort, complete: Indices) -> tuple[Indices, Indices]:
    """Each person's first row with all five categories, and their last such row in follow-up, or -1."""
    if not len(complete):
        raise AnalysisError(f"No row has points in all of: {', '.join(CATEGORIES)}. Fill in the MMSE.")
    if lacking := len(cohort.month) - len(complete):
        cohort.note(f"Left out of the MMSE tests for lacking a category: {counted(lacking, 'row')}.")
    _, starts, person = np.unique(cohort.person[complete], return_index=True, return_inverse=True)
    later = (cohort.month[complete] - cohort.month[complete[starts]][person]).round(9)
    within = (later >= cohort.plan.follow_up[0]) & (later <= cohort.plan.follow_up[1])
    last = np.full(len(starts), -1)
    np.maximum.at(last, person[within], complete[within])
    return complete[starts], last


def _half(
    percent: Floats, total: Floats, label: Indices, end: Indices, genotype: Texts, drugs: dict[str, Floats]
) -> Half:
    names, followed = published().groups, (end >= 0).any()
    carrier = np.where(genotype == "", np.nan, np.isin(genotype, CARRIERS))
    rows = []
    for code, name in enumerate(names):
        totals, typed = total[label == code], carrier[(label == code) & np.isfinite(carrier)]
        spread = (totals.mean(), *np.quantile(totals, [0.25, 0.5, 0.75])) if len(totals) else [np.nan] * 4
        rows.append((name, len(totals), *spread, int(typed.sum()), len(typed)))
    columns = [
        "label",
        "n",
        "mean_total_30",
        "lower_quartile",
        "median",
        "upper_quartile",
        "carriers",
        "typed",
    ]
    groups = pd.DataFrame(rows, columns=columns)
    by_origin = by_transition = medications = None
    if np.isfinite(carrier[end >= 0]).any():
        by_origin = trait_by_origin(label, end, carrier)
        by_transition = with_adjusted_p(trait_tests(label, end, carrier))
        by_transition.columns = by_transition.columns.str.replace("takers", "carriers")
    if followed and drugs:
        tests = {name: trait_tests(label, end, taken) for name, taken in drugs.items()}
        medications = with_adjusted_p(stacked(tests, "medication"))
    tested = kruskal_wallis(total, label), equal_proportions(groups["carriers"], groups["typed"])
    return Half(percent, total, label, genotype, end, groups, *tested, by_origin, by_transition, medications)
