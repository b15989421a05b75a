"""Reviewing a score in the window."""

import pytest
from PySide6.QtCore import QPointF, Qt

from tests.gui.user import texts
from tests.recording import import_case
from trailpen.app.gui.review.dialog import ReviewDialog
from trailpen.app.study.blocks import blocks_of


def open_review(user, study, name):
    visit = import_case(study, name)
    user.window.open_study(study.access)
    ReviewDialog(user.window, study, blocks_of(study, visit.id)[0]).open()
    user.wait(lambda: user.dialog)
    return user.dialog, lambda: blocks_of(study, visit.id)[0].review


def test_a_result_opens_review_on_its_doubts_and_one_key_settles_each(user, window, study):
    visit = import_case(study, "A-pauses-beside-wrong")
    window.open_study(study.access)
    window.workspace.show_result(visit.id)
    results = window.workspace.results
    user.wait(lambda: "Needs review: part A" in texts(results))
    user.press("Alt+R")
    dialog = user.dialog
    assert dialog.doubt.question.text() == "Doubt 1 of 3. Did the line go to 19 by mistake?"
    assert [reading.text().split(":")[0] for reading in dialog.doubt.readings] == ["No error", "An error"]
    user.press("2", "Return")
    assert "still open" in dialog.problem.text()
    user.press("1", "1", "Return")
    user.wait(lambda: "Incomplete: part B not given" in texts(results))
    assert results.result.parts["a"].scored.counts.errors == 1


def test_a_click_on_the_plot_seeks_and_the_keys_still_work(user, qtbot, study):
    dialog, saved = open_review(user, study, "A-turn-7mm-short")
    plots = dialog.player.plots
    spot = plots.canvas.mapFromScene(plots.canvas.getItem(0, 0).vb.mapViewToScene(QPointF(10, 50)))
    qtbot.mouseClick(plots.canvas.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    assert dialog.player.time_s == pytest.approx(10, abs=0.2)
    clicked_s = dialog.player.time_s
    user.press("Right")
    dialog.valid.setFocus()
    user.press("S")
    dialog.reason.setFocus()
    user.type("Started 1 or 2 times")
    user.press("Return")
    assert (saved().score.start_s, saved().reason) == (pytest.approx(clicked_s + 0.1), "Started 1 or 2 times")


def test_escape_asks_before_it_discards(user, study):
    dialog, saved = open_review(user, study, "A-overshoot-through-wrong")
    user.press("N", "X", "Esc")
    assert user.dialog.windowTitle() == "Discard the review?"
    user.press("Esc")
    assert user.dialog is dialog
    assert dialog.draft.score.mistakes == ()
    user.press("Esc", "Return")
    assert (user.dialog, saved()) == (None, None)


def test_a_review_that_makes_a_test_unfinished_asks_why(user, study):
    dialog, saved = open_review(user, study, "A-turn-7mm-short")
    user.press(*["Down"] * 30, "Up", "X")
    dialog.reason.setText("Never got there")
    user.press("Return")
    assert (saved(), "Choose why" in dialog.problem.text()) == (None, True)
    user.press("Down", "Down", "Return")
    assert saved().score.counts.targets_reached == 24


def test_the_list_of_scores_to_review_leads_to_each(user, window, study):
    import_case(study, "A-examiner-points")
    import_case(study, "A-turn-7mm-short", "P2")
    window.open_study(study.access)
    user.press("Ctrl+R")
    listing = user.dialog
    user.wait(lambda: listing.blocks.rowCount())
    assert (listing.blocks.rowCount(), listing.blocks.item(0, 0).text()) == (1, "P1")
    user.press("Return", "1", "Return")
    user.wait(lambda: listing.note.text() == "No score needs review.")
    user.press("Esc")
