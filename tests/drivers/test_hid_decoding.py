import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tablet import DESCRIPTOR
from trailpen.drivers.errors import DeviceError, SourceEnded
from trailpen.drivers.hid import layouts
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.hid.replay import Replay
from trailpen.drivers.hid.reports import Identity, Recording
from trailpen.drivers.hid.virtual_tablet import PAPER_TABLET
from trailpen.drivers.interpreter import Interpreter

PEN = Identity("pen", 1, 2, DESCRIPTOR)


def decode(descriptor, *reports):
    decoder = HidDecoder(Identity("pen", 1, 2, bytes.fromhex(descriptor)))
    return decoder.decode([(0.0, data) for data in reports])[1][["x", "y", "pressure"]].tolist()


def test_signed_fields_off_byte_boundaries_in_an_unnumbered_report():
    descriptor = "050d 0902 a101 7503 9501 8103 0501 0930 0931 1600f8 26ff07 750c 9502 8102"
    descriptor += "050d 0930 1500 251f 7505 9501 8102 c0"
    bits = (-5 & 0xFFF) << 3 | 2047 << 15 | 19 << 27
    assert decode(descriptor, bits.to_bytes(4, "little")) == [(-5, 2047, 19)]


def test_usage_ranges_extended_usages_and_a_page_given_after_its_usages():
    descriptor = "050d 0902 a101 1930 2931 0501 1500 26ff00 7508 9502 8102 0b30000d00 9501 8102 c0"
    assert decode(descriptor, bytes([1, 2, 3])) == [(1, 2, 3)]


def test_other_and_short_reports_are_passed_over():
    pen = struct.pack("<BBHHH", 10, 3, 100, 200, 300)
    indexes, samples = HidDecoder(PEN).decode(list(enumerate([b"\x13" + pen[1:], pen[:-1], b"", pen, b""])))
    assert indexes.tolist() == [3]
    assert samples[["time_s", "x", "y", "pressure"]].tolist() == [(3, 100, 200, 300)]


def test_contact_follows_the_tip_and_a_pen_out_of_range_has_no_position():
    states = [(0b10, 32767, 40), (0b11, 32767, 0), (0b00, 0, 0)]
    decoder = HidDecoder(PEN)
    _, samples = decoder.decode([(0.0, struct.pack("<BBHHH", 10, f, x, 0, p)) for f, x, p in states])
    readings = Interpreter(decoder.device).interpret(samples)
    assert readings.down.tolist() == [False, True, False]
    assert readings.pressure.tolist() == [0, 0, 0]
    np.testing.assert_equal(readings.position[:, 0], [1, 1, np.nan])


def test_the_simulator_speaks_the_papers_geometry():
    recording = PAPER_TABLET.speak(np.array([0.0, 1]), np.array([[210, 297], [12.34, 0]]), np.array([1.0, 0]))
    decoder = HidDecoder(recording.identity)
    (mode,) = decoder.device.modes.values()
    assert (mode.x_range, mode.y_range) == ((0, 21_000), (0, 29_700))
    assert decoder.device.declared_size_mm == pytest.approx((210, 297))
    assert decoder.decode(recording.reports)[1][["x", "y"]].tolist() == [(21_000, 29_700), (1234, 0)]


@given(st.integers(0, len(DESCRIPTOR)), st.binary(max_size=8), st.integers(0, 4), st.lists(st.binary()))
def test_no_damage_to_a_descriptor_or_report_does_worse_than_a_device_error(at, junk, dropped, reports):
    with suppress(DeviceError):
        decoder = HidDecoder(Identity("pen", 1, 2, DESCRIPTOR[:at] + junk + DESCRIPTOR[at + dropped :]))
        _, samples = decoder.decode([(0.0, b"\n" + data) for data in reports])
        pressure = Interpreter(decoder.device).interpret(samples).pressure
        assert ((pressure >= 0) & (pressure <= 1)).all()


@pytest.mark.parametrize("line", ["E: 0.1 3 0a 01", "E: 0.1 2 0a zz", "E: nan 1 0a", "E:", "I: 3"])
def test_a_damaged_line_is_named(line):
    with pytest.raises(DeviceError, match="Line 3"):
        parse_recording(f"# a comment\nR: 1 c0\n{line}\n")


def test_replay_follows_the_clock_at_its_speed_and_keeps_the_recorded_times():
    reports = [(5.0, b"a"), (6.0, b"b"), (5.9, b"c"), (9.0, b"d")]
    replay = Replay(Recording(PEN, reports), speed=lambda: 2.0, clock=iter([0, 0.4, 0.5, 9]).__next__)
    assert [replay.read(0) for _ in range(4)] == [reports[:1], [], reports[1:3], reports[3:]]
    with pytest.raises(SourceEnded):
        replay.read(0)


@given(st.binary(max_size=300), st.lists(st.binary(max_size=20), max_size=20))
def test_no_bytes_as_a_descriptor_do_worse_than_a_device_error(descriptor, reports):
    for whole in (descriptor, DESCRIPTOR[:-2] + descriptor):
        with suppress(DeviceError):
            decoder = HidDecoder(Identity("pen", 0x256C, 2, whole))
            assert (
                len(Interpreter(decoder.device).interpret(decoder.feed([(0.0, r) for r in reports])).down)
                <= 20
            )


@given(
    st.sampled_from([b"\x08", b"\x02", b"\x02\xa1", b"\x02\xe0", b"\xdc\x10", b""]), st.binary(max_size=16)
)
def test_no_report_crashes_a_makers_layout(head, rest):
    for read in (layouts.huion, layouts.xppen, layouts.wacom1, layouts.wacom1_1023, layouts.wacom2):
        assert all(0 <= value < 2**24 for value in read(head + rest) or ())
    layouts.huion_parameters(rest)


@given(st.lists(st.binary(max_size=9).map(lambda rest: b"\n" + rest)), st.integers(0, 20))
def test_any_split_of_the_reports_decodes_alike(reports, at):
    decoder, timed = HidDecoder(PEN), list(enumerate(reports))
    assert (
        decoder.feed(timed[:at]).tolist() + decoder.feed(timed[at:]).tolist() == decoder.feed(timed).tolist()
    )


@pytest.mark.parametrize(
    ("read", "data"),
    [
        (layouts.huion, "08 e0 0101 0100 0000 0000 0000"),
        (layouts.xppen, "02 f0 0100 0000 0000"),
        (layouts.wacom1, "0c 00" + "00" * 8),
    ],
)
def test_the_frames_buttons_are_not_the_pen(read, data):
    assert read(bytes.fromhex(data)) is None


def test_a_pendotech_pad_that_describes_itself_is_read_as_a_standard_pen():
    device = HidDecoder(Identity("PH-1820-A", 0x2D80, 0x1234, PAPER_TABLET.identity.descriptor)).device
    assert (device.modes[2].x_range, device.modes[2].y_range) == ((0, 21_000), (0, 29_700))
