import re

import numpy as np
import pytest

from tests.commands import PASSPHRASE
from tests.gui.user import ink_pixels, texts
from tests.shared import DATA, needs_shared
from trailpen.app.gui.canvas import Canvas
from trailpen.app.recording.desk import Step
from trailpen.app.study.participants import list_participants


def test_register_align_four_blocks_and_result_from_hid_bytes_and_keys_alone(
    tablet, window, user, cohort_study
):
    user.sign_in("Alt+O", cohort_study.access.folder, PASSPHRASE)
    workspace = window.workspace
    user.press("Ctrl+4", "Alt+T")
    user.wait(lambda: workspace.model.view.table.rowCount() >= 5)

    user.press("Ctrl+1", "Alt+N")
    user.type("P-001", "<b>Li</b>", "1950", "", "12")
    user.press("Alt+V")
    view, desk = user.test.view, user.test.desk
    banner = ["Study: clinic", "Participant: P-001 · <b>Li</b> · 1950", "Pen: Stand-in tablet"]
    assert [text.text() for text in workspace.banner_texts] == banner
    assert view.heading.text() == "Who is at the desk?"

    user.press("Space", "Space")
    user.wait_for(Step.ALIGNING)
    for mark in desk.sheet.marks_mm[::-1]:
        tablet.tap(*mark)
    user.wait(lambda: "do not match" in view.problem.text())
    user.press("Esc")

    for sheet in desk.sheets:
        user.start_block(tablet)
        user.watch(tablet.draw, sheet.route[:3])
        user.wait(lambda: view.scores.due.text().endswith("4"))
        assert view.scores.pressure.bar.value() == 50
        assert len(ink_pixels(view.canvas)) > 50
        recorder = desk.recorder
        user.watch(tablet.draw, sheet.route[2:])
        user.wait(lambda sheet=sheet: view.heading.text().startswith(f"{sheet.title}: finished"))
        assert recorder.live.score == desk.attempt.score
        user.press("Space")

    assert workspace.results.result is None
    user.press("O")
    user.wait(lambda: workspace.results.result)
    blocks = workspace.results.result.blocks
    assert [block.scored.counts.targets_reached for block in blocks] == [8, 25, 8, 25]
    assert not any(block.scored.score.sheet_moved or block.scored.score.early_start for block in blocks)
    assert [block.features["pressure_mean"] for block in blocks] == pytest.approx([0.5] * 4, abs=1e-3)
    shown = re.search(r"Healthy (\d+)% · MCI (\d+)% · Alzheimer's (\d+)%", " ".join(texts(workspace.results)))
    assert sum(map(int, shown.groups())) == pytest.approx(100, abs=1)
    assert workspace.results.result.screen.forest.scope.kind != "full"  # this is another tablet


@needs_shared
def test_a_real_wacom_circle_is_drawn_live_and_in_the_results(window, user, study):
    view, desk = user.sit_down(study, f"replay:{DATA}/hid/streams/wacom_pth660_pen_ccw_circle.hid")
    user.test.picker.set_speed(5)
    user.press("Space")
    user.wait(lambda: desk.recorder and len(ink_pixels(view.canvas)) > 50)
    user.wait_for(Step.ENDED)
    user.press("O")
    user.wait(lambda: window.workspace.results.result)
    user.press("Alt+A")
    ink = ink_pixels(window.workspace.results.findChild(Canvas))
    radii = np.hypot(*(ink - (ink.min(axis=0) + ink.max(axis=0)) / 2).T)
    assert radii.mean() > 30
    assert radii.std() < 0.15 * radii.mean()


def test_a_new_study_shows_its_recovery_key_and_asks_for_a_tablet(window, user, tmp_path):
    dialog = user.sign_in("Alt+N", tmp_path / "new", PASSPHRASE, "a slip of the finger")
    assert "differ" in dialog.problem.text()
    user.press("Esc")
    key = user.sign_in("Alt+N", tmp_path / "new", PASSPHRASE, PASSPHRASE).recovery_key
    user.press("Esc")
    assert key in texts(user.dialog)
    user.type(key[:-1])
    assert key not in texts(user.dialog)
    user.press("Return")
    assert not (tmp_path / "new").exists()
    user.type(key[-1].lower())
    user.press("Return")
    participants = window.workspace.participants
    user.click(participants.visit_button)
    assert "needs an ID" in participants.problem.text()
    participants.form.code.setText("P1")
    user.click(participants.visit_button)
    user.press("Space")
    assert "There is no tablet" in user.test.view.advice.text()


def test_a_wrong_passphrase_is_told_in_the_dialog(window, user, study):
    assert "passphrase is wrong" in user.sign_in("Alt+O", study.access.folder, "guess").problem.text()
    assert window.workspace is None
    user.press("Esc")


def test_a_duplicate_and_typing_over_someone_are_each_warned_of_once(window, user, study):
    def save(code, name, born):
        for field, text in ((tab.form.code, code), (tab.form.name, name), (tab.form.born, born)):
            field.setText(text)
        user.click(tab.save_button)
        return tab.problem.text(), [participant.code for participant in list_participants(study)]

    window.open_study(study.access)
    tab = window.workspace.participants
    assert save("P1", "Zoë Müller", "1950") == ("", ["P1"])
    warning, codes = save("P2", "王芳", "1948")
    assert ("would overwrite P1" in warning, codes) == (True, ["P1"])
    user.click(tab.new_button)
    warning, codes = save("P3", "Muller, Zoe", "1950-02-03")
    assert ("registered already, as P1" in warning, codes) == (True, ["P1"])
    assert save("P3", "Muller, Zoe", "1950-02-03") == ("", ["P1", "P3"])
    tab.search.setText("p1")
    assert tab.form.code.text() == "P1"
    tab.search.setText("nobody")
    assert tab.form.code.text() == ""


def test_the_demo_plays_a_visit_through_to_a_marked_screen(window, user, demo_study):
    window.start_demo(demo_study.access.folder, speed=500)
    user.wait(lambda: window.workspace and window.workspace.results.result)
    assert any(text.startswith("Simulated") for text in texts(window.workspace.results))
    for at in range(window.workspace.tabs.count()):
        window.workspace.tabs.setCurrentIndex(at)
        assert window.minimumSizeHint().boundedTo(window.size()) == window.minimumSizeHint()
    assert (window.width(), window.height()) == (1340, 690)
