"""Features, templates and validation for 300 people, against the paper's own calls on full-rate traces."""

import math
import time
import warnings
from dataclasses import replace

import numpy as np
from fastdtw import fastdtw
from scipy.cluster.vq import kmeans2

from tests.benchmarks.big_study import PROFILES, draw_visit
from tests.benchmarks.timing import seconds, simulated_trace
from tests.commands import PASSPHRASE, USER
from trailpen.analysis.screen.cohort import FOLDS
from trailpen.analysis.trail.features import trace_features
from trailpen.analysis.trail.template import KEY_POINTS, template_features
from trailpen.app.operations.scores import score_block
from trailpen.app.operations.training import train_study
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.visits import add_visit, set_diagnosis

PEOPLE, SAMPLED = 300, 10


def run(rng, folder):
    with Study(create_study(folder / "study", USER, PASSPHRASE)[0]) as study:
        with study.db.transaction():
            visits = []
            for number in range(PEOPLE):
                person = Participant(
                    f"P{number}", "", str(rng.integers(1935, 1960)), "", int(rng.integers(6, 19))
                )
                visits.append(visit := add_visit(study, save_participant(study, person).id))
                set_diagnosis(study, visit.id, profile := PROFILES[number % 3])
                draw_visit(study, visit.id, profile, int(rng.integers(2**31)))
        ours = seconds(lambda: train_study(study), 1)
        inks = [
            [_ink(study, block) for block in blocks_of(study, visit.id)] for visit in visits[: 3 * SAMPLED]
        ]
        paper = seconds(lambda: train_study(study, "paper"), 1)
        analyses = seconds(lambda: train_study(study, analyses=True), 1)
    theirs = _papers_calls(inks)
    yield (
        "scores, features, templates and validation, 300 people",
        f"{ours:.1f} s, {theirs / ours:.0f} times faster",
    )
    yield "  the paper's fastdtw and kmeans2 calls alone, from a sample", f"{theirs:.0f} s"
    yield "  ours by the paper's recipe", f"{paper:.1f} s"
    yield "  ours again, with the paper's analyses", f"{analyses:.1f} s"
    for recipe in ("stable", "paper"):
        moved = 100 * _movement(rng, recipe)
        figures = (
            f"median {np.median(moved, axis=0).max():.1f}%, 95% {np.percentile(moved, 95, axis=0).max():.1f}%"
        )
        yield f"{recipe} template features at half the rate, with noise", figures


def _ink(study, block):
    trace = score_block(study, block).trace
    return trace.xy_mm[trace.down]


def _papers_calls(inks):
    """Each fold, and the whole, picks each template among 10 controls. Each trace is quantised once."""
    began = time.perf_counter()
    for first, second in zip(inks[0::6], inks[3::6], strict=True):  # controls
        for pair in zip(first, second, strict=True):
            fastdtw(*pair)
    pairing_s = (time.perf_counter() - began) / (SAMPLED / 2)
    with warnings.catch_warnings(action="ignore"):
        quantising_s = seconds(
            lambda: [kmeans2(ink, KEY_POINTS, seed=0) for visit in inks for ink in visit], 1
        )
    return (FOLDS + 1) * math.comb(10, 2) * pairing_s + PEOPLE * quantising_s / len(inks)


def _movement(rng, recipe):
    """Of the four features, on 200 drawings."""

    def distances(trace):
        return np.array([*template_features(trace_features(trace, recipe).figure, template, recipe).values()])

    template, moved = trace_features(simulated_trace(rng, 20_000), recipe).figure.template_mm, []
    for _ in range(200):
        trace = simulated_trace(rng, 20_000)
        coarse = replace(trace[::2], xy_mm=trace.xy_mm[::2] + rng.normal(0, 0.05, (10_000, 2)))
        moved.append(abs(distances(coarse) / distances(trace) - 1))
    return np.array(moved)
