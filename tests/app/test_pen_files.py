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
    assert trace_features(trace).measures["execution_s"] == pytest.approx(0.2, abs=0.01)


@pytest.mark.parametrize(
    ("header", "form", "columns"),
    [
        ("time_ms,x,y,contact", "{t},{x},{y},{down}", None),
        ("Milliseconds,x,y,pen down,pressure", "{t},{x},{y},{down},", None),
        ("t,x,y,contact,pressure", "{t},{x},{y},{down},0", None),
        ("A title", "{x} {y} {t} {down}", "x,y,time,contact"),
        ("Stamp;x;y;Tip", "{t};{x};{y};{down}", "time=Stamp,contact=Tip"),
    ],
    ids=["no column", "empty column", "all 0", "by place", "by name"],
)
def test_contact_without_pressure_has_its_pressure_missing(tmp_path, header, form, columns):
    trace = read(tmp_path, f"{header}\n{lines(form)}", columns=columns, max_pressure=None)
    np.testing.assert_array_equal(trace.pressure, [0, *[np.nan] * 11])
    assert trace.down.tolist() == [False, *[True] * 11]


@pytest.mark.parametrize(
    ("heading", "unit_s"),
    [("seconds", 1), ("Time (sec)", 1), ("elapsed_s", 1), ("ms", 0.001), ("Time in milliseconds", 0.001)],
)
def test_a_time_heading_states_its_unit(tmp_path, heading, unit_s):
    trace = read(tmp_path, f"x,y,{heading}\n1,1,0\n2,2,{0.01 / unit_s}\n", time_unit=None)
    assert trace.time_s.tolist() == [0, 0.01]


def numbered(strokes, heading="stroke"):
    """From each stroke's stamps in ms. The pen goes on by 1 mm a sample."""
    rows = [(number, stamp) for number, stamps in strokes.items() for stamp in stamps]
    return f"{heading},t,x,y\n" + "".join(f"{n},{t},{200 * at},0\n" for at, (n, t) in enumerate(rows))


@pytest.mark.parametrize("names", [(0, 1), ("first", "second")])
def test_a_new_stroke_number_is_a_lift_and_costs_no_sample(tmp_path, names):
    trace = read(tmp_path, numbered(dict(zip(names, ([0, 10, 20], [220, 230]), strict=True))))
    assert trace.down.tolist() == [True, True, True, False, True, True]
    assert trace.xy_mm[trace.down, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_line_number_that_counts_the_rows_is_no_lift(tmp_path):
    assert read(tmp_path, numbered({n: [10 * n] for n in range(9)}, "line_number")).down.all()


@pytest.mark.parametrize(
    ("stamps", "resets_ms"),
    [
        ([9000, 9010, 9020, 3000, 3010, 3020], [50]),
        ([0, 10, 20, 30, 0, 10, 20, 0, 10, 20], [60, 110]),
        ([0, 10, 0, 10, 20], [40]),
        ([*range(0, 400, 10), *range(200, 300, 10)], [420]),
        ([0, 10, 20, 15, 25, 35], []),
        ([10, 0, 20, 30, 40, 50], []),
        ([0, 30, 10, 20, 40, 50], []),
        ([0, 10, 20, 30, 0, 50, 60], []),
        ([0, 10, 20, *range(200, 300, 10), *range(100, 200, 10), 300], []),
    ],
    ids=[
        *("set back", "short strokes", "two samples", "set back a little"),
        *("out of turn", "first two swapped", "one early", "one stray", "batches swapped"),
    ],
)
def test_a_clock_that_is_set_back_is_told_from_stamps_out_of_turn(tmp_path, stamps, resets_ms):
    trace = read(tmp_path, "t,x,y\n" + "".join(f"{stamp},0,0\n" for stamp in stamps))
    assert [1000 * moment_s for moment_s in trace.resets_s] == pytest.approx(resets_ms)


def test_hover_that_is_stamped_late_at_the_start_is_no_reset(tmp_path):
    samples = [(t, 0, 0, 500 * (n >= 3)) for n, t in enumerate([80, 90, 100, 0, 10, 20])]
    assert read(tmp_path, "t,x,y,p\n" + lines("{t},{x},{y},{p}", samples)).resets_s == ()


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
        ("x,y,seconds\n1,1,0\n", {"counts_per_mm": None}, r"its unit of length\. Give --counts-per-mm[^-]*$"),
        ("t,x,y,Tip pressure\n0,1,1,0\n", {}, "add pressure=tip_pressure to --columns"),
        ("t,x,y\n0,1,1\n", {"columns": "pressure=Nib"}, "no header with these columns"),
        ("t,x,y,p\n0,1,1,500\n10,1,1,\n", {}, "line 3: a value is missing"),
    ],
    ids=range(15),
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
        assert bool(trace.resets_s) == (path.stem in ("C_0001", "P_09100005")), path
        measures = trace_features(trace).measures
        names = ("preparation_s", "execution_s", "pressure_mean", "jerk_mean_mm_s3")
        assert all(math.isfinite(measures[name]) for name in names), path
