"""Fits every test, refits it on each bootstrap sample, and pools by domain and overall."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.change.draws import drawn, stored
from trailpen.analysis.statistics.change.models import EFFECT, ChangeModel, Design, Effect
from trailpen.analysis.statistics.change.pooling import Pooled, pool
from trailpen.analysis.statistics.cohort import Cohort, Progress
from trailpen.analysis.statistics.frames import stacked
from trailpen.analysis.statistics.inference import benjamini_hochberg
from trailpen.analysis.trail.trace import Floats

OVERALL = "overall"
#: Beyond the number of tests, or their covariance is too rough to invert.
_SPARE_SAMPLES = 3
_LEAST_USABLE = 0.8


@dataclass(frozen=True)
class Hierarchical:
    models: dict[str, ChangeModel]
    #: The tests in each domain. A test without one is its own.
    members: dict[str, list[str]]
    #: By sample and test: practice, trend and the REML criterion. NaN where a sample cannot give them.
    replicates: Floats
    #: Empty, and None, without samples.
    domains: dict[str, Pooled]
    overall: Pooled | None
    report_months: tuple[float, ...]

    @property
    def levels(self) -> dict[tuple[str, str], Effect]:
        """Every effect, by level and name."""
        effects = {("test", name): model.effect for name, model in self.models.items()}
        return effects | {key: pooled.effect for key, pooled in self._pools.items()}

    @property
    def effects(self) -> pd.DataFrame:
        table = pd.DataFrame(
            [
                (*key, e.estimate[0], e.se[0], e.estimate[1], e.se[1], e.p, e.wald)
                for key, e in self.levels.items()
            ],
            columns=["level", "name", "practice", "practice_se", "trend", "trend_se", "p", "wald"],
        )
        table["p_bh"] = table.groupby("level")["p"].transform(benjamini_hochberg)
        if self.overall:
            own = np.nanquantile(self.replicates[:, :, :2], [0.025, 0.975], axis=0).swapaxes(0, 1)
            limits = np.array([*own, *(pooled.percentiles for pooled in self._pools.values())])
            table[["practice_2.5", "practice_97.5", "trend_2.5", "trend_97.5"]] = limits.mT.reshape(-1, 4)
        return table

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        at = self.report_months
        differences = {key: effect.difference_in_change(at) for key, effect in self.levels.items()}
        fixed = {name: model.fit.fixed for name, model in self.models.items()}
        tables = {
            "effects": self.effects,
            "differences": stacked(differences, "level", "name"),
            "change_terms": stacked(fixed, "test"),
            "change_models": pd.DataFrame(map(_described, self.models.values())),
        }
        if self.overall:
            rows = [range(1, len(self.replicates) + 1), list(self.models)]
            tables["bootstrap"] = pd.DataFrame(
                self.replicates.swapaxes(0, 1).reshape(-1, 3),
                pd.MultiIndex.from_product(rows[::-1], names=["test", "replicate"]).swaplevel(),
                ["practice", "trend", "reml_criterion"],
            ).reset_index()
            tables["weights"] = pd.DataFrame(
                [
                    (*key, test, *pair)
                    for key, each in self._pools.items()
                    for test, pair in each.weights.items()
                ],
                columns=["level", "name", "test", "practice", "trend"],
            )
        return tables

    @property
    def _pools(self) -> dict[tuple[str, str], Pooled]:
        pools = {("domain", name): pooled for name, pooled in self.domains.items()}
        return pools | ({(OVERALL, OVERALL): self.overall} if self.overall else {})


def analyse_change(cohort: Cohort, draws: pd.DataFrame | None, progress: Progress) -> Hierarchical:
    design, plan, tests = Design(cohort), cohort.plan, cohort.tests
    counts = drawn(cohort) if draws is None else stored(cohort, draws)
    if (len(counts) or draws is not None) and len(counts) < len(tests) + _SPARE_SAMPLES:
        raise AnalysisError(
            f"{len(counts)} bootstrap samples are too few to pool {len(tests)} tests. Use at least "
            f"{len(tests) + _SPARE_SAMPLES}, and 1,000 for a report; or set `replicates` to 0 for no pooling."
        )
    # Every test is fitted before any is resampled, so that a fault in the last shows at once.
    shares = dict.fromkeys((test.name for test in tests), 0.0)

    def tick(name: str) -> None:
        progress(f"Modelling change in {name}", shares[name])

    fitted = {test.name: design.fitted(test, partial(tick, test.name)) for test in tests}
    replicates = np.empty((len(counts), len(tests), 3))
    for at, (name, (_, model)) in enumerate(fitted.items() if len(counts) else ()):
        shares[name] = at / len(tests)
        replicates[:, at] = np.column_stack(model.refit(counts, EFFECT))

    models = {name: described for name, (described, _) in fitted.items()}
    members: dict[str, list[str]] = {}
    for test in tests:
        members.setdefault(test.domain or test.name, []).append(test.name)
    report_months = plan.report_months or tuple(np.unique(cohort.month[cohort.month > 0]).tolist())
    if not len(counts):
        return Hierarchical(models, members, replicates, {}, None, report_months)
    usable = _usable(cohort, replicates)

    def pooled(names: list[str]) -> Pooled:
        places = [list(models).index(name) for name in names]
        return pool({name: models[name].effect for name in names}, usable[:, places, :2], plan.weights)

    domains = {domain: pooled(names) for domain, names in members.items()}
    return Hierarchical(models, members, replicates, domains, pooled(list(models)), report_months)


def _usable(cohort: Cohort, replicates: Floats) -> Floats:
    failed = np.isnan(replicates[:, :, -1])
    kept = replicates[~failed.any(axis=1)]
    if len(kept) < len(replicates):
        cause = (
            f"{len(replicates) - len(kept)} of {len(replicates)} bootstrap samples drew too few people with "
            f"follow-up in {cohort.tests[int(failed.sum(axis=0).argmax())].name!r} to be fitted"
        )
        if len(kept) < max(_LEAST_USABLE * len(replicates), len(cohort.tests) + _SPARE_SAMPLES):
            raise AnalysisError(f"{cause}. Leave that column out, or set `replicates` to 0 for no pooling.")
        cohort.note(f"{cause}. The pooled errors rest on the others, and may be too small.")
    return np.asarray(kept)


def _described(model: ChangeModel) -> dict[str, object]:
    fit = model.fit
    row: dict[str, object] = {"test": model.test.name, "center": model.center, "scale": model.scale}
    for name in ("n_rows", "n_participants", "reml_criterion", "singular", "residual_variance"):
        row[name] = getattr(fit, name)
    for who, random in zip(("control", "treated"), fit.random, strict=True):
        row |= {f"{who}_intercept_variance": random[0, 0], f"{who}_slope_variance": random[1, 1]}
        row[f"{who}_covariance"] = random[0, 1]
    return row
