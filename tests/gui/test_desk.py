import numpy as np
import pytest

from tests.commands import result
from tests.gui.user import ink_pixels, texts
from tests.shared import DATA, needs_shared
from tests.tablet import report
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.app.files.sheets import find_sheet
from trailpen.app.recording.desk import Step
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.participants import Participant, save_participant
from trailpen.app.study.settings import Settings
from trailpen.app.study.sheets import adopt_sheet, sheets_to_give


def test_an_error_is_cued_noted_and_then_overruled_on_review(tablet, user, study):
    view, desk = user.sit_down(study)
    route = desk.sheet.route
    user.start_block(tablet)
    user.watch(tablet.draw, [*route[:2], route[4]])
    user.watch(tablet.send, [report(route[4].x_mm, route[4].y_mm, 0.5)] * 200)
    user.wait(lambda: view.cue.text() == "Wrong target: 5. Send the pen back to 2.")
    user.press("E")
    user.watch(tablet.draw, [route[4], *route[1:]])
    user.wait_for(Step.ENDED)
    assert (view.scores.errors.text(), desk.attempt.summary()["errors_pointed_out"]) == ("1", 1)

    user.press("V", "N", "X", "Return")
    assert user.dialog.problem.text() == "Give a reason for the change."
    user.type("only a glance")
    user.press("Return")
    assert (view.scores.errors.text(), desk.attempt.automatic.counts.errors) == ("0", 1)
    user.press("F", "Ctrl+G")
    assert texts(user.dialog).count("0 of 1 blocks (0%)") == 2


def test_a_block_that_stops_early_needs_a_reason_and_shows_no_time(tablet, user, study):
    view, desk = user.sit_down(study)
    user.start_block(tablet)
    user.watch(tablet.draw, desk.sheet.route[:3])
    user.wait(lambda: view.scores.due.text() == "4")
    user.press("M")
    user.wait(lambda: view.scores.due.text() == "5")
    user.press("Esc")
    user.wait_for(Step.ASKING_WHY)
    user.press("Space", "2")
    assert (view.scores.clock.text(), view.scores.reached.text()) == ("not finished", "4 / 8")
    assert desk.attempt.stop_reason == "cognitive"


def test_stopping_before_the_signal_shows_no_target_and_can_be_a_refusal(tablet, user, study):
    view, desk = user.sit_down(study)
    user.lay_sheet(tablet)
    user.press("Esc")
    user.wait_for(Step.ASKING_WHY)
    shown = view.canvas.grab().toImage()
    user.press("4")
    assert desk.attempt.why_invalid == "the person refused"
    user.press("R")
    assert view.canvas.grab().toImage() == shown


def test_on_a_moved_sheet_the_block_is_followed_to_its_end_where_the_sheet_lies(tablet, user, study):
    view, desk = user.sit_down(study)
    user.start_block(tablet)
    for at in range(7):
        user.watch(tablet.draw, desk.sheet.route[at : at + 2], 0.5, (11, 9))
        user.watch(tablet.rest, desk.sheet.route[at + 1], (11, 9))
    user.wait_for(Step.ENDED)
    assert (view.scores.reached.text(), view.scores.errors.text()) == ("8 / 8", "0")
    assert "The sheet had moved" in view.advice.text()


def test_with_no_tablet_the_desk_is_a_stopwatch_with_the_same_keys(user, window, study):
    window.open_study(study.access)
    window.workspace.start_visit(save_participant(study, Participant("P1")))
    desk = user.test.desk
    user.press("Space", "PgDown", "Space")
    user.wait_for(Step.AWAITING_SIGNAL)
    user.press("Space")
    user.wait(lambda: desk.recorder.live.score.elapsed_s > 5)
    user.press("E", "P", "E", "Return")
    user.wait_for(Step.ENDED)
    summary, conduct = desk.attempt.summary(), desk.attempt.block.conduct
    assert summary["completion_s"] == pytest.approx(conduct.finished_s - conduct.signal_s, abs=0.001)
    found = [summary[key] for key in ("source", "valid", "errors", "prompts_given")]
    assert found == ["stopwatch", True, 2, 1]
    user.press("O")
    user.wait(lambda: "Incomplete: part B not given" in texts(window.workspace.results))


def test_aligning_asks_for_the_cover_page(tablet, user, study):
    view, _ = user.sit_down(study)
    assert "cover page" in view.advice.text()
    user.press("Space")
    user.wait_for(Step.ALIGNING)
    assert "On the cover page, tap the centre of cross a" in view.advice.text()
    user.press("Esc")


@needs_shared
def test_a_real_run_goes_through_the_window_and_agrees_with_the_score_command(user, window, study):
    run, sheet_file = (DATA / "trails-real" / f"p1-20A.{ending}" for ending in ("csv", "sheet.json"))
    study.change_settings(Settings.of("classic"))
    adopt_sheet(study, find_sheet(str(sheet_file)))
    _, desk = user.sit_down(study, f"replay:{run}")
    user.test.picker.set_speed(20)
    user.press("PgDown", "Space")
    user.wait_for(Step.ENDED)
    expected = result("score", run, "--sheet", sheet_file)
    del expected["file"]
    assert {key: desk.attempt.summary()[key] for key in expected} == expected
    user.press("O")
    user.wait(lambda: "Scores" in texts(window.workspace.results))
    assert f"Part A: {expected['completion_s']:.1f} s; 1 error" in texts(window.workspace.results)


def test_the_patient_sees_no_other_name_and_one_key_hides_the_route(tablet, window, user, study):
    save_participant(study, Participant("P2", "Someone Else"))
    view, desk = user.sit_down(study)
    user.press("Ctrl+1")
    assert window.workspace.tabs.currentWidget() is user.test
    user.start_block(tablet)
    user.watch(tablet.draw, desk.sheet.route[:3])
    user.wait(lambda: view.scores.due.text() == "4")
    user.press("H")
    assert (len(ink_pixels(view.canvas)), view.scores.due.text()) == (0, "\N{EN DASH}")
    user.press("H")
    assert len(ink_pixels(view.canvas)) > 50


def test_stopwatch_scores_and_notes_need_no_tablet(user, study):
    view, desk = user.sit_down(study, "mouse")
    user.press("PgDown", "T")
    user.type("1:23", "", "2")
    user.press("Return", "N", "Down", "Down", "Return")
    assert (view.heading.text(), view.scores.errors.text()) == ("Part A: finished in 83.0 s", "2")
    assert desk.visit.limited_by == ["poor vision"]


def test_closing_the_window_during_a_block_keeps_it(tablet, window, user, study):
    _, desk = user.sit_down(study)
    user.start_block(tablet)
    before = desk.recorder.samples
    sent = tablet.draw(desk.sheet.route[:3])
    user.wait(lambda: desk.recorder.samples >= before + len(sent))
    assert window.close()
    assert [(b.status, b.samples) for b in blocks_of(study, desk.visit.id)] == [
        ("stopped", desk.recorder.samples)
    ]


def test_a_taught_sheet_is_corrected_and_then_aligned_on_its_own_targets(tablet, user, study):
    _, desk = user.sit_down(study)
    user.start_block(tablet)
    user.press("Esc")
    user.wait_for(Step.ASKING_WHY)
    user.press("5", "F", "Ctrl+T")
    dialog, paper = user.dialog, built_in_sheet("classic-A-practice").route
    user.type("Our sample")
    dialog.part.setCurrentIndex(0)
    user.click(dialog.tap_button)
    user.wait(lambda: dialog.pen)
    for target in paper:
        tablet.tap(target.x_mm, target.y_mm)
    user.wait(lambda: not dialog.is_listening)
    dialog.editor.table.item(2, 4).setText("7,5")
    user.press("Return")
    taught = sheets_to_give(study)[0]
    assert (taught.name, taught.marks_mm, taught.route[2].radius_mm) == ("Our sample", (), 7.5)
    found, true = (np.array([(t.x_mm, t.y_mm) for t in targets]) for targets in (taught.route, paper))
    assert found == pytest.approx(true, abs=0.11)

    user.window.workspace.start_visit(desk.participant)
    user.press("Space")
    user.start_block(tablet)
    user.watch(tablet.draw, paper)
    user.wait_for(Step.ENDED)
    assert user.test.desk.attempt.completed
