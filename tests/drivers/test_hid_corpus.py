"""Real descriptors and recordings, against the values that hid-tools reads from them."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from tests.shared import DATA, each_shared, needs_shared
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.hid.layouts import huion_parameters
from trailpen.drivers.hid.pen_reports import find_pen_reports
from trailpen.drivers.interpreter import Interpreter
from trailpen.drivers.packet import Flag


@each_shared("hid/descriptors/*.hid")
def test_descriptor_gives_the_expected_pen_fields(path):
    pens = {
        pen.report_id: pen for pen in find_pen_reports(parse_recording(path.read_text()).identity.descriptor)
    }
    expected = json.loads(path.with_suffix(".json").read_text())["pen_reports"]
    assert sorted(pens) == sorted(report["report_id"] or 0 for report in expected)
    for report in expected:
        pen = pens[report["report_id"] or 0]
        assert pen.report_bytes == report["report_bytes"]
        assert pen.fields["x"].application == int(report["application"], 16)
        assert pen.fields.keys() == report["fields"].keys()
        for name, wanted in report["fields"].items():
            field = pen.fields[name]
            found = vars(field) | {
                "usage": f"{field.usage:#010x}",
                "unit": f"{field.unit:#x}",
                "logical": list(field.logical),
                "physical": list(field.physical),
            }
            assert {key: found[key] for key in wanted} == wanted
        size_mm = report["size_mm"] or report.get("size_mm_if_unit_0x33_is_inch")
        assert pen.declared_size_mm == (pytest.approx(size_mm, abs=0.06) if size_mm else None)


@each_shared("hid/not_pen/*.hid")
def test_touch_screens_pads_and_opaque_interfaces_are_not_pens(path):
    identity = parse_recording(path.read_text()).identity
    assert find_pen_reports(identity.descriptor) == []
    if not path.stem.startswith(("huion", "xp_pen", "tablet_ptz")):  # these three have a maker's layout
        with pytest.raises(DeviceError, match="describes no pen"):
            HidDecoder(identity)


@each_shared("hid/*streams/*.hid")
def test_every_report_decodes_exactly(path):
    recording = parse_recording(path.read_text())
    indexes, samples = HidDecoder(recording.identity).decode(recording.reports)
    rows = list(csv.DictReader(path.with_suffix(".csv").read_text().splitlines()))
    assert indexes.tolist() == [int(row["index"]) for row in rows]
    assert samples["time_s"].tolist() == [float(row["t"]) for row in rows]
    for axis in ("x", "y", "pressure"):
        assert samples[axis].tolist() == [int(row[axis]) for row in rows]
    for flag in Flag:
        assert (samples["flags"] & flag.value > 0).tolist() == [
            row.get(flag.name.lower()) == "1" for row in rows
        ]


@needs_shared
def test_huion_tablets_tell_their_ranges_and_size():
    for tablet in json.loads((DATA / "hid/vendor_streams/huion_string_200.json").read_text()):
        maxima, size_mm = huion_parameters(bytes.fromhex(tablet["string_200"])[2:])
        assert maxima == (tablet["max_x"], tablet["max_y"], tablet["max_pressure"])
        assert size_mm == pytest.approx(tablet["size_mm"], abs=0.01)


def read(path, **identity):
    recording = parse_recording(path.read_text())
    decoder = HidDecoder(replace(recording.identity, **identity))
    samples = decoder.feed(recording.reports)
    return samples, Interpreter(decoder.device).interpret(samples)


@each_shared("hid/*streams/*.hid")
def test_every_recording_gives_unbroken_strokes_and_pressure_that_varies_smoothly(path):
    _, found = read(path)
    within = found.down[:-1] & found.down[1:] & (np.diff(found.time_s) < 0.03)
    assert within.sum() > 50
    assert np.hypot(*np.diff(found.position, axis=0)[within].T).max() < 0.1
    assert np.quantile(np.abs(np.diff(found.pressure))[within], 0.9) < 0.1
    assert np.isfinite(found.position[~found.down]).any()


@needs_shared
@pytest.mark.parametrize("vendor_id", [None, 0], ids=["by its profile", "as an unknown model"])
@pytest.mark.parametrize(
    ("name", "true_share"),
    [
        ("waltop_0052_pressure", lambda counts: ((counts & 255) << 8 | counts >> 8) / 1023),
        ("xppen_g430_mouse_mode", lambda counts: counts / 2047),
        ("huion_w58_pressure", lambda counts: np.minimum(counts / 2047, 1)),
        ("wacom_pth660_eraser_ccw_circle", lambda counts: counts / 8191),
    ],
)
def test_pressure_quirks(name, true_share, vendor_id):
    samples, found = read(DATA / f"hid/streams/{name}.hid", **({} if vendor_id is None else {"vendor_id": 0}))
    assert found.down.sum() > 300
    np.testing.assert_allclose(found.pressure[found.down], true_share(samples["pressure"][found.down]))


@needs_shared
def test_an_inverted_range_bit_and_positions_past_the_maximum():
    samples, found = read(DATA / "hid/streams/huion_h58l_inverted_range.hid")
    assert np.isnan(found.position[:, 0]).tolist() == (samples["flags"] == Flag.IN_RANGE).tolist()
    samples, found = read(DATA / "hid/streams/kye_i608x_v2_corners.hid")
    assert np.nanmax(found.position) == pytest.approx(samples["x"].max() / 32767, abs=0.001)
    assert samples["x"].max() > 40_000
