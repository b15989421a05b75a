"""Through real ctypes callbacks, from a stand-in for the maker's library."""

import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import refusal
from tests.recording import record, start_recording, stored
from trailpen.app.operations.scores import score_block
from trailpen.drivers.pendo.decoder import PendoDecoder


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler to build the stand-in library")
    built = tmp_path_factory.mktemp("pendo") / "DigitNoteUSBController.so"
    source = Path(__file__).parents[1] / "stand_in" / "pendo.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-pthread", "-o", built, source], check=True)
    return built


def test_every_point_is_kept_until_the_pad_is_pulled_out(study, library):
    assert "unplugged" in start_recording(study, f"pendo:{library}").communicate(timeout=20)[1]
    block, samples = stored(study)
    assert (block.status, block.setup.device.name) == ("interrupted", "PendoTech PH-1820-A")
    assert samples[["x", "y"]].tolist() == [(1000 + 50 * n, 29000 - n) for n in range(200)]
    trace = score_block(study, block).trace
    assert trace.pressure.tolist() == [0] * 20 + [0.5] * 180
    assert trace.xy_mm[0] == pytest.approx((10, 290))


@given(st.lists(st.binary(min_size=11, max_size=13)), st.integers(0, 20))
def test_any_points_in_any_split_decode_alike(points, at):
    decoder, timed = PendoDecoder((0, 0, 0)), list(enumerate(points))
    whole = decoder.feed(timed).tolist()
    assert len(whole) == sum(len(point) == 12 for point in points)
    assert decoder.feed(timed[:at]).tolist() + decoder.feed(timed[at:]).tolist() == whole


def test_an_absent_pad_and_a_wrong_file_are_named(study, library, monkeypatch):
    monkeypatch.setenv("NO_PAD", "1")
    assert "code 7" in refusal(*record(study, f"pendo:{library}"))
    assert "not a library" in refusal(*record(study, f"pendo:{__file__}"))
    assert "does not exist" in refusal(*record(study, "pendo:absent.dll"))
