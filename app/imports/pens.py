"""Importing pen files as blocks. Only their samples are kept: nothing of their names or metadata."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import numpy as np

from trailpen.analysis.trail.scoring import score_trace
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.trace import Trace
from trailpen.app.errors import InputError
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.files.sheets import find_sheet
from trailpen.app.files.traces import read_trace
from trailpen.app.imports import dates
from trailpen.app.imports.report import Report, run_import
from trailpen.app.operations.scores import score_block
from trailpen.app.progress import Progress, quiet
from trailpen.app.recording.pens import ON_PAGE, tablet_for
from trailpen.app.study import blocks
from trailpen.app.study.clock import check_clock, today
from trailpen.app.study.marks import is_erased_code
from trailpen.app.study.participants import Participant, find_participant, save_participant, tidy
from trailpen.app.study.study import Study
from trailpen.app.study.visits import Visit, add_visit, start_of, visits_of
from trailpen.drivers.packet import Flag
from trailpen.drivers.pen import Samples, is_set


@dataclass(frozen=True)
class PenOptions:
    code: str
    #: Or else a built-in sheet's name, or a sheet file's.
    sheet: Sheet | str
    day: str | None = None
    format: PenFormat = field(default_factory=PenFormat)


def import_pen_files(
    study: Study,
    paths: Sequence[Path],
    options: PenOptions,
    preview: bool = False,
    progress: Progress = quiet,
) -> Report:
    """All or nothing. Without a day, they are filed under today, and the report says so."""
    study.require("research")
    sheet = find_sheet(options.sheet) if isinstance(options.sheet, str) else options.sheet
    day = dates.stated_day(options.day) if options.day else None
    traces: list[Trace] = []
    for path in paths:
        progress("Reading the files", len(traces) / len(paths) / 2)
        traces.append(read_trace(path, options.format, sheet.page_mm))

    def store(report: Report, progress: Progress) -> None:
        person = _participant(study, options.code, report)
        for done, (path, trace) in enumerate(zip(paths, traces, strict=True)):
            progress("Scoring the recordings", (1 + done / len(paths)) / 2)
            tablet = tablet_for(trace)
            decoder = tablet.decoder()
            _, samples = decoder.decode(tablet.speak(trace.time_s, trace.xy_mm, trace.pressure).reports)
            if not (twin := _twin(study, person, samples)):
                setup = blocks.Setup("replay", decoder.device, ON_PAGE)
                block = _store(study, _visit(study, person, day, report), sheet, setup, trace, samples)
                report.added["blocks"] += 1
                if tablet.max_pressure is None:
                    report.note("A recording has no pressure, so its pressure features are missing.")
                if trace.resets_s:
                    report.note("A recording's clock was set back, so an unknown time is missing from it.")
                report.blocks.append({"file": str(path)} | score_block(study, block).summary())
                continue
            visit, block, alike = twin
            if alike and block.sheet.fingerprint == sheet.fingerprint and day in (None, visit.day):
                report.skipped["recordings that the study has"] += 1
            else:
                how = "" if alike else ", with other units or axes"
                report.conflicts.append(f"{path}: it is stored as {block.sheet.name} of {visit.day}{how}.")

    return run_import(study, store, ", ".join(map(str, paths)), preview, progress)


def _participant(study: Study, code: str, report: Report) -> Participant:
    if person := find_participant(study, code):
        return person
    if is_erased_code(study.db, tidy(code)):
        raise InputError(f"{code} was erased from this study, so their recordings are not imported.")
    report.added["participants"] += 1
    report.note(f"{code} is new to the study, and has no research consent.")
    return save_participant(study, Participant(code))


def _visit(study: Study, person: Participant, day: date | None, report: Report) -> Visit:
    if not day:
        check_clock(study)
        day = today()
        report.note(f"No date was given, so the recordings are filed under today, {day}.")
    if day.isoformat() < person.born:
        raise InputError(f"{day} comes before the birth of {person.code}. Correct the date.")
    if same_day := [visit for visit in visits_of(study, person.id) if visit.day == day]:
        return same_day[0]
    report.added["visits"] += 1
    return add_visit(study, person.id, start_of(day))


def _twin(study: Study, person: Participant, samples: Samples) -> tuple[Visit, blocks.Block, bool] | None:
    """Where the person already has this recording, and whether it was read in the same way."""
    for visit in visits_of(study, person.id):
        for block in blocks.blocks_of(study, visit.id):
            if block.samples == len(samples):
                held = blocks.load_samples(study, block.id)
                alike = np.array_equal(held, samples)
                if alike or _is_same_drawing(held, samples):
                    return visit, block, alike
    return None


def _is_same_drawing(old: Samples, new: Samples) -> bool:
    """Whatever the units and axes, pressure rises and falls at the same samples, or else the pen's pace."""
    if old["pressure"].any():
        old_turns, new_turns = (np.sign(np.diff(one["pressure"])) for one in (old, new))
        return np.array_equal(old_turns, new_turns) and len(np.unique(old["pressure"])) > 2
    drawn = is_set(old, Flag.TIP)
    old_moves, new_moves = (np.abs(np.diff((one["x"] + 1j * one["y"])[drawn])) for one in (old, new))
    if not (old_moves.any() and new_moves.any()):
        return False
    return np.allclose(old_moves / old_moves.mean(), new_moves / new_moves.mean(), atol=0.02)


def _store(
    study: Study, visit: Visit, sheet: Sheet, setup: blocks.Setup, trace: Trace, samples: Samples
) -> blocks.Block:
    block_id = blocks.add_block(study, visit.id, sheet, setup, False, started_at=visit.started_at)
    blocks.append_samples(study, block_id, samples)
    for time_s in trace.resets_s:
        blocks.add_action(study, block_id, blocks.Action(time_s, "clock reset"))
    score = score_trace(trace, sheet, blocks.get_block(study, block_id).conduct).score
    status: blocks.Status = "stopped" if score.counts.completion_s is None else "completed"
    blocks.end_block(study, block_id, status, float(trace.time_s.max()))
    return blocks.get_block(study, block_id)
