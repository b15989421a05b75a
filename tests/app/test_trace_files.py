import numpy as np
import pytest

from trailpen.app.errors import InputError
from trailpen.app.files.traces import read_trace

CLEAN = "time_s,x_mm,y_mm,pressure\n0.5,10.25,20,0\n0.51,-11,21.5,0.75\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("pressure\n", "pressure\ns,(mm),mm,0-1\n"),
        CLEAN.replace(",", ", ").upper(),
        "Part A, first try\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        'note,Pressure,Y mm,X mm,Time s,\n"a, b",0,20,"10,25",0.5,\n,0.75,21.5,-11,0.51,\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, text):
    (tmp_path / "trace.csv").write_bytes(text.encode())
    trace = read_trace(tmp_path / "trace.csv")
    table = np.column_stack([trace.time_s, trace.xy_mm, trace.pressure, trace.down])
    assert table.tolist() == [[0.5, 10.25, 20, 0, False], [0.51, -11, 21.5, 0.75, True]]


@pytest.mark.parametrize(
    ("text", "pressure"),
    [
        ("time_s,x_mm,y_mm\n5,1,1\n5.01,,\n5.02,2,2\n", [np.nan, 0, np.nan]),
        ("time_s,x_mm,y_mm,pressure\n5,1,1,\n5.01,2,2,\n", [np.nan, np.nan]),
        ("time_s,x_mm,y_mm,pressure\n5,1,1,\n5.01,2,2,0\n", [np.nan, 0]),
    ],
    ids=["no column", "empty column", "0 for a lift"],
)
def test_a_trace_without_pressure_keeps_its_clock_and_has_pressure_missing(tmp_path, text, pressure):
    (tmp_path / "trace.csv").write_text(text)
    trace = read_trace(tmp_path / "trace.csv")
    np.testing.assert_array_equal(trace.pressure, pressure)
    assert trace.time_s[0] == 5


def test_a_clock_that_restarts_too_soon_to_be_refused_is_noted(tmp_path):
    (tmp_path / "trace.csv").write_text("time_s,x_mm,y_mm,pressure\n" + "0,1,1,1\n0.1,1,1,1\n0.2,1,1,1\n" * 2)
    assert read_trace(tmp_path / "trace.csv").resets_s == (0.2,)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a trace file"),
        (b"\xff\xfe\x00", "not UTF-8"),
        (b"x" * 200_000, "not a trace file"),
        (b"time_s,x_mm,y_mm,pressure\n", "no samples"),
        (b"time_s,x_mm,y_mm,pressure,X_MM\n0,0,0,0,0\n", "two columns named x_mm"),
        (b"time_s,x_mm,y_mm,pressure\nms,mm,mm,\n0,0,0,0\n", "line 2: time_s is 'ms'"),
        (b"time_s,x_mm,y_mm,pressure\n" + b"1.8E+09,1,1,1\n" * 50, "same time in every row"),
        (CLEAN.encode() + b"0.52,11", "line 4: it has 2 values"),
        (CLEAN.encode() + b"0,52,11,5,21,5,0,7", "line 4: it has 8 values"),
        (CLEAN.encode() + b"0.52,abc,1,0", "line 4: x_mm is 'abc'"),
        (CLEAN.encode() + b"0.52,,1,0.5", "line 4: a value is missing"),
        (CLEAN.encode() + b"inf,1,1,0.5", "line 4: a value is missing"),
        (CLEAN.encode() + b"0.52,1,1,512", "line 4: pressure lies outside"),
        (CLEAN.encode() + b"0.52,21000,1,1", "line 4: the position lies metres"),
        (CLEAN.encode() + b"-5,1,1,1", "line 4: time runs backwards"),
        (CLEAN.encode() + b"35000,1,1,1", "line 4: the trace passes two hours"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    (tmp_path / "trace.csv").write_bytes(content)
    with pytest.raises(InputError, match=rf"trace\.csv.*{cause}"):
        read_trace(tmp_path / "trace.csv")
