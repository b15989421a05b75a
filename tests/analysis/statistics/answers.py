"""The reference cases and R's answers to them: from the repository if they are there, else from ../shared."""

import gzip
import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.shared import DATA
from trailpen.analysis.statistics.plan import parse_plan
from trailpen.analysis.statistics.run import analyse

_OURS = Path(__file__).parents[2] / "data" / "statistics"


def text(name):
    if (ours := _OURS / f"{name}.gz").exists():
        return gzip.decompress(ours.read_bytes()).decode()
    if not (shared := DATA / "statistics" / name).exists():
        pytest.skip("the reference data in ../shared is absent")
    return shared.read_text()


def csv(name):
    return pd.read_csv(io.StringIO(text(name)))


def answer(case, name):
    return json.loads(text(f"expected/{case}/{name}.json"))


CASES = {case["name"]: case for case in json.loads(text("cases.json"))}


def plan_of(case, **changes):
    return parse_plan(json.dumps(CASES[case] | changes))


def table_of(case):
    return csv(f"data/{CASES[case]['data']}")


@cache
def result_of(case, **changes):
    draws = csv(f"data/{case}_draws.csv") if CASES[case].get("replicates") else None
    return analyse(table_of(case), plan_of(case, **changes), draws)


def close(ours, theirs, atol=1e-8, rtol=0):
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), rtol, atol)


def same_table(ours, theirs, atol=1e-8, rtol=0):
    """Every column of theirs, row for row."""
    theirs = pd.DataFrame(theirs)
    assert len(ours) == len(theirs)
    for name, column in theirs.items():
        if pd.api.types.is_numeric_dtype(column):
            np.testing.assert_allclose(
                ours[name].astype(float), column.astype(float), rtol, atol, err_msg=name
            )
        else:
            assert ours[name].fillna("").tolist() == column.fillna("").tolist(), name
