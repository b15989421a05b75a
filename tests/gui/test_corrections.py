"""Putting mistakes right in the window, and working with a linked desk."""

from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER
from tests.desks import timed_at_the_desk
from tests.gui.user import texts
from trailpen.app.bundles.exchange import exchange
from trailpen.app.bundles.linking import link_desk
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.tables import import_table
from trailpen.app.operations.changes import history_of
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.study import blocks
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.clock import today
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.labels import typed_labels
from trailpen.app.study.participants import Participant, get_participant, list_participants, save_participant
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.visits import add_past_visit, visits_of

ANN = Participant("P1", "Ann Quorn", "1950")


@pytest.fixture
def people(study, window):
    save_participant(study, ANN)
    window.open_study(study.access)
    window.workspace.participants.show_participant(ANN)
    return window.workspace.participants


@pytest.fixture
def other(study, tmp_path):
    (share := tmp_path / "share").mkdir()
    with Study(create_study(tmp_path / "other", USER, PASSPHRASE)[0]) as other:
        link_desk(other, share, link_desk(study, share).key)
        yield other


def test_a_past_visit_is_entered_corrected_withdrawn_and_put_back(study, people, user):
    user.press("Alt+P")
    user.type("2021-03-27", "40", "1")
    user.press("Return", "Alt+E")
    user.dialog.day.setText("2022-03-27")
    user.dialog.lines[0]["time"].setText("1:05")
    user.press("Return")
    assert "reason" in user.dialog.problem.text()
    user.press("Alt+R")
    user.type("Misread")
    user.press("Return")
    (visit,) = visits_of(study, ANN.id)
    (block,) = blocks_of(study, visit.id)
    assert (visit.day, block.typed.completion_s, block.typed.errors) == (date(2022, 3, 27), 65, 1)
    for key, count in (("Alt+W", 0), ("Alt+B", 1)):
        user.press(key)
        user.type("Checked")
        user.press("Return")
        assert len(visits_of(study, ANN.id)) == count
    user.press("Alt+A")
    shown = user.dialog.table
    assert ["Part A time", "40", "65", "Misread"] in [
        [shown.item(row, at).text() for at in range(3, 7)] for row in range(shown.rowCount())
    ]
    user.press("Esc")


def test_replacing_a_detail_needs_a_reason_and_filling_one_in_does_not(study, people, user):
    people.form.education.setText("12")
    user.click(people.save_button)
    people.form.born.setText("1951")
    user.click(people.save_button)
    assert get_participant(study, ANN.id).born == "1950"
    user.type("Her passport")
    user.press("Return")
    changes = [line[3:] for line in history_of(study, ANN.id)]
    assert ("education", "", "12", "") in changes
    assert ("born", "1950", "1951", "Her passport") in changes


def test_joining_two_records_leads_to_the_choice_between_their_details(study, people, user):
    kept = save_participant(study, Participant("P2", "Ann Quorn", "1952"))
    user.press("Alt+J")
    user.type("P2", "Registered twice")
    user.press("Return")
    user.wait(lambda: user.dialog and "1950" in texts(user.dialog))
    place = [text for text in texts(user.dialog) if text in ("1950", "1952")].index("1950")
    user.press(f"Alt+{place + 1}", "Esc")
    assert [(one.id, one.born) for one in list_participants(study)] == [(kept.id, "1950")]


def test_a_clock_that_has_jumped_is_queried_before_the_visit(study, people, user):
    study.db.run("UPDATE study SET created_at = '2001-01-01T00:00:00+00:00'")
    user.press("Alt+V")
    user.type("2001-01-01")
    user.press("Return")
    assert user.test.desk is None
    user.dialog.day.setText(str(today()))
    user.press("Return")
    assert user.test.desk.participant == ANN


def test_labels_are_confirmed_and_an_import_is_undone(study, people, user, window, tmp_path):
    (path := tmp_path / "t.csv").write_text("ID,date,group\nP7,2021-03-27,Larkspur")
    import_table(study, path, TableOptions())
    user.press("Ctrl+6", "Alt+L", "Space", "Return")
    assert typed_labels(study) == {"Larkspur": True}
    actions = window.menuBar().actions()[0].menu().actions()
    next(action for action in actions if action.text().startswith("&Undo")).trigger()
    user.type("Wrong file")
    user.press("Return")
    user.wait(lambda: "participants 1" in user.dialog.report.toPlainText())
    user.press("Return")
    user.wait(lambda: not user.dialog)
    assert list_participants(study) == [ANN]


def test_a_linked_desks_visit_and_erasure_appear_unasked(study, other, window, user, monkeypatch):
    monkeypatch.setattr("trailpen.app.gui.linking.exchanges.INTERVAL_MS", 100)
    save_participant(other, ANN)
    exchange(other)
    window.open_study(study.access)
    people = window.workspace.participants
    user.wait(people.table.rowCount)
    people.table.selectRow(0)
    visit = add_past_visit(other, ANN.id, date(2021, 3, 27))
    correct(other, ANN.id, visit.id, {"a_time": "40"}, "From the file")
    exchange(other)
    user.wait(people.visits.table.rowCount)
    assert any("Last exchange: " in text for text in texts(window.workspace))
    erase_participant(other, ANN)
    exchange(other)
    user.wait(lambda: not people.table.rowCount())
    assert "Erased at another desk, and so here: P1" in user.dialog.text()
    assert (people.participant, people.form.name.text()) == (None, "")


def test_a_withdrawal_is_saved_by_enter_and_is_not_dropped_unasked(study, people, user):
    people.show_participant(save_participant(study, ANN.with_consent(True)))
    people.form.consent.setFocus()
    user.press("Space", "Alt+N", "Alt+N", "Ctrl+F")
    user.type("Someone else")
    assert "not saved" in people.problem.text()
    assert not user.window.sign_out()
    people.form.consent.setFocus()
    user.press("Return")
    stored = get_participant(study, ANN.id)
    assert (stored.research_consent, stored.consent_date) == (False, str(today()))


def test_a_time_from_the_desks_own_stopwatch_is_corrected(study, people, user):
    visit = add_past_visit(study, ANN.id, date(2021, 3, 27))
    block_id = timed_at_the_desk(study, visit.id)
    draft = Reviewing(study, blocks.get_block(study, block_id))
    draft.move_end(85)  # from the first action, so at 90 on the clock
    assert draft.score.counts.completion_s == 80
    people.refresh()
    user.press("Alt+E")
    assert [lines["time"].text() for lines in user.dialog.lines] == ["", "95.3"]
    user.dialog.lines[1]["time"].setText("90")
    user.dialog.reason.setText("Pressed late")
    user.press("Return")
    (block,) = blocks_of(study, visit.id)
    assert (block.typed.completion_s, block.typed.errors) == (90, 1)
    assert ("b_time", "95.3", "90", "Pressed late") in [line[3:] for line in history_of(study, ANN.id)]
