import time
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import refusal, result
from tests.recording import SHEET, record, start_recording, stored
from tests.serial_tablet import COUNTS_PER_MM, MAXIMA, SerialTablet, packet
from trailpen.app.operations.scores import score_block
from trailpen.app.recording.pens import ON_PAGE
from trailpen.app.study.tablets import save_alignment
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.serial.decoder import SerialDecoder
from trailpen.drivers.serial.link import SerialIdentity
from trailpen.drivers.serial.startup import Tablet
from trailpen.drivers.source import open_serial

MAX_PRESSURE = {"wacom4": 255, "isdv4": 1023, "mm": None, "calcomp": None}
each_protocol = pytest.mark.parametrize("protocol", MAXIMA)


def decode(protocol, *pieces, max_pressure=None):
    tablet = Tablet("", *MAXIMA[protocol], max_pressure or MAX_PRESSURE[protocol], None)
    decoder = SerialDecoder(SerialIdentity(protocol, "", tablet))
    samples = np.concatenate([decoder.feed([(0.0, piece)]) for piece in pieces])
    return samples[["x", "y", "pressure", "flags"]].tolist()


@each_protocol
@given(st.data(), st.booleans(), st.booleans())
def test_a_packet_gives_its_values(protocol, data, tip, in_range):
    x, y, pressure = (
        data.draw(st.integers(0, top)) for top in (*MAXIMA[protocol], MAX_PRESSURE[protocol] or 0)
    )
    assert decode(protocol, packet(protocol, x, y, pressure, tip, in_range)) == [
        (x, y, pressure, tip + 2 * in_range)
    ]


@pytest.mark.parametrize("bits", [7, 8, 9])
def test_wacom_pressure_has_as_many_bits_as_the_model_and_tilt_is_passed_over(bits):
    packets = [packet("wacom4", 13, 1, level, pressure_bits=bits) + b"\x05\x7f" for level in range(1 << bits)]
    assert [row[2] for row in decode("wacom4", *packets, max_pressure=(1 << bits) - 1)] == list(
        range(1 << bits)
    )


def test_isdv4_touch_packets_and_replies_are_not_the_pen():
    others = b"".join(
        bytes([head]) + bytes(size - 1) for head, size in ((0x91, 5), (0x91, 7), (0x93, 13), (0xC0, 11))
    )
    assert decode("isdv4", others + packet("isdv4", 5, 6)) == [(5, 6, 0, 2)]


@each_protocol
@given(st.binary(max_size=200), st.lists(st.integers(0, 200)))
def test_any_bytes_in_any_split_decode_alike(protocol, stream, cuts):
    pieces = np.split(np.frombuffer(stream, np.uint8), sorted(cuts))
    assert decode(protocol, *map(bytes, pieces)) == decode(protocol, stream)


@each_protocol
@given(st.binary(max_size=30), st.integers(0, 4))
def test_sync_is_found_again_after_noise_and_a_short_packet(protocol, noise, kept):
    stream = noise + packet(protocol, 1, 1)[:kept] + packet(protocol, 13, 2000) + packet(protocol, 14, 2001)
    assert [row[:2] for row in decode(protocol, stream)[-2:]] == [(13, 2000), (14, 2001)]


@each_protocol
def test_a_drawing_is_recorded_and_scored_through_a_pseudo_terminal(study, protocol):
    (max_x, max_y), top = MAXIMA[protocol], MAX_PRESSURE[protocol]
    corners = np.array([(target.x_mm / 210, target.y_mm / 297) for target in SHEET.route])
    shares = np.vstack([np.linspace(a, b, 30) for a, b in pairwise(corners)])
    shares[:, 1] = 1 - shares[:, 1] if protocol == "calcomp" else shares[:, 1]
    sent = [(x, y, (top or 0) // 3) for x, y in (shares * (max_x, max_y)).round().astype(int).tolist()]
    with SerialTablet(protocol) as tablet:
        with closing(open_serial(protocol, tablet.port)) as source:
            assert source.device.size_mm == pytest.approx(np.array([max_x, max_y]) / COUNTS_PER_MM[protocol])
        save_alignment(study, source.device, ON_PAGE)
        process = start_recording(study, tablet.source)
        stream = b"\x13\x11\x85" + b"".join(packet(protocol, *reading, tip=True) for reading in sent)
        tablet.send([stream[at : at + 11] for at in range(0, len(stream), 11)])
        process.communicate(timeout=20)
    block, samples = stored(study)
    assert (block.status, block.source) == ("completed", "serial")
    assert samples[["x", "y", "pressure"]].tolist() == sent[: len(samples)]
    mean = score_block(study, block).measures().features.measures["pressure_mean"]
    assert mean == pytest.approx(1 / 3 if top else np.nan, nan_ok=True)


@each_protocol
def test_killing_the_recorder_loses_at_most_a_quarter_second(study, protocol):
    study.close()
    with SerialTablet(protocol) as tablet:
        process = start_recording(study, tablet.source)
        sent_s = tablet.send([packet(protocol, n, 50, tip=True) for n in range(150)], period_s=0.006)
        process.kill()
        killed_s = time.perf_counter()
        process.communicate()
    (block,) = result("verify", "--study", study.access.folder)["blocks"]
    assert block["status"] == "interrupted"
    assert block["samples"] >= sum(time_s < killed_s - 0.25 for time_s in sent_s) > 50


@pytest.mark.parametrize(("model", "top"), [(b"UD-1212-R00 V1.2-1", 127), (b"ET-0405-R00 V1.1-1", 511)])
def test_a_wacom_model_decides_the_pressure_range_and_unplugging_is_told(model, top):
    with SerialTablet("wacom4", model) as tablet, closing(open_serial("wacom4", tablet.port)) as source:
        assert source.device.modes[0].pressure_range == (0, top)
        tablet.unplug()
        with pytest.raises(DeviceError, match="unplugged"):
            source.read(5)


def test_a_wrong_protocol_or_port_is_named(study):
    with SerialTablet("mm") as tablet:
        assert "No CalComp tablet answers" in refusal(*record(study, f"serial:calcomp:{tablet.port}"))
    assert "wacom4, isdv4, mm, calcomp" in refusal(*record(study, "serial:morse:/dev/absent"))
    assert "/dev/absent cannot be used" in refusal(*record(study, "serial:mm:/dev/absent"))
