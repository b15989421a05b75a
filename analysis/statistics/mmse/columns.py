"""Reading the columns of an MMSE table."""

import hashlib
import re

import numpy as np

from trailpen.analysis.statistics.arrays import Indices, Mask, Texts
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.statistics.mmse.person import CATEGORIES, VERSIONS
from trailpen.analysis.table import numbers, refuse_rows, texts
from trailpen.analysis.trail.trace import Floats

HALVES = ("training", "validation")
_SETS = {"": "", "train": "training", "valid": "validation", "test": "validation"} | {h: h for h in HALVES}
TAKING = {"0": 0.0, "no": 0.0, "n": 0.0, "false": 0.0, "1": 1.0, "yes": 1.0, "y": 1.0, "true": 1.0}
_GENOTYPE = re.compile(r"(?:apoe)?[\s*-]*[eε]?([234])[\s/,;_-]*[eε]?([234])")


def points_and_maxima(cohort: Cohort) -> tuple[Floats, Floats]:
    """Both have a column for each category."""
    columns, plan = [cohort.required(name) for name in CATEGORIES], cohort.plan
    points = np.column_stack([cohort.values(column) for column in columns])
    maxima = np.tile(np.array(plan.maxima or VERSIONS[plan.version or 30], float), (len(points), 1))
    if not (plan.maxima or plan.version) and (column := cohort.optional("version")):
        version = numbers(cohort.table, column)
        unknown = np.isfinite(points).any(axis=1) & ~np.isin(version, list(VERSIONS))
        cause = "is no MMSE version. Write 30, 51 or 56, or give the site's own `maxima` in the plan."
        refuse_rows(cohort.table, column, unknown, cause)
        for total, most in VERSIONS.items():
            maxima[version == total] = most
    for column, given, most in zip(columns, points.T, maxima.T, strict=True):
        refuse_rows(cohort.table, column, given < 0, "is below 0. Correct it, or leave the cell empty.")
        cause = f"is above the maximum of {most[(given > most).argmax()]:g}. Correct it, or the MMSE version."
        refuse_rows(cohort.table, column, given > most, cause)
    return points, maxima


def in_training(cohort: Cohort, first: Indices) -> Mask:
    """For the people with these first rows. With no `set` column, half are, by a hash of seed and name."""
    if column := cohort.optional("set"):
        cells = np.array([_SETS.get(cell, "?") for cell in _folded(cohort, column)])
        half = cohort.per_person(column, np.where(cells == "?", "", cells))
        unstated = np.isin(np.arange(len(half)), first) & (half == "")
        refuse_rows(
            cohort.table, column, (cells == "?") | unstated, "is no half. Write training or validation."
        )
        return np.asarray(half[first] == HALVES[0])
    names = cohort.participant[first].tolist()
    hashes = [hashlib.sha256(f"{cohort.plan.seed} {name}".encode()).hexdigest() for name in names]
    return np.argsort(np.argsort(hashes)) < (len(first) + 1) // 2


def genotypes(cohort: Cohort) -> Texts:
    """Each row's APOE type, spelled as in e3/e4, or empty. One row may state it for all of a person's."""
    if not (column := cohort.optional("apoe")):
        return np.zeros(len(cohort.month), str)
    cells, codes = np.unique(_folded(cohort, column), return_inverse=True)
    matches = map(_GENOTYPE.fullmatch, cells.tolist())
    types = np.array(["e{}/e{}".format(*sorted(match.groups())) if match else "" for match in matches])[codes]
    cause = "is no APOE genotype. Write it as e3/e4, or leave the cell empty."
    refuse_rows(cohort.table, column, (types == "") & (cells[codes] != ""), cause)
    return cohort.per_person(column, types)


def taking(cohort: Cohort, name: str) -> Floats:
    """1, 0 or NaN."""
    cells = _folded(cohort, name)
    values = np.array([TAKING.get(cell.removesuffix(".0"), np.nan) for cell in cells])
    cause = "does not say whether it is taken. Write 1 or 0, or leave the cell empty."
    refuse_rows(cohort.table, name, np.isnan(values) & (np.array(cells) != ""), cause)
    return values


def _folded(cohort: Cohort, column: str) -> list[str]:
    return [cell.casefold() for cell in texts(cohort.table, column).tolist()]
