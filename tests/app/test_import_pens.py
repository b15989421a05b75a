from dataclasses import replace

import numpy as np
import pytest

from tests.commands import result
from tests.shared import DATA, needs_shared
from tests.traces import TRAILS
from trailpen.app.errors import InputError
from trailpen.app.files.pen_format import PenFormat
from trailpen.app.files.sheets import find_sheet
from trailpen.app.files.traces import read_trace
from trailpen.app.imports.pens import PenOptions, import_pen_files
from trailpen.app.operations.scores import score_block
from trailpen.app.recording.pens import open_pen
from trailpen.app.recording.tracing import Tracer
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.participants import list_participants
from trailpen.app.study.visits import all_visits

SHEET = str(TRAILS / "clean.sheet.json")
OPTIONS = PenOptions("P1", SHEET, "2021-04-03", PenFormat(1000, 10_000, "ms", flip_y=True))


@pytest.fixture
def svc(tmp_path):
    """The clean trail, from a tablet whose y runs up."""
    rows = np.loadtxt(TRAILS / "clean.csv", delimiter=",", skiprows=1)
    lines = [
        f"{x * 1000:.0f} {(297 - y) * 1000:.0f} {t * 1000 + 7e6:.0f} {int(p > 0)} 0 0 {p * 10_000:.0f}"
        for t, x, y, p in rows
    ]
    (path := tmp_path / "Lim_1951.svc").write_text("\n".join([str(len(rows)), *lines]))
    return path


@pytest.fixture
def touch(tmp_path):
    """The clean trail with no pressure, on a clock that starts again after 1,500 samples."""
    rows = np.loadtxt(TRAILS / "clean.csv", delimiter=",", skiprows=1)
    rows = rows[rows[:, 3] > 0, :3]
    rows[1500:, 0] -= rows[1500, 0]
    np.savetxt(path := tmp_path / "touch.csv", rows, "%.4f", ",", header="seconds,x,y", comments="")
    return path


def test_missing_pressure_and_a_clock_reset_are_stored(study, touch):
    given = PenFormat(counts_per_mm=1)
    import_pen_files(study, [touch], replace(OPTIONS, format=given))
    (block,) = blocks_of(study, all_visits(study)[0].id)
    scored = score_block(study, block)
    assert scored.trace.down.any()
    assert np.isnan(scored.trace.pressure[scored.trace.down]).all()
    assert block.actions == ((read_trace(touch, given).time_s[1500], "clock reset"),)
    assert "clock_lost_time" in [doubt.question.code for doubt in scored.score.doubts]


def test_a_recording_without_pressure_is_known_in_other_units(study, touch):
    import_pen_files(study, [touch], replace(OPTIONS, format=PenFormat(1)))
    with pytest.raises(InputError, match="with other units or axes"):
        import_pen_files(study, [touch], replace(OPTIONS, format=PenFormat(2, flip_y=True)))


def test_a_replay_keeps_missing_pressure_and_a_clock_reset(touch):
    pen = open_pen(f"replay:{touch}", find_sheet(SHEET), units=PenFormat(1))
    trace = Tracer(pen.setup).feed(pen.source.read(0))
    assert trace.down.tolist() == [True]
    assert np.isnan(trace.pressure[0])
    assert len(pen.aligned(pen.setup.alignment).resets_s) == 1


def test_the_command_stores_a_scored_block_and_nothing_of_the_files_name(study, svc):
    (block,) = result(
        *("import-pen", svc, "--study", study.access.folder, "--participant", "P1", "--sheet", SHEET),
        *("--counts-per-mm", 1000, "--max-pressure", 10_000, "--time-unit", "ms", "--flip-y"),
        *("--date", "2021-04-03"),
    )["blocks"]
    assert (block["status"], block["samples"], block["sheet_moved"]) == ("completed", 3593, False)
    assert block["completion_s"] == pytest.approx(34.53)
    (visit,), (person,) = all_visits(study), list_participants(study)
    assert (str(visit.day), person.research_consent) == ("2021-04-03", False)
    assert "Lim_" not in repr([visit, person, blocks_of(study, visit.id)])


def test_a_preview_or_a_bad_file_stores_nothing(study, svc, tmp_path):
    assert import_pen_files(study, [svc], OPTIONS, preview=True).added["blocks"] == 1
    with pytest.raises(InputError, match="absent"):
        import_pen_files(study, [svc, tmp_path / "absent.svc"], OPTIONS)
    assert list_participants(study) == []


def test_a_recording_is_stored_once_and_never_for_someone_erased(study, svc):
    assert import_pen_files(study, [svc, svc], OPTIONS).added["blocks"] == 1
    assert not import_pen_files(study, [svc], replace(OPTIONS, day=None)).alters
    for change in ({"day": "2021-04-04"}, {"sheet": "shape-B"}, {"format": PenFormat(500, 20_000, "ms")}):
        with pytest.raises(InputError, match=r"stored as .* of 2021-04-03"):
            import_pen_files(study, [svc], replace(OPTIONS, **change))
    erase_participant(study, *list_participants(study))
    with pytest.raises(InputError, match="erased"):
        import_pen_files(study, [svc], OPTIONS)


@needs_shared
def test_a_real_recording_comes_back_from_the_study_as_it_was_read(study):
    path, given = DATA / "pen-files/openhandwrite/90.eptxyp", PenFormat(100, 1024, "ms")
    import_pen_files(study, [path], PenOptions("P1", "shape-A", format=given))
    (block,) = blocks_of(study, all_visits(study)[0].id)
    stored, read = score_block(study, block).trace, read_trace(path, given)
    assert block.samples == 13_783
    assert stored.xy_mm[stored.down] == pytest.approx(read.xy_mm[read.down])
