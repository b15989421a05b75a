"""The scorer on fresh invented people. It says nothing of agreement with examiners on real patients."""

from collections import Counter

from tests.traces import judge_invented

_CASES = 2000


def run(rng, folder):
    for moved in (False, True):
        verdicts = Counter(judge_invented(seed, moved) for seed in rng.integers(10**9, size=_CASES).tolist())
        for verdict in ("right", "flagged", "silently wrong"):
            yield f"{verdict}, sheet {'moved' if moved else 'in place'}", f"{verdicts[verdict]} of {_CASES}"
