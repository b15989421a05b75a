"""The cohort analyses at their papers' sizes and at ten times, and the bootstrap against mixedlm-rs."""

import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from mixedlm_rs import MixedLM
from threadpoolctl import threadpool_limits

from tests.analysis.statistics.simulated import followed, mmse_cohort, plan_for
from tests.benchmarks.timing import seconds
from tests.commands import output
from trailpen.analysis.statistics.change.draws import drawn
from trailpen.analysis.statistics.cohort import read_cohort
from trailpen.analysis.statistics.plan import Measure, Plan
from trailpen.analysis.statistics.run import analyse

COVARIATES = ["age", "sex", "education", "depression"]
PEER_SAMPLES = 3


def run(rng, folder):
    for times in (1, 10):
        table = followed(rng, (89 * times, 44 * times, 54 * times), 3, (0, 3, 6, 24))
        tests = [Measure(name="t0"), Measure(name="t1"), Measure(name="t2", adjust="loess", log=True)]
        plan = plan_for(table, "norms", "trajectory", tests=tests, change_point=3)
        yield f"Z-score analysis, {187 * times:,} people", _alone(table, plan)
        plan = Plan(methods=["mmse"], medications=[f"drug{at}" for at in range(4)])
        yield f"MMSE analysis, {3717 * times:,} people", _alone(mmse_cohort(rng, 3717 * times), plan)

    table = followed(rng, (92, 140), 16)
    for visits, column in (("exact", "month_exact"), ("planned", "month")):
        plan = plan_for(table, "hierarchical", covariates=COVARIATES, time=column)
        ours = seconds(partial(analyse, table, plan), 3)
        with threadpool_limits(1, "blas"):  # as for ours: it is faster so
            peer, excess = _peer(table, plan)
        yield (
            f"16 tests x 1,000 samples, 232 people, {visits} times",
            f"{ours:.2f} s, {peer / ours:.0f} times faster",
        )
        yield f"  mixedlm-rs, from {16 * PEER_SAMPLES} of those fits", f"{peer:.0f} s"
        yield "  our REML criterion less its, at worst", f"{excess:+.1e}"

    table.to_csv(folder / "table.csv", index=False)
    (folder / "plan.json").write_text(plan.to_json())
    command = ["stats", folder / "table.csv", "--plan", folder / "plan.json", "--out", folder / "out"]
    whole = seconds(partial(output, *command), 1)
    yield "trailpen stats on the same, report included", f"{whole:.2f} s, {peer / whole:.0f} times faster"


def _alone(table, plan):
    """In a new process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, table, plan).result()


def _measured(table, plan):
    moments = [time.perf_counter()]
    analyse(table, plan, on_progress=lambda step, share: moments.append(time.perf_counter()))
    figures = f"{moments[-1] - moments[0]:.2f} s, progress every {np.diff(moments).max():.2f} s at worst"
    if sys.platform == "win32":
        return figures
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{figures}, {peak / 1e6:.0f} MB"


def _peer(table, plan):
    """Its seconds for all the fits, given ready-made arrays; and how far our criterion exceeds its own."""
    ours, cohort = analyse(table, plan).hierarchical, read_cohort(table, plan)
    first = table.assign(sex=table["sex"] == "M").groupby("participant")[COVARIATES].transform("first")
    treated, years = (table["group"] != "a").to_numpy(float), table[plan.time].to_numpy() / 12
    times = np.column_stack([np.ones(len(table)), table["month"] > 0, years])
    fixed = np.column_stack([first.to_numpy(float), times, times * treated[:, None]])
    random = np.column_stack([1 - treated, (1 - treated) * years, treated, treated * years])
    taken, excess = [], []
    for counts, replicate in zip(drawn(cohort)[:PEER_SAMPLES], ours.replicates, strict=False):
        people = [
            np.flatnonzero(cohort.person == at) for at in np.arange(len(counts)).repeat(counts.astype(int))
        ]
        rows, person = np.concatenate(people), np.arange(len(people)).repeat([len(each) for each in people])
        for (name, model), (*_, criterion) in zip(ours.models.items(), replicate, strict=True):
            arrays = (
                (table[name].to_numpy()[rows] - model.center) / model.scale,
                fixed[rows],
                person,
                random[rows],
            )
            with warnings.catch_warnings(action="ignore"):  # it warns of boundary fits
                began = time.perf_counter()
                fit = MixedLM(*arrays).fit()
                taken.append(time.perf_counter() - began)
            excess.append(criterion + 2 * fit.llf)
    return np.mean(taken) * len(ours.models) * plan.replicates, max(excess)
