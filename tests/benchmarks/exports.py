"""Exporting a study whose blocks are already measured: every format at 300 visits, and tables at 3,000."""

import shutil
import time
from contextlib import suppress

import psutil

from tests.benchmarks.big_study import big_study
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
            seconds, megabytes = _measured(access, request, folder / "out")
            memory = f", {megabytes:.0f} MB in all processes" * (what in TRACES)
            yield f"{what}, {visits:,} visits", f"{seconds:.1f} s{memory}"
            shutil.rmtree(folder / "out")


def _measured(access, request, path):
    own, sizes = psutil.Process(), [0]

    def note_memory(step, share):
        if step == "Writing the traces":
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(process.memory_info().rss for process in (own, *own.children())))

    began = time.perf_counter()
    with Study(access) as study:
        export(study, request, path, progress=note_memory)
    return time.perf_counter() - began, max(sizes) / 1e6
