"""Undoing an import, and running one again to update."""

from datetime import date

import pytest

from tests.commands import result
from tests.desks import picture
from tests.traces import TRAILS
from trailpen.app.errors import InputError
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.pens import PenOptions, import_pen_files
from trailpen.app.imports.tables import import_table
from trailpen.app.imports.undoing import undo_import
from trailpen.app.operations.corrections import correct
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.participants import find_participant, list_participants
from trailpen.app.study.visits import all_visits, visits_of, withdraw_visit

HEAD = "ID,DOB,consent,date,month,diagnosis,TMT-A,MMSE,naming"
FIRST = ["P1,1950,yes,2021-03-27,0,MCI,40,26,27", "P2,1944,yes,2021-04-01,0,NC,35,29,30"]


@pytest.fixture
def take(study, tmp_path):
    def take(*rows, preview=False, **options):
        (tmp_path / "table.csv").write_text("\n".join([HEAD, *rows]))
        return import_table(study, tmp_path / "table.csv", TableOptions(test="shape", **options), preview)

    return take


def values(study):
    return {code: (seen["person"], seen["visits"]) for code, seen in picture(study).items()}


def test_an_undone_import_leaves_nobody_and_can_be_made_again(study, take):
    take(*FIRST)
    command = ("imports", "--study", study.access.folder)
    assert result(*command, "--undo", 1, "--preview")["withdrawn"] == {"visits": 2, "participants": 2}
    assert len(list_participants(study)) == 2
    result(*command, "--undo", 1, "--reason", "Wrong file")
    assert (list_participants(study), all_visits(study)) == ([], [])
    assert [one["undone"] for one in result(*command)["imports"]] == [True]
    assert take("P1,1960,no,2021-03-27,0,NC,41,,").added == {"participants": 1, "visits": 1, "blocks": 1}
    assert [(one.born, one.research_consent) for one in list_participants(study)] == [("1960", False)]
    undo_import(study, 2, "Wrong again")
    assert list_participants(study) == []


def test_an_update_is_previewed_with_old_and_new_and_can_be_undone(study, take):
    take(*FIRST)
    before = values(study)
    changed = ["P1,1951,yes,2021-03-28,0,AD,>150,24,20", FIRST[1]]
    assert take(*changed, preview=True).conflicts
    preview = take(*changed, preview=True, update=True)
    assert [line.removeprefix("Row 2, P1: ") for line in preview.changes] == [
        "the birth changes from 1950 to 1951.",
        "the date changes from 2021-03-27 to 2021-03-28.",
        "the diagnosis changes from mci to ad.",
        "the MMSE total changes from 26 to 24.",
        "naming changes from 27 to 20.",
        "Part A changes from 40 to >150.",
    ]
    assert values(study) == before
    assert take(*changed, update=True).changed == preview.changed
    (visit,) = visits_of(study, find_participant(study, "P1").id)
    assert (visit.day, visit.assessment.mmse, blocks_of(study, visit.id)[0].conduct.limit_s) == (
        date(2021, 3, 28),
        24,
        150,
    )
    assert undo_import(study, 2, "The old table was right").restored == 6
    assert values(study) == before
    assert take(*changed, preview=True, update=True).changes == preview.changes


def test_an_update_does_not_guess_between_a_new_visit_and_a_corrected_date(take):
    take("P1,1950,yes,2012-03-27,,MCI,40,,")
    with pytest.raises(InputError, match="may be a new visit, or the right date"):
        take("P1,1950,yes,2021-03-27,,MCI,40,,", update=True)


def test_two_rows_that_differ_are_a_conflict_even_in_an_update(take):
    take(*FIRST)
    with pytest.raises(InputError, match="an earlier row has"):
        take(FIRST[0], "P1,1951,yes,2022-03-27,12,MCI,40,,", update=True)


def test_undoing_keeps_what_was_worked_on_since_and_any_withdrawal(study, take):
    take(*FIRST)
    person = find_participant(study, "P1")
    correct(study, person.id, visits_of(study, person.id)[0].id, {"a_time": "44"}, "Misread")
    assert len(undo_import(study, 1, "Wrong file").kept) == 2
    assert [(one.code, len(visits_of(study, one.id))) for one in list_participants(study)] == [("P1", 1)]
    take("P1,1950,no,,,,,,", update_consent=True)
    undo_import(study, 2, "Wrong file")
    assert not find_participant(study, "P1").research_consent


def test_the_old_table_brings_back_neither_a_corrected_date_nor_a_withdrawn_visit(study, take):
    take(*FIRST)
    first, second = all_visits(study)
    correct(study, first.participant_id, first.id, {"date": "2020-03-27"}, "A slip")
    withdraw_visit(study, second.id, "Never took place")
    assert not take(*FIRST).alters


def test_a_pen_import_is_undone(study):
    options = PenOptions("P1", str(TRAILS / "errors.sheet.json"), "2021-03-27")
    import_pen_files(study, [TRAILS / "errors.csv"], options)
    assert undo_import(study, 1, "Wrong person").withdrawn == {"visits": 1, "participants": 1}
    assert import_pen_files(study, [TRAILS / "errors.csv"], options).added["blocks"] == 1


def test_the_old_table_does_not_bring_back_someone_under_a_former_id(study, take):
    take(*FIRST)
    correct(study, find_participant(study, "P1").id, None, {"id": "P9"}, "A slip")
    assert "changed to P9" in take(*FIRST, preview=True).conflicts[0]
    erase_participant(study, find_participant(study, "P9"))
    assert take(*FIRST).skipped["erased participants"] == 1
