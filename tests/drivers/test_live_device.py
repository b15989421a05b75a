import time
from contextlib import closing

import pytest

from tests.tablet import report
from trailpen.drivers.errors import DeviceError
from trailpen.drivers.hid.discovery import Tablet, find_tablets
from trailpen.drivers.hid.reader import DeviceReader


def test_discovery_finds_the_pen_and_leaves_the_keyboard_alone(tablet):
    assert find_tablets() == [Tablet(tablet.path, "Stand-in tablet")]
    tablet.unplug()
    assert find_tablets() == []


def test_a_missing_device_is_named(tablet):
    tablet.unplug()
    with pytest.raises(DeviceError, match=f"No tablet is connected at {tablet.path}"):
        DeviceReader(tablet.path)


def test_reports_are_stamped_on_arrival_and_all_delivered_before_an_unplug(tablet):
    sent = [report(n / 100, 0, 0.5) for n in range(20_000)]  # far more than a pipe holds
    with closing(DeviceReader(tablet.path)) as reader:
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
