"""Real descriptors and recordings, against the values that hid-tools reads from them."""

import csv
import json

import pytest

from tests.shared import each_shared
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.decoder import Decoder
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.hid.pen_reports import find_pen_reports
from trailpen.drivers.pen import Flag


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
    with pytest.raises(DeviceError, match="describes no pen"):
        Decoder(identity)


@each_shared("hid/streams/*.hid")
def test_every_report_decodes_exactly(path):
    recording = parse_recording(path.read_text())
    indexes, samples = Decoder(recording.identity).decode(recording.reports)
    rows = list(csv.DictReader(path.with_suffix(".csv").read_text().splitlines()))
    assert indexes.tolist() == [int(row["index"]) for row in rows]
    assert samples["time_s"].tolist() == [float(row["t"]) for row in rows]
    for axis in ("x", "y", "pressure"):
        assert samples[axis].tolist() == [int(row[axis]) for row in rows]
    for flag in Flag:
        assert (samples["flags"] & flag.value > 0).tolist() == [row[flag.name.lower()] == "1" for row in rows]
