"""Decoding HID reports, against hid-tools."""

from functools import partial

from tests.benchmarks.timing import seconds, simulated_trace
from trailpen.drivers.hid.decoder import HidDecoder
from trailpen.drivers.hid.virtual_tablet import PAPER_TABLET


def run(rng, folder):
    from hidtools.hid import ReportDescriptor

    def peer(reports):
        for _, data in reports:
            for field in descriptor.get(data[0], len(data)):
                field.get_values(data)

    trace = simulated_trace(rng, 60_000)
    recording = PAPER_TABLET.speak(trace.time_s, trace.xy_mm, trace.pressure)
    decoder = HidDecoder(recording.identity)
    descriptor = ReportDescriptor.from_bytes(list(recording.identity.descriptor))
    for size, repeats in ((2, 500), (200, 50), (60_000, 3)):
        reports = recording.reports[:size]
        ours, theirs = (seconds(partial(work, reports), repeats) for work in (decoder.feed, peer))
        yield f"{size:,} reports", f"{1000 * ours:.3f} ms; hid-tools takes {theirs / ours:.1f} times as long"
