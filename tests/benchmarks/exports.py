"""Exporting a study whose blocks are already measured: every format at 300 visits, and tables at 3,000."""

import shutil
from functools import partial

from tests.benchmarks.big_study import big_study
from tests.benchmarks.timing import PeakMemory, seconds
from trailpen.app.exports.exporting import Request, export
from trailpen.app.study.study import Study

TABLES = {
    "CSV tables": Request("csv", traces=False),
    "Excel": Request("xlsx"),
    "SPSS": Request("sav"),
    "REDCap": Request("redcap"),
}
TRACES = {"CSV with traces": Request("csv"), "BIDS": Request("bids"), "SVC": Request("svc")}


def run(rng, folder):
    for visits, requests in ((300, TRACES | TABLES), (3000, TABLES)):
        access = big_study(folder / str(visits), visits, rng, samples=visits == 300)
        for what, request in requests.items():
            with Study(access) as study, PeakMemory() as memory:
                taken = seconds(partial(export, study, request, folder / "out"), 1)
            yield f"{what}, {visits:,} visits", f"{taken:.1f} s, {memory.megabytes:.0f} MB in all processes"
            shutil.rmtree(folder / "out")
