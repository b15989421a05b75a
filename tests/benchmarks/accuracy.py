"""The scorer on fresh invented recordings. It says nothing of agreement with examiners on real patients."""

import pytest

from tests.traces import invented
from trailpen.analysis.trail.scoring import score_trace

_CASES = 500


def run(rng, folder):
    for moved in (False, True):
        right = 0
        for seed in rng.integers(10**9, size=_CASES).tolist():
            trace, sheet, expected = invented(seed, moved)
            found = score_trace(trace, sheet).score.summary()
            right += {key: found[key] for key in expected} == pytest.approx(expected, abs=0.25)
        yield f"right in every count, sheet {'moved' if moved else 'in place'}", f"{right} of {_CASES}"
