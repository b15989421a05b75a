"""The scorer on fresh invented recordings. It says nothing of agreement with examiners on real patients."""

from tests.traces import scores_right

_CASES = 500


def run(rng, folder):
    for moved in (False, True):
        right = sum(scores_right(seed, moved) for seed in rng.integers(10**9, size=_CASES).tolist())
        yield f"right in every count, sheet {'moved' if moved else 'in place'}", f"{right} of {_CASES}"
