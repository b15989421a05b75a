import math
import re

import numpy as np
import pytest

from tests.commands import output, refusal
from tests.shared import DATA, needs_shared
from trailpen.analysis.trail.features import trace_features
from trailpen.app.errors import InputError
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.files.traces import read_trace

UNITS = {"counts_per_mm": 200, "max_pressure": 1000, "time_unit": "ms"}
#: Time in ms, x, y and pressure: a hover, and then a line at 100 mm/s.
SAMPLES = [(50_000 + 10 * n, 2000 + 200 * n, 4000, 500 * bool(n)) for n in range(12)]


def lines(form, samples=SAMPLES):
    return "".join(form.format(t=t, x=x, y=y, p=p, down=int(p > 0)) + "\n" for t, x, y, p in samples)


SVC = "12\n" + lines("{x} {y} {t} {down} 3000 500 {p}")


def read(tmp_path, text, **options):
    (path := tmp_path / "pen.txt").write_text(text)
    return read_trace(path, PenFormat(**UNITS | options))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (SVC, None),
        ("\ufeff" + SVC.replace("\n", " \r\n").replace(" ", "  "), None),
        ("T\tX\tY\tP\n!LABELS Part_ID\n" + lines("{t}.0\t{x}\t{y}\t{p}\t") + "!VALUES 5-02\n", None),
        (lines("{x};{y};0;{p};900;{t};0"), None),
        ("A title\n" + lines("{p},{t},note,{y},{x}"), "pressure,time,-,y,x"),
        ("Stamp;Pos X;Y;Nib\n" + lines("{t},0;{x};{y};{p}"), "time=stamp, x=Pos X, pressure=NIB"),
    ],
    ids=["svc", "untidy svc", "openhandwrite", "uci", "by place", "by name"],
)
def test_each_format_gives_the_same_line(tmp_path, text, columns):
    trace = read(tmp_path, text, columns=columns)
    assert trace.time_s == pytest.approx(np.arange(12) / 100)
    assert trace.xy_mm.tolist() == [[10 + n, 20] for n in range(12)]
    assert trace.pressure.tolist() == [0, *[0.5] * 11]


def test_axes_are_swapped_and_then_flipped_across_the_page(tmp_path):
    assert read(tmp_path, SVC, swap_axes=True, flip_y=True).xy_mm[0].tolist() == [20, 297 - 10]


def test_units_in_the_header_go_before_the_options(tmp_path):
    trace = read(tmp_path, "Time (s),X [mm],Y [mm],P\n0,1,2,250\n0.01,3,4,500\n")
    assert (trace.time_s[1], *trace.xy_mm[1], trace.pressure[1]) == (0.01, 3, 4, 0.5)


@pytest.mark.parametrize(
    ("stamps", "hovering", "mended"),
    [
        ([0, 10, 10, 20, 144_020, 144_030], 0, [0, 10, 10, 20, 144_020, 144_030]),
        ([0, 10, 20, 15, 25, 35], 0, [0, 10, 20, 20, 25, 35]),
        ([0, 10, 40, 20, 30, 40], 3, [0, 10, 20, 20, 30, 40]),
        ([9000, 9010, 9020, 3000, 3010, 3020], 0, [0, 10, 20, 50, 60, 70]),
        ([9000, 9010, 0, 9030, 9040, 9050], 0, [0, 10, 20, 30, 40, 50]),
    ],
    ids=["repeats and gaps stay", "out of turn", "late hover", "clock set back", "stray stamp"],
)
def test_the_clock_is_mended_as_the_manual_says(tmp_path, stamps, hovering, mended):
    samples = [(stamp, 0, 0, 500 * (n >= hovering)) for n, stamp in enumerate(stamps)]
    trace = read(tmp_path, "t,x,y,p\n" + lines("{t},{x},{y},{p}", samples))
    assert trace.time_s * 1000 == pytest.approx(mended)


def test_a_pen_that_comes_back_elsewhere_after_a_silence_was_lifted(tmp_path):
    samples = [*SAMPLES, *((t + 10_000, x, y + 4000, p) for t, x, y, p in SAMPLES[1:])]
    trace = read(tmp_path, "t,x,y,p\n" + lines("{t},{x},{y},{p}", samples))
    assert trace_features(trace).measures["execution_s"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (SVC, {"time_unit": None}, r"does not state its units. Give --time-unit s\|ms\."),
        (SVC, {"time_unit": "s"}, "10 s apart.*--time-unit"),
        (SVC, {"max_pressure": 255}, "line 3: pressure lies outside"),
        (SVC.replace(" 500\n", " 0.5\n"), {}, "--max-pressure 1,"),
        (SVC.replace("12", "40", 1), {}, "12 of the 40 samples"),
        (SVC + "1 2 3\n", {}, "line 14: it has 3 values"),
        (SVC + "#DIV/0! 2 3 1 0 0 5\n", {}, "line 14: x is '#DIV/0!'"),
        (SVC, {"columns": "x,y,time,pressure"}, "no rows of 4 values"),
        (lines("{t};{x};{y};{p};0;0;0"), {}, "not a trace file.*--columns"),
        ("t,x,y,p\n" + lines("{t},{x},{y},{p}", SAMPLES[::-1]), {}, "often runs backwards"),
        ("\n" * 2_000_001, {}, "more than 2,000,000 lines"),
    ],
    ids=range(11),
)
def test_what_is_doubtful_is_refused(tmp_path, text, options, cause):
    with pytest.raises(InputError, match=rf"pen\.txt.*{cause}"):
        read(tmp_path, text, **options)


def test_the_commands_ask_for_units_and_then_measure(tmp_path):
    (path := tmp_path / "line.svc").write_text(SVC)
    assert re.search(
        "--counts-per-mm.*--max-pressure.*--time-unit", refusal("score", path, "--sheet", "shape-A")
    )
    printed = output("features", path, "--counts-per-mm", 200, "--max-pressure", 1000, "--time-unit", "ms")
    assert printed.splitlines()[1].split(",")[1:5] == ["12", "0", "0.1", "0.5"]


@needs_shared
@pytest.mark.parametrize(
    ("pattern", "units"),
    [
        ("pahaw/*.svc", (200, 2048, "ms")),
        ("svc_scaled/*.svc", (1, 1, "s")),
        ("uci_spiral/*.txt", (4, 1023, "ms")),
        ("openhandwrite/*txyp", (100, 1024, "ms")),
    ],
)
def test_real_recordings_keep_every_sample_and_give_finite_features(pattern, units):
    paths = sorted((DATA / "pen-files").glob(pattern))
    assert paths
    for path in paths:
        trace = read_trace(path, PenFormat(*units))
        assert len(trace) == len(re.findall(r"^[\d.]+[ \t;]\d", path.read_text(), re.MULTILINE))
        assert (np.diff(trace.time_s) >= 0).all()
        measures = trace_features(trace).measures
        names = ("preparation_s", "execution_s", "pressure_mean", "jerk_mean_mm_s3")
        assert all(math.isfinite(measures[name]) for name in names), path
