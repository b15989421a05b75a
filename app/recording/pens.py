"""Opening a source by the name that the user gives it, such as `hid:/dev/hidraw3`."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from trailpen.analysis.trail.alignment import Alignment
from trailpen.analysis.trail.sheet import Shapes, Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import InputError, naming
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.files.traces import read_recording, read_trace
from trailpen.app.study.blocks import Setup
from trailpen.app.study.study import Study
from trailpen.app.study.tablets import remembered
from trailpen.drivers.discovery import DESKTOP
from trailpen.drivers.hid.replay import Replay
from trailpen.drivers.hid.reports import Recording
from trailpen.drivers.hid.virtual_tablet import (
    AREA_MM,
    FILE_TABLET,
    NO_PRESSURE_TABLET,
    PAPER_TABLET,
    VirtualTablet,
)
from trailpen.drivers.pen import Source
from trailpen.drivers.simulation.drawing import draw
from trailpen.drivers.simulation.person import PROFILES, Person, invent_person
from trailpen.drivers.source import DecodedSource, open_hid, open_pendo, open_replay, open_serial

#: Virtual tablets speak in the page's own coordinates.
ON_PAGE = Alignment.scaling(*AREA_MM)
MOUSE = "mouse"
TABLETS = ("hid", "serial", "pendo", DESKTOP)


@dataclass(frozen=True)
class Pen:
    source: Source
    setup: Setup
    #: When a replayed file's clock was set back, on the samples' clock.
    resets_s: tuple[float, ...] = ()

    @property
    def is_tablet(self) -> bool:
        return self.setup.source in TABLETS

    @property
    def is_live(self) -> bool:
        return self.is_tablet or self.setup.source == MOUSE

    def aligned(self, alignment: Alignment) -> Pen:
        return replace(self, setup=replace(self.setup, alignment=alignment))

    def as_remembered(self, study: Study) -> Pen:
        """With the alignment and threshold that the study holds for its tablet."""
        alignment, threshold = remembered(study, self.setup.device)
        setup = replace(self.setup, alignment=self.setup.alignment or alignment, threshold=threshold)
        return replace(self, setup=setup)


def open_pen(
    name: str,
    sheet: Sheet,
    seed: int = 0,
    speed: Callable[[], float] = lambda: 1.0,
    units: PenFormat | None = None,
) -> Pen:
    """`sheet` and `seed` are for a simulated participant; `speed` is for anything but a live pen."""
    kind, _, detail = name.partition(":")
    protocol, _, port = detail.partition(":")
    if kind == "hid" and detail:
        source = open_hid(detail)
        return Pen(source, Setup("hid", source.device, None))
    if kind == "serial" and port:
        source = open_serial(protocol.lower(), port)
        return Pen(source, Setup("serial", source.device, None))
    if kind == "pendo" and detail:
        source = open_pendo(detail)
        return Pen(source, Setup("pendo", source.device, None))
    if kind == "replay" and detail.lower().endswith(".hid"):
        with naming(Path(detail)):
            source = open_replay(read_recording(Path(detail)), speed)
        return Pen(source, Setup("replay", source.device, None))
    if kind == "replay" and detail:
        trace = read_trace(Path(detail), units or PenFormat(), sheet.page_mm)
        tablet = tablet_for(trace)
        replay = Replay(tablet.speak(trace.time_s, trace.xy_mm, trace.pressure), speed)
        source = DecodedSource(replay, tablet.decoder())
        return Pen(source, Setup("replay", source.device, ON_PAGE), trace.resets_s)
    if kind == "simulate":
        source = open_replay(simulated_recording(simulated_person(detail, seed), sheet, seed), speed)
        return Pen(source, Setup("simulate", source.device, ON_PAGE))
    if kind in (DESKTOP, MOUSE):
        raise InputError(f"The source {kind} works in the window only. Run `trailpen` with no command.")
    raise InputError(
        f"{name!r} is not a source. Use hid:PATH, serial:PROTOCOL:PORT, pendo:LIBRARY, replay:FILE or "
        "simulate:PROFILE."
    )


def tablet_for(trace: Trace) -> VirtualTablet:
    """The virtual tablet that speaks a file's trace."""
    return NO_PRESSURE_TABLET if np.isnan(trace.pressure).any() else FILE_TABLET


def seed_of(text: str) -> int:
    """The same participant ID gives the same simulated person."""
    return zlib.crc32(text.encode(errors="replace"))


def simulated_person(profile: str, seed: int) -> Person:
    if profile.lower() not in PROFILES:
        raise InputError(f"No simulated profile is named {profile!r}. Choose one of: {', '.join(PROFILES)}.")
    return invent_person(profile.lower(), np.random.default_rng(seed))


def simulated_recording(person: Person, sheet: Sheet, seed: int) -> Recording:
    rng = np.random.default_rng([seed, seed_of(sheet.fingerprint)])
    drawing = draw(person, Shapes(sheet.route).centres_mm, Shapes(sheet.distractors).centres_mm, rng)
    return PAPER_TABLET.speak(drawing.time_s, drawing.xy_mm, drawing.pressure)
