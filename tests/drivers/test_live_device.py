import os
import struct
import time
from contextlib import closing
from itertools import combinations

import pytest

from tests.commands import output, refusal, start
from tests.tablet import DESCRIPTOR, report
from trailpen.drivers import profiles
from trailpen.drivers.discovery import Tablet, TabletFinder
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid import link
from trailpen.drivers.hid.grab import event_nodes
from trailpen.drivers.hid.hid_file import parse_recording
from trailpen.drivers.reader import DeviceReader
from trailpen.drivers.source import open_hid


def opaque(page, report_id, size):
    return (
        b"\x06"
        + struct.pack("<H", page)
        + bytes([9, 1, 0xA1, 1, 0x85, report_id, 0x75, 8, 0x95, size - 1, 9, 1, 0x81, 2, 0xC0])
    )


HUION = {"vendor_id": 0x256C, "product_id": 0x61, "usage_page": 0xFF00, "usage": 1}
WACOM_PEN = DESCRIPTOR.replace(b"\x05\x0d", b"\x06\x0d\xff")


def test_discovery_finds_the_pen_and_leaves_the_keyboard_alone(tablet):
    finder = TabletFinder()
    assert finder.find() == [Tablet(tablet.source, "Stand-in tablet")]
    assert f"{tablet.source}\tStand-in tablet\tready" in output("devices")
    tablet.unplug()
    assert finder.find() == []


def test_on_windows_a_standard_pen_comes_through_the_desktop_and_a_makers_interface_directly(tablet):
    assert [found.source for found in TabletFinder("win32").find()] == ["desktop:Stand-in tablet"]
    tablet.pose_as(opaque(0xFF00, 8, 12), **HUION)
    assert TabletFinder("win32").find() == [Tablet(tablet.source, "Stand-in tablet")]


def test_a_missing_device_is_named(tablet):
    tablet.unplug()
    with pytest.raises(DeviceError, match=f"No tablet is connected at {tablet.path}"):
        open_hid(tablet.path)


@pytest.mark.parametrize(
    ("vendor_id", "remedy"), [(0x256C, "70-trailpen.rules"), (0x1209, 'idVendor}=="1209"')]
)
def test_a_device_that_may_not_be_opened_gets_its_udev_command(tablet, monkeypatch, vendor_id, remedy):
    def refuse(self, path):
        raise OSError("open failed")

    tablet.pose_as(DESCRIPTOR, vendor_id=vendor_id)
    monkeypatch.setattr(link.backend().device, "open_path", refuse)
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    (found,) = TabletFinder().find()
    assert remedy in found.problem
    assert found.problem.endswith("sudo udevadm control --reload")


def test_no_two_profiles_claim_one_tablet_and_the_udev_rule_covers_them_all():
    rules = (profiles.folder() / profiles.UDEV_RULES).read_text()
    assert all(f'ATTRS{{idVendor}}=="{profile.vendor_id}"' in rules for profile in profiles.profiles())
    assert all(profile.maximum for profile in profiles.profiles() if profile.layout)
    for a, b in combinations(profiles.profiles(), 2):
        same_ids = set(a.product_ids or ["any"]) & set(b.product_ids or ["any"])
        assert not (a.vendor_id == b.vendor_id and same_ids and a.firmware == b.firmware)


@pytest.mark.parametrize(
    ("descriptor", "listed", "switch", "data", "reading"),
    [
        pytest.param(
            opaque(0xFF00, 8, 12),
            HUION | {"201": "HUION_T209_1".encode("utf-16-le").hex()},
            [("string", 201), ("string", 200)],
            "08 81 e00d aca8 ff1f 01 00 0000",
            (69088, 43180, 8191, 3),
            id="Huion",
        ),
        pytest.param(
            opaque(0xFF0A, 2, 14),
            {"vendor_id": 0x28BD, "product_id": 0x944},
            [("output", "02b00400000000000000")],
            "02 a1 a829 e9b2 ff5f 0000 01 00 00 01",
            (76200, 45801, 16383, 3),
            id="XP-Pen Gen2",
        ),
        pytest.param(
            opaque(0x0D, 2, 10),
            {"vendor_id": 0x56A, "product_id": 0xB2},
            [("feature", "0202"), ("feature", "0400")],
            "02 e1 7710 594c ff c0 00 00",
            (60960, 45720, 1023, 2),
            id="Wacom Intuos3",
        ),
        pytest.param(
            opaque(0xFF00, 0xDC, 193),
            {"vendor_id": 0x56A, "product_id": 0x358},
            [],
            "dc 10 61 f8f200 c0a800 ff1f",
            (62200, 43200, 8191, 3),
            id="Wacom under its Windows driver",
        ),
    ],
)
def test_a_tablet_is_switched_on_and_its_far_corner_read_at_full_pressure(
    tablet, descriptor, listed, switch, data, reading
):
    tablet.pose_as(descriptor, **listed)
    with closing(open_hid(tablet.path)) as source:
        assert tablet.received() == switch
        tablet.send([bytes.fromhex(data)])
        assert source.read(5)[["x", "y", "pressure", "flags"]].tolist() == [reading]
    (mode,) = source.device.modes.values()
    assert (mode.x_range[1], mode.y_range[1], mode.pressure_range[1]) == reading[:3]
    assert min(source.device.size_mm) > 210


@pytest.mark.parametrize(
    ("descriptor", "listed", "switch"),
    [
        (DESCRIPTOR, HUION, []),
        (DESCRIPTOR, {"vendor_id": 0x28BD}, []),
        (WACOM_PEN, {"vendor_id": 0x56A}, [("feature", "0202")]),
    ],
)
def test_a_standard_pen_is_never_switched_off_and_wacoms_page_is_switched_on(
    tablet, descriptor, listed, switch
):
    tablet.pose_as(descriptor, **listed)
    with closing(open_hid(tablet.path)):
        assert tablet.received() == switch


def test_a_capture_of_an_unknown_tablet_holds_its_reports_and_no_serial_number(tablet, tmp_path):
    tablet.pose_as(descriptor := opaque(0xFF42, 1, 4), usage_page=0xFF42)
    assert output("devices", "--all") == f"{tablet.source}\tStand-in tablet\n"
    process = start("capture", "--source", tablet.source, "--out", file := tmp_path / "new.hid")
    assert process.stderr.readline().startswith("Capturing")
    tablet.send(sent := [bytes([1, n, 2, 3]) for n in range(50)])
    tablet.unplug()
    process.communicate()
    recording = parse_recording(file.read_text())
    assert (recording.identity.descriptor, [data for _, data in recording.reports]) == (descriptor, sent)
    assert "S-123" not in file.read_text()
    assert "already exists" in refusal("capture", "--source", tablet.source, "--out", file)
    assert "no HID device that can" in refusal(
        "capture", "--source", "hid:keyboard", "--out", tmp_path / "k.hid"
    )


def test_only_the_tablets_own_pen_and_touch_are_kept_from_the_desktop(tmp_path):
    inputs = {"event3": ("1-2/1-2:1.0", "1000003"), "event4": ("1-2/1-2:1.1", "260800000000003")}
    inputs |= {"event5": ("1-2/1-2:1.2", "0"), "event6": ("1-3/1-3:1.0", "3")}  # its keys; a touch screen
    for folder in ("class/input", "class/hidraw/hidraw1"):
        (tmp_path / "sys" / folder).mkdir(parents=True)
    for event, (interface, axes) in inputs.items():
        device = tmp_path / "sys/devices" / interface / "hid"
        (device / event / "device/capabilities").mkdir(parents=True)
        (device / event / "device/capabilities/abs").write_text(f"{axes}\n")
        (device.parent / "bInterfaceNumber").touch()
        (tmp_path / "sys/class/input" / event).symlink_to(device / event)
    (tmp_path / "sys/class/hidraw/hidraw1/device").symlink_to(tmp_path / "sys/devices/1-2/1-2:1.0/hid")
    assert [node.name for node in event_nodes("/dev/hidraw1", tmp_path)] == ["event3", "event4"]


def test_reports_are_stamped_on_arrival_and_all_delivered_before_an_unplug(tablet):
    sent = [report(n / 100, 0, 0.5) for n in range(20_000)]  # far more than a pipe holds
    with closing(DeviceReader(link.HidLink, tablet.path)) as reader:
        before_s = time.perf_counter()
        tablet.send(sent, period_s=0)
        tablet.unplug()
        received = []
        while len(received) < len(sent):
            received += reader.read(5)
        with pytest.raises(DeviceError, match="unplugged"):
            reader.read(5)
    times = [before_s, *(time_s for time_s, _ in received), time.perf_counter()]
    assert [data for _, data in received] == sent
    assert times == sorted(times)
