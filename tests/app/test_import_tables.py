from dataclasses import replace
from datetime import date, time

import openpyxl
import pytest

from tests.commands import refusal, result
from tests.shared import DATA, needs_shared
from trailpen.analysis.errors import AnalysisError
from trailpen.analysis.trail.catalogue import built_in_sheet
from trailpen.app.errors import InputError, StudyError
from trailpen.app.imports import dates
from trailpen.app.imports.options import TableOptions
from trailpen.app.imports.tables import import_table
from trailpen.app.operations.training import train_study
from trailpen.app.study.blocks import blocks_of
from trailpen.app.study.erasure import erase_participant
from trailpen.app.study.participants import Participant, find_participant, list_participants, save_participant
from trailpen.app.study.study import Study
from trailpen.app.study.visits import add_visit, all_visits, visits_of

CLEAN = """\
id,name,dob,sex,education,hand,consent,visit_date,diagnosis,tmt_a,tmt_b,tmt_b_errors,mmse,naming,phone
007,Ada Lim,1951-03-27,F,12,right,yes,2021-04-03,MCI,83.5,>300,2,26,24.5,5550100
007,Ada Lim,1951-03-27,F,12,right,yes,2022-04-25,AD,83,996,,22,,5550100
008,,1948-11-02,M,,left,,2021-05-06,healthy,41,999,,29,28,5550101
"""
SAVED = """\ufeffMemory clinic;;

 ID ;NAME;Birth date;Gender;Educ;Handedness;Consent;Visit date;Dx;TMT-A;TMT B;TMT-B errors;MMSE;naming
007;Ada Lim;27.03.51;female;12;R;Y;03/04/2021;mci;1:23,5;300+;2;26;24,5
;;;
007;;;;;;;25/04/2022 ;Alzheimer's;1:23;DNF;;22
008;;2 Nov 1948;m;n/a;2 Left;;06/05/2021 09:30;Control;41 s;-4;;29;28
"""
HELD = [
    (
        ("007", "Ada Lim", "1951-03-27", "female", 12, "right", True),
        ("2021-04-03", "mci", 26, {"naming": 24.5}, [(83.5, None, None, None), (None, 2, "time", 300)]),
        ("2022-04-25", "ad", 22, {}, [(83, None, None, None), (None, None, "cognitive", None)]),
    ),
    (
        ("008", "", "1948-11-02", "male", None, "left", False),
        ("2021-05-06", "healthy", 29, {"naming": 28}, [(41, None, None, None)]),
    ),
]


def run(study, text, preview=False, **options):
    (path := study.access.folder.parent / "table.csv").write_text(text, encoding="utf-8")
    return import_table(study, path, TableOptions(**{"test": "shape"} | options), preview)


def held(study):
    def visit_row(visit):
        blocks = blocks_of(study, visit.id)
        parts = [(b.typed.completion_s, b.typed.errors, b.stop_reason, b.conduct.limit_s) for b in blocks]
        return str(visit.day), visit.diagnosis, visit.assessment.mmse, visit.assessment.scores, parts

    people = list_participants(study)
    return [(tuple(vars(p).values())[:7], *map(visit_row, visits_of(study, p.id))) for p in people]


def log_length(study):
    return study.db.run("SELECT count(*) FROM log")[0][0]


@pytest.mark.parametrize("text", [CLEAN, SAVED], ids=["clean", "as saved"])
def test_a_table_is_previewed_imported_and_never_added_twice(study, text):
    entries = log_length(study)
    assert run(study, text, preview=True).added == {"participants": 2, "visits": 3, "blocks": 5}
    assert (held(study), log_length(study)) == ([], entries)
    run(study, text)
    entries, again = log_length(study), run(study, CLEAN)
    assert (held(study), log_length(study)) == (HELD, entries)
    assert (again.alters, again.skipped) == (False, {"rows with nothing new": 3})


def test_a_workbook_gives_its_dates_zeros_and_times_as_shown(study, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["ID", "Born", "Date", "Trail A"])
    book.active.append([7, 1951, date(2021, 4, 3), time(1, 23)])
    book.active["A2"].number_format, book.active["D2"].number_format = "000", "h:mm"
    book.save(tmp_path / "old.xlsx")
    import_table(study, tmp_path / "old.xlsx", TableOptions(test="shape"))
    ((person, visit),) = held(study)
    assert (person[:3], visit[0], visit[4][0][0]) == (("007", "", "1951"), "2021-04-03", 83)


def test_gaps_are_filled_on_the_visit_of_the_same_day(study):
    person = save_participant(study, Participant("p1", born="1951"))
    add_visit(study, person.id, "2021-04-03T14:00:00+02:00")
    run(study, "id,date,tmt_a\nP1,2021-04-03,50\n")
    report = run(
        study,
        "id,dob,date,tmt_a,tmt_a_errors,orientation,registration,attention,recall,language,mmse version,"
        "arm,gds,apoe,meds,Memantine\nP1,1951-03-27,2021-04-03,50,1,18,6,9,4,13,56,Drug,3,4/3,Donepezil,yes\n",
        columns={"memantine": "takes"},
    )
    (visit,) = visits_of(study, person.id)
    assert (any(report.added.values()), [*report.changed.values()]) == (False, [1, 1, 1])
    assert held(study)[0][0][2] == "1951-03-27"
    assert blocks_of(study, visit.id)[0].typed.errors == 1
    assert visit.assessment.model_dump(exclude_defaults=True) == {
        "group": "Drug",
        "depression": 3,
        "apoe": "e3/e4",
        "medications": ("donepezil", "memantine"),
        "mmse_points": (18, 6, 9, 4, 13),
        "mmse_maxima": (20, 6, 10, 6, 14),
    }


@pytest.mark.parametrize(
    ("old", "new", "conflict"),
    [
        ("1948-11-02", "1949-11-02", "Row 4, 008: the birth is 1949-11-02, but the study has 1948-11-02"),
        ("healthy", "mci", "diagnosis is mci, but the study has healthy"),
        (",41,", ",45,", "Part A is 45, but the study has 41"),
        (",29,28", ",27,28", "MMSE total is 27, but the study has 29"),
        (",29,28", ",29,20", "naming is 20, but the study has 28"),
        ("left,", "left,yes", "research consent is yes, but the study has no"),
        ("008", "8", "the study has 008"),
    ],
)
def test_a_conflict_is_shown_and_stops_the_whole_import(study, old, new, conflict):
    run(study, CLEAN)
    text = CLEAN.replace(old, new) + "009\n"
    (shown,) = run(study, text, preview=True).conflicts
    assert conflict in shown
    with pytest.raises(InputError, match=conflict):
        run(study, text)
    assert held(study) == HELD


def test_consent_changes_only_when_asked(study):
    run(study, CLEAN)
    run(study, "id,consent\n007,no\n008,yes\n", update_consent=True)
    assert [person.research_consent for person in list_participants(study)] == [False, True]


def test_only_a_researcher_imports_and_sees_no_stored_name(study):
    run(study, CLEAN)
    study.db.run("UPDATE accounts SET roles = '[\"researcher\"]'")
    with Study(study.access) as researcher:
        report = run(researcher, "id,name\n007,Bo Chen\n", preview=True)
        assert len(report.conflicts) == 1
        assert "Ada" not in repr(report)
        assert not run(researcher, CLEAN).alters
    study.db.run("UPDATE accounts SET roles = '[\"clinician\"]'")
    with Study(study.access) as clinician, pytest.raises(StudyError, match="researcher"):
        run(clinician, CLEAN, preview=True)


def test_erased_people_do_not_return(study):
    run(study, CLEAN)
    erase_participant(study, find_participant(study, "007"))
    assert run(study, CLEAN).skipped["erased participants"] == 1
    assert held(study) == HELD[1:]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("id,date\nP1,03/04/2021\n", {}, "'date', row 2: .*--dates dmy or --dates mdy"),
        ("id,date\nP1,13/04/2021\nP2,04/14/2021\nP3,03/04/2021\n", {}, "row 4: .*two days"),
        ("id,date\nP1,13/04/2021\n", {"date_order": "mdy"}, "no date in the order mdy"),
        ("id,date\nP1,2021-02-30\n", {}, "not a day"),
        ("id,dob\nP1,27/03/20\n", {}, "1920 or 2020"),
        ("id,age\nP1,70\n", {}, "Row 2: .*--date"),
        ("id,dx\nP1,ad\n", {}, "Row 2: .*--date"),
        ("id,sex\nP1,1\n", {}, "--recode 'sex:1=male'"),
        ("id,dx\nP1,MCI?\n", {}, "not healthy, mci or ad"),
        ("id,dob,date\nP1,2001,1999-01-01\n", {}, "before the birth"),
        ("id,date,tmt_a\nP1,2021-04-03,1.23\n", {}, "Row 2: Part A: The time must be"),
        ("id,date,mmse\nP1,2021-04-03,28\nP2,2021-04-03,31\n", {}, "Row 3: The MMSE total is above 30"),
        ("id,education\nP1,12\nMean,12\n", {}, "row 3: 'Mean' names no person"),
        ("id,education\nP1,12\nSource: our files\n", {}, "row 3: .*names no person"),
        ("id,education\n1.23E+11,12\n", {}, "rounded by a spreadsheet"),
        ("name,sex\nAda,F\n", {}, "--column NAME=id"),
        (CLEAN, {"test": None}, "--test"),
        (CLEAN, {"test": "classic"}, "not from this study's test"),
        (CLEAN, {"columns": {"phone": "fax"}}, "No role is named 'fax'"),
    ],
    ids=range(19),
)
def test_what_is_doubtful_is_refused_with_the_remedy(study, text, options, cause):
    with pytest.raises(InputError, match=rf"table\.csv.*{cause}"):
        run(study, text, **options)
    assert held(study) == []


@pytest.mark.parametrize(
    "text",
    ["2021/3/27", "20210327", "27-Mar-21", "March 27th, 2021", "2021年3月27日", "44282", "3/27/21 2:05 PM",
     "2021-03-27T23:30:00+08:00", "Sat, 27 March 2021"],
)  # fmt: skip
def test_usual_spellings_of_a_date(text):
    assert dates.parse_day(text, None, dates.VISIT_YEARS) == date(2021, 3, 27)


def test_a_year_first_date_cut_short_is_not_guessed():
    with pytest.raises(AnalysisError, match="--dates dmy or --dates ymd"):
        dates.parse_day("21-03-15", None, dates.VISIT_YEARS)


def test_planned_months_count_from_the_stated_day(study):
    text = "id,month,age,sex,naming\nP1,0,70.6,1,25\nP1,12,71.6,1,24\n"
    report = run(study, text, day="2020-03-01", recodes=["Sex:1=male"])
    (person,) = list_participants(study)
    assert (person.sex, person.age_years(date(2020, 3, 1)), len(report.notes)) == ("male", 70, 3)
    assert "No research consent is recorded for 1 of these" in report.notes[-1]
    run(study, "id,month,fluency\nP1,12,18\n", consent=True, update_consent=True)
    assert list_participants(study)[0].research_consent
    visits = [(str(visit.day), visit.assessment.scores) for visit in all_visits(study)]
    assert visits == [("2020-03-01", {"naming": 25}), ("2021-03-01", {"naming": 24, "fluency": 18})]


@pytest.mark.parametrize("same", [False, True])
def test_old_times_are_on_other_sheets_unless_said(study, same):
    run(study, CLEAN, same_sheets=same)
    sheet = blocks_of(study, all_visits(study)[0].id)[0].sheet
    assert (sheet.fingerprint == built_in_sheet("shape-A").fingerprint) == same


def test_old_times_train_a_screen(study):
    rows = [f"P{n},2020-01-15,{'ad' if n % 2 else 'hc'},{40 + n + 60 * (n % 2)},{200 + n}" for n in range(24)]
    run(study, "\n".join(["id,date,group,trail a,trail b", *rows]))
    (forest,) = train_study(study).trained.model.card.forests
    assert (forest.scope.kind, forest.people) == ("times", {"healthy": 12, "ad": 12})


def test_the_command(study, tmp_path):
    (path := tmp_path / "old.csv").write_text(CLEAN)
    command = ("import", path, "--study", study.access.folder)
    assert "--test" in refusal(*command)
    report = result(*command, "--test", "shape", "--column", "naming=ignore")
    assert (report["added"]["blocks"], report["columns"]["naming"]) == (5, "ignore")


@needs_shared
def test_two_real_tables_join_by_id(study):
    folder, options = DATA / "tables" / "ds004392", TableOptions(day="2019-06-01", test="shape")
    import_table(study, folder / "participants.tsv", replace(options, recodes=["sex:1=male", "sex:0=female"]))
    report = import_table(study, folder / "cognitive_tests.tsv", options)
    assert report.added == {"participants": 0, "visits": 58, "blocks": 116}
    person, visit = held(study)[0]
    assert person == ("sub-0202", "", "1942", "male", 16, "right", False)
    assert (visit[3]["moca_total"], [part[0] for part in visit[4]]) == (23, [27.82, 159.49])
