"""What leaves the study by default, in exports and bundles alike."""

import csv
from datetime import date

import pytest

from tests.commands import PASSPHRASE, USER, result
from tests.traces import ZIGZAG
from trailpen.analysis.screen.model_file import parse_model
from trailpen.analysis.screen.table_cohort import Roles
from trailpen.analysis.trail.score import Counts
from trailpen.app.bundles.bundle import opened_bundle
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.errors import InputError
from trailpen.app.exports.exporting import Request, export
from trailpen.app.exports.selection import Choice
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.tables import import_table
from trailpen.app.operations.corrections import correct
from trailpen.app.operations.models import check_consent, write_model_file
from trailpen.app.operations.statistics import load_data
from trailpen.app.operations.training import train_study, train_table
from trailpen.app.study.blocks import add_typed_block
from trailpen.app.study.clock import today
from trailpen.app.study.labels import is_known_label, is_known_test
from trailpen.app.study.participants import Participant, get_participant, list_participants, save_participant
from trailpen.app.study.study import Study, create_study
from trailpen.app.study.visits import add_past_visit, all_visits


def wide_rows(study, folder, choice=None):
    export(study, Request("csv", choice or Choice()), folder)
    with (folder / "wide.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def bundle_text(study, path):
    with opened_bundle(path, export(study, Request("bundle"), path, replace=True).key) as bundle:
        tables = [row[0] for row in bundle.run("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return str([tuple(row) for name in tables for row in bundle.run(f"SELECT * FROM {name}")])


def seen(study, born, *days):
    person = save_participant(study, Participant("P1", born=born).with_consent(True))
    return person, [add_past_visit(study, person.id, day) for day in days]


def test_typed_text_leaves_only_once_it_is_confirmed(study, tmp_path):
    person, (visit,) = seen(study, "1950", date(2021, 3, 27))
    targets = [target.model_copy(update={"label": "Quorn"}) for target in ZIGZAG.targets]
    sheet = ZIGZAG.model_copy(update={"name": "for Mrs Quorn", "part": "Quorn", "targets": tuple(targets)})
    add_typed_block(study, visit.id, sheet, Counts(50, 6, 0, None, None), None)
    correct(study, person.id, visit.id, {"group": "Quorn's mistake", "name": "Ann Quorn"}, "Quorn said so")
    typed = {"group": "Wing Larkspur", "medications": "donepezil, quorn's drops", "score": "Quorn test=7"}
    correct(study, person.id, visit.id, typed, "Quorn said so")
    (row,) = wide_rows(study, tmp_path / "first")
    texts = [bundle_text(study, tmp_path / "b"), *(p.read_text() for p in (tmp_path / "first").glob("*.*"))]
    for secret in ("quorn", "larkspur", "2021-", f"{today().year}-"):
        assert not any(secret in text.lower() for text in texts)
    assert (row["takes_donepezil"], [row[name] for name in row if name.startswith("score_")]) == ("1", ["7"])
    listed = result("labels", "--study", study.access.folder, "--confirm", "wing larkspur")
    assert listed == {"confirmed": ["Wing Larkspur"], "unconfirmed": ["Quorn test", "quorn's drops"]}
    assert wide_rows(study, tmp_path / "second")[0]["group"] == "Wing Larkspur"
    assert "Wing Larkspur" in bundle_text(study, tmp_path / "b")
    assert "quorn" not in bundle_text(study, tmp_path / "b").lower()


@pytest.mark.parametrize("text", ["Ann", "J. B.", "control 4471", "27.03.21", "arm Quorn", "王芳"])
def test_what_could_name_someone_is_no_known_label(text):
    assert not is_known_label(text)


@pytest.mark.parametrize(
    ("heading", "is_test"),
    [
        ("Boston Naming total", True),
        ("ADAS13", True),
        ("digit_span", True),
        ("Chart", False),
        ("total", False),
    ],
)
def test_only_a_known_heading_is_a_test(heading, is_test):
    assert is_known_test(heading) == is_test


def test_an_unknown_column_of_numbers_is_a_score_only_on_the_users_word(study, tmp_path):
    (path := tmp_path / "t.csv").write_text("ID,date,Chart,Pegs,naming\nP1,2021-03-27,48213,12,27")
    assert "Chart, Pegs" in import_table(study, path, TableOptions()).notes[0]
    assert all_visits(study)[0].assessment.scores == {"naming": 27}
    import_table(study, path, TableOptions({"Pegs": "score"}))
    assert all_visits(study)[0].assessment.scores == {"naming": 27, "Pegs": 12}


@pytest.mark.parametrize(
    ("born", "ages"), [("1940-01-01", ["80", "83"]), ("1932-01-01", ["", ""]), ("1925-01-01", ["89", "89"])]
)
def test_no_age_over_89_follows_from_an_earlier_visit(study, tmp_path, born, ages):
    seen(study, born, date(2020, 6, 1), date(2023, 6, 1))
    assert [row["age_years"] for row in wide_rows(study, tmp_path / "all")] == ages
    assert [
        row["age_years"] for row in wide_rows(study, tmp_path / "early", Choice(end=date(2021, 1, 1)))
    ] == ages[:1]
    with Study(create_study(tmp_path / "site", USER, PASSPHRASE)[0]) as site:
        merge_bundle(site, tmp_path / "b", export(study, Request("bundle"), tmp_path / "b").key)
        age_years = list_participants(site)[0].age_years(all_visits(site)[0].day)
    assert f"{age_years:g}" == (ages[0] or "nan")


def test_another_site_has_the_same_ages_on_either_side_of_a_birthday(study, tmp_path):
    seen(study, "1938-10-11", date(2020, 10, 9), date(2023, 10, 12), date(2025, 10, 11))
    with Study(create_study(tmp_path / "site", USER, PASSPHRASE)[0]) as site:
        merge_bundle(site, tmp_path / "b", export(study, Request("bundle"), tmp_path / "b").key)
        assert [row["age_years"] for row in wide_rows(site, tmp_path / "there")] == ["81", "85", "87"]


def test_a_model_and_its_report_stay_in_the_study_after_a_withdrawal(cohort_study, tmp_path):
    study = cohort_study
    study.db.run("UPDATE blocks SET setup = json_set(setup, '$.device.name', 'Pen of Mrs Quorn')")
    card = train_study(study).trained.model.card
    write_model_file(study, card, tmp_path / "model")
    assert parse_model((tmp_path / "model").read_bytes()).card.forests[0].tablets == ["tablet 1"]
    save_participant(study, list_participants(study)[0].with_consent(False))
    with pytest.raises(InputError, match="has not given research consent"):
        check_consent(study, card)


def test_the_papers_analyses_leave_out_those_who_refused(cohort_study, monkeypatch):
    monkeypatch.setattr("trailpen.analysis.screen.comparison.paper_findings", lambda *_: [])
    for visit in all_visits(cohort_study, "ad"):
        save_participant(
            cohort_study, get_participant(cohort_study, visit.participant_id).with_consent(False)
        )
    training = train_study(cohort_study, analyses=True)
    assert (training.left_out["no research consent"], training.trained.model.card.consent) == (10, True)


def test_a_tables_refusals_and_an_exports_later_withdrawals_are_left_out(study, tmp_path):
    rows = [
        f"P{n},{'no' if n < 2 else 'yes'},{('NC', 'MCI')[n % 2]},{40 + 30 * (n % 2) + n}" for n in range(26)
    ]
    (path := tmp_path / "t.csv").write_text("\n".join(["ID,consent,dx,TMT-A", *rows]))
    assert train_table(path, Roles("dx", ignore=["consent"])).left_out == {"no research consent": 2}
    person, _ = seen(study, "1950", date(2021, 3, 27))
    wide_rows(study, tmp_path / "export")
    save_participant(study, person.with_consent(False))
    assert len(load_data(study, tmp_path / "export" / "wide.csv").table) == 0
