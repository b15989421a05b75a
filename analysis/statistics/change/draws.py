"""Bootstrap samples of people, as `counts[sample, person]`."""

import numpy as np
import pandas as pd

from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.statistics.cohort import Cohort
from trailpen.analysis.table import key_of, numbers, refuse_rows
from trailpen.analysis.trail.trace import Floats


def drawn(cohort: Cohort) -> Floats:
    """With replacement within each group, which keeps its size."""
    rng, code = np.random.default_rng(cohort.plan.seed), cohort.groups.code[cohort.first]
    counts = np.zeros((cohort.plan.replicates, len(code)))
    for group, size in enumerate(np.bincount(code)):
        counts[:, code == group] = rng.multinomial(size, np.full(size, 1 / size), len(counts))
    return counts


def stored(cohort: Cohort, draws: pd.DataFrame) -> Floats:
    """From a table with a row for each sample and a column for each participant."""
    draws = draws.rename(columns=lambda name: str(name).strip())
    people = cohort.participant[cohort.first].tolist()
    given = {name for name in draws.columns if key_of(name) != "replicate"}
    if odd := given ^ set(people) or set(draws.columns[draws.columns.duplicated()]):
        raise AnalysisError(
            f"The stored draws and the table do not agree on participant {min(odd)}. The draws need one "
            "column for each participant who is analysed, and no other but `replicate`."
        )
    columns = []
    for name in people:
        counts = numbers(draws[[name]], name)
        wrong = ~((counts >= 0) & (counts <= len(people)) & (counts == counts.round()))
        refuse_rows(draws[[name]], name, wrong, "is no count of draws. Correct the stored draws.")
        columns.append(counts)
    return np.column_stack(columns)
