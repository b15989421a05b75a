"""The REML core against the textbook formulas on dense matrices."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from tests.analysis.statistics.answers import close
from tests.analysis.statistics.simulated import followed
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.mixed.reml import MixedModel


def parts(table):
    treated, years = (table["group"] == "b").to_numpy(int), table["month_exact"].to_numpy() / 12
    columns = {"one": np.ones(len(table)), "age": table["age"].to_numpy(), "years": years}
    columns |= {"treated": 1.0 * treated, "both": treated * years}
    return table["t0"].to_numpy(), columns, pd.factorize(table["participant"])[0], years, treated


def dense(table, random, variance):
    """The criterion, the coefficients and their covariance."""
    y, columns, person, years, kind = parts(table)
    x, z = np.column_stack(list(columns.values())), np.vander(years, len(random[0]), increasing=True)
    v = (person[:, None] == person) * (np.matvec(random[kind], z) @ z.T) + variance * np.eye(len(y))
    weighted = np.linalg.solve(v, np.column_stack([x, y]))
    covariance = np.linalg.inv(x.T @ weighted[:, :-1])
    b = covariance @ x.T @ weighted[:, -1]
    logs = np.linalg.slogdet(v)[1] - np.linalg.slogdet(covariance)[1]
    square = (y - x @ b) @ (weighted[:, -1] - weighted[:, :-1] @ b)
    return logs + square + (len(y) - len(b)) * np.log(2 * np.pi), b, covariance


@pytest.mark.parametrize("slopes", [True, False])
@pytest.mark.parametrize(
    "cohort",
    [
        {"sizes": (4, 5)},
        {"sizes": (5, 14), "missed": 0.45},
        {"sizes": (8, 8), "level": 0, "slope": 0},
        {"sizes": (8, 8), "level": (0, 30), "slope": (2, 0)},
    ],
    ids=["tiny", "unbalanced", "no variation between people", "unlike groups"],
)
def test_a_fit_is_the_minimum_of_the_dense_criterion(cohort, slopes):
    table = followed(np.random.default_rng(1), tests=1, **cohort)
    y, columns, person, years, kind = parts(table)
    fit = MixedModel("t0", y, columns, person, years if slopes else None, kind).fit
    criterion, b, covariance = dense(table, fit.random, fit.residual_variance)
    close([fit.reml_criterion, *fit.coefficients], [criterion, *b], 1e-6)
    close(fit.covariance, covariance, 1e-9, 1e-6)

    def other(x):
        roots = x[1:].reshape(fit.random.shape)
        return dense(table, roots @ roots.mT, np.exp(x[0]))[0]

    start = [-1, *np.tile(np.eye(1 + slopes).ravel(), 2)]
    assert fit.reml_criterion <= minimize(other, start, method="L-BFGS-B").fun + 1e-6


def test_people_who_differ_less_than_chance_give_a_boundary_fit_equal_to_least_squares():
    y = np.array([1.0, 2, 3, 3, 1, 2, 2, 3, 1, 1, 3, 2])
    fit = MixedModel("y", y, {"one": np.ones(12)}, np.arange(4).repeat(3)).fit
    assert fit.singular
    close([fit.random[0, 0, 0], fit.residual_variance, fit.coefficients[0]], [0, y.var(ddof=1), 2])


def test_units_do_not_matter():
    y, columns, person, years, kind = parts(followed(np.random.default_rng(2), tests=1))
    plain = MixedModel("y", y, columns, person, years, kind).fit
    odd = columns | {"age": columns["age"] * 1e7 + 1e10}
    scaled = MixedModel("y", y * 1e-9, odd, person, years * 3e7, kind).fit
    close(scaled.coefficients[2:] * 1e9, plain.coefficients[2:], 1e-6)
    close(scaled.random[:, 1, 1] * 9e32, plain.random[:, 1, 1], 1e-6)


def copied(table, counts):
    people = [
        rows for (_, rows), n in zip(table.groupby("participant"), counts, strict=True) for _ in range(n)
    ]
    return pd.concat([rows.assign(participant=at) for at, rows in enumerate(people)])


@pytest.mark.parametrize("sizes", [(7, 9), (30, 40)])
def test_a_refit_equals_the_fit_of_a_table_with_the_people_copied(sizes):
    rng = np.random.default_rng(3)
    table = followed(rng, sizes, tests=1)
    counts = np.hstack([rng.multinomial(size, np.ones(size) / size, 5) for size in sizes])
    effects, criteria = MixedModel("t0", *parts(table)).refit(counts.astype(float), slice(-2, None))
    for drawn, effect, criterion in zip(counts, effects, criteria, strict=True):
        fit = MixedModel("t0", *parts(copied(table, drawn))).fit
        close([*effect, criterion], [*fit.coefficients[-2:], fit.reml_criterion], 1e-4)


def test_a_sample_that_loses_a_covariate_is_fitted_without_it_and_one_that_loses_the_effect_is_nan():
    table = followed(np.random.default_rng(4), (10, 10), tests=1)
    y, columns, person, years, kind = parts(table)
    model = MixedModel("t0", y, {"rare": 1.0 * (person == 0)} | columns, person, years, kind)
    counts = np.array([[0, 2, *[1] * 18], [*[1] * 10, *[0] * 10]])
    effects, _ = model.refit(counts.astype(float), slice(-2, None))
    close(
        effects,
        [MixedModel("t0", *parts(copied(table, counts[0]))).fit.coefficients[-2:], [np.nan] * 2],
        1e-4,
    )


def test_scores_that_never_change_within_a_person_are_refused():
    person = np.arange(6).repeat(3)
    with pytest.raises(AnalysisError, match="'y' leaves no error"):
        MixedModel("y", person**2.0, {"one": np.ones(18)}, person)
