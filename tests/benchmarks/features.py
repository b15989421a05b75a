"""Each feature of a study through each way in, at 300 visits and at ten times that."""

import multiprocessing
import os
import shutil
import time
from functools import partial
from itertools import count

from tests.benchmarks.big_study import big_study
from tests.benchmarks.timing import PeakMemory, seconds
from tests.benchmarks.window import Sitting
from tests.commands import PASSPHRASE, USER, output
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.bundles.writing import write_bundle
from trailpen.app.exports.exporting import Request, export
from trailpen.app.exports.selection import Choice
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.tables import import_table
from trailpen.app.operations import statistics
from trailpen.app.operations.finding import find_visit
from trailpen.app.operations.measuring import outcomes_of
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.training import train_study
from trailpen.app.render.result_page import result_pdf
from trailpen.app.study.backups import back_up
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.verify import verify
from trailpen.app.study.visits import all_visits

SIZES = [int(size) for size in os.environ.get("BENCHMARK_VISITS", "300 3000").split()]


def run(rng, folder):
    os.environ |= {"TRAILPEN_USER": USER, "TRAILPEN_PASSPHRASE": PASSPHRASE}
    for visits in SIZES:
        (place := folder / str(visits)).mkdir()
        with Study(big_study(place / "study", visits, rng)) as study:
            for what, figure in _whole_study(study.access, place):
                yield f"{what}, {visits:,} visits", figure
            for what, figure in _each_way(study, place, visits):
                yield f"{what}, {visits:,} visits", figure
        shutil.rmtree(place)


def _whole_study(access, place):
    """What reads every sample, each in a new process, whose start is counted and whose memory is its own."""
    for what, work in {
        "recomputing every feature": _measure_again,
        "exporting every trace": partial(export, request=Request("csv"), path=place / "traces"),
        "a bundle, written and merged": partial(_move, place=place),
        "verifying": verify,
        "a backup": back_up,
    }.items():
        process = multiprocessing.get_context("spawn").Process(target=_in_study, args=(access, work))
        with PeakMemory(own=False) as memory:
            taken = seconds(lambda process=process: (process.start(), process.join()), 1)
        assert process.exitcode == 0
        yield what, f"{taken:.1f} s, {memory.megabytes:.0f} MB in all its processes"
        shutil.rmtree(place / "traces", ignore_errors=True)


def _in_study(access, work):
    with Study(access) as study:
        work(study)


def _measure_again(study):
    study.db.run("DELETE FROM outcomes")
    outcomes_of(study, [visit.id for visit in all_visits(study)])


def _move(study, place):
    key = write_bundle(study, Choice(), place / "bundle").key
    with Study(create_study(place / "other", USER, PASSPHRASE)[0]) as other:
        merge_bundle(other, place / "bundle", key)
    shutil.rmtree(place / "other")


def _each_way(study, place, visits):
    names, folder = (place / f"file{n}" for n in count()), ("--study", study.access.folder)
    person = (*folder, "--participant", "B-00007")
    result = partial(visit_result, study, find_visit(study, "B-00007", None).id)
    plan = statistics.suggested(statistics.load_data(study, None), ["norms", "trajectory"])
    (plan_file := place / "plan.json").write_text(plan.to_json())
    rows = (f"N{n},1950,2019-01-02,healthy,{40 + n % 30},{90 + n % 70}" for n in range(visits))
    (table := place / "table.csv").write_text("\n".join(["id,born,date,diagnosis,tmt_a,tmt_b", *rows]))
    ways = {
        "training": (partial(train_study, study), lambda: ("train", *folder)),
        "a result": (result, lambda: ("results", *person)),
        "its PDF": (lambda: result_pdf(result()), lambda: ("results", *person, "--pdf", next(names))),
        "Z-score statistics": (
            partial(statistics.run_plan, study, None, plan),
            lambda: ("stats", *folder, "--plan", plan_file, "--out", next(names)),
        ),
        "an Excel export": (
            lambda: export(study, Request("xlsx"), next(names)),
            lambda: ("export", *folder, "--format", "xlsx", "--out", next(names)),
        ),
        "previewing an import as large": (
            partial(import_table, study, table, TableOptions(test="shape"), preview=True),
            lambda: ("import", table, *folder, "--test", "shape", "--preview"),
        ),
    }
    with Sitting(study.access, place) as sitting:
        for what, (python, command) in ways.items():
            repeats = 3 if what in ("a result", "its PDF") else 1
            times = [
                seconds(python, repeats),
                seconds(lambda c=command: output(*c()), repeats),
                sitting.time(what),
            ]
            yield what, "Python {:.2f} s, command {:.2f} s, window {:.2f} s".format(*times)
        yield "a search in the window", f"{sitting.time('a search'):.3f} s"
        sitting.tour()
        worst = sorted(sitting.freezes.items(), key=lambda item: -item[1])[:6]
        yield "the longest freezes", ", ".join(f"{what} {1000 * s:.0f} ms" for what, s in worst)
        began = time.perf_counter()
    yield "closing, with its backup", f"{time.perf_counter() - began:.1f} s"
