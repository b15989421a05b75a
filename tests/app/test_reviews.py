"""Doubts about a stored score: what they withhold, and how they are settled."""

import csv
import shutil
from pathlib import Path

import pytest

from tests.commands import PASSPHRASE, USER, output, refusal, result
from tests.recording import import_case, on_p1
from trailpen.app.bundles.merging import merge_bundle
from trailpen.app.errors import InputError
from trailpen.app.operations import brief
from trailpen.app.operations.finding import find_visit
from trailpen.app.operations.results import visit_result
from trailpen.app.operations.reviews import Reviewing
from trailpen.app.operations.study_table import study_table
from trailpen.app.operations.training import train_study
from trailpen.app.operations.waiting_reviews import waiting_reviews
from trailpen.app.study import blocks
from trailpen.app.study.settings import Settings
from trailpen.app.study.study import Study, sign_in

STUDIES = Path(__file__).parents[1] / "data" / "studies"
BUNDLE_KEY = "NAMG-ESI7-4TIX-NF6V-U65N-5AFS-T2D3-2YET"
CHANGED = {"seen-leap", "seen-dot", "unseen-leap", "unseen-dot"}


def reviewing(study, name):
    return Reviewing(study, blocks.blocks_of(study, import_case(study, name).id)[0])


def test_a_doubt_about_the_time_comes_first_and_withholds_that_time_and_the_screen(study):
    import_case(study, "A-examiner-points")
    found = visit_result(study, import_case(study, "B-stops-at-rims").id)
    assert brief.validity(found).heading == "Needs review: part A"
    assert brief.scores(found).lines[0] == "Part A: time withheld until reviewed; 0 errors"
    assert list(found.comparison.standings) == ["b"]
    assert "reviewed" in found.why_no_screen


def test_a_doubt_about_errors_leaves_the_percentile(study):
    found = visit_result(study, import_case(study, "A-pauses-beside-wrong").id)
    assert list(found.comparison.standings) == ["a"]
    assert brief.scores(found).lines[0].endswith("; errors withheld until reviewed")


def test_a_block_in_doubt_is_marked_in_exports_and_left_out_of_statistics(study, tmp_path):
    import_case(study, "A-pauses-beside-wrong")
    import_case(study, "B-stops-at-rims")
    output("export", "--study", study.access.folder, "--format", "csv", "--out", tmp_path / "out")
    (row,) = csv.DictReader((tmp_path / "out" / "wide.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["validity"], row["a_needs_review"], row["b_needs_review"]) == ("review", "1", "0")
    table, note, _ = study_table(study)
    assert ("trail_a_s" in table, "trail_b_s" in table, "need review" in note) == (False, True, True)


def test_a_block_in_doubt_stays_out_of_training(cohort_study):
    """The examiner's key, in the first second of a sheet, is near no error."""
    study = cohort_study
    study.db.run("UPDATE visits SET diagnosis = 'ad' WHERE diagnosis = 'mci'")
    block = blocks.blocks_of(study, find_visit(study, "SIM-001", None).id)[1]
    blocks.add_action(study, block.id, blocks.Action(0.6, "pointed out"))
    assert train_study(study).left_out == {"needs review": 1}


def test_corrections_made_by_hand_outlast_a_ruling(study):
    draft = reviewing(study, "A-pauses-beside-wrong")
    draft.add_error(30, "sequencing")
    draft.settle(draft.doubts[0], is_first_reading=False)
    assert (len(draft.score.mistakes), len(draft.doubts)) == (2, 2)
    with pytest.raises(InputError, match="still open"):
        draft.save("seen on paper")
    draft.undo()
    assert (len(draft.score.mistakes), len(draft.doubts)) == (1, 3)


def test_rejecting_a_target_makes_it_left_out_and_a_second_ends_the_completion(study):
    draft = reviewing(study, "A-turn-7mm-short")
    draft.reject("target", 10)
    assert (draft.score.counts.errors, draft.score.left_out, draft.score.completed) == (1, 1, True)
    draft.reject("target", 15)
    assert (draft.score.counts.errors, draft.score.counts.targets_reached) == (2, 23)
    assert draft.score.completion_s is None


def test_the_command_lists_doubts_and_settles_them_in_turn(study):
    import_case(study, "A-pauses-beside-wrong")
    (waiting,) = result("review", "--study", study.access.folder)["blocks"]
    assert (waiting["participant"], waiting["visit"], waiting["block"]) == ("P1", 1, 1)
    review = on_p1("review", study, "--block", 1)
    assert "still open" in refusal(*review, "--reading", 2)
    assert len(result(*review, "--valid", "--reason", "fine")["needs_review"]) == 3
    settled = result(*review, "--reading", 2, "--reading", 1, "--reading", 2)
    assert (settled["errors"], settled["needs_review"], settled["automatic"]["errors"]) == (2, [], 0)
    assert result("review", "--study", study.access.folder)["blocks"] == []


def test_blocks_of_the_earlier_rules_are_scored_again_and_listed_where_that_changes_them(tmp_path):
    """Version 0.2.0 recorded three drawings: a plain error, a leap to the end, and a dot on a wrong target.

    It had stored the scores of those that were `seen`.
    """
    folder = shutil.copytree(STUDIES / "earlier-rules", tmp_path / "clinic")
    with Study(sign_in(folder, USER, PASSPHRASE)) as study:
        listed = {waiting.participant: waiting.needs_review for waiting in waiting_reviews(study)}
        assert listed == {code: ["rescored"] for code in CHANGED}
        kept = visit_result(study, find_visit(study, "reviewed-leap", None).id).parts["a"].scored
        assert (kept.counts.completion_s, kept.automatic.completed) == (4.16, False)
        draft = Reviewing(study, blocks.blocks_of(study, find_visit(study, "seen-dot", None).id)[0])
        assert any("Its score was: 35.8 s; errors 1; valid." in event.text for event in draft.events)
        draft.settle(draft.doubts[0], is_first_reading=True)
        draft.save("")
        assert (draft.scored.counts.errors, draft.scored.is_valid, len(waiting_reviews(study))) == (
            0,
            True,
            3,
        )


def test_a_bundle_of_format_2_merges_whole_and_its_changed_blocks_are_listed(study):
    study.change_settings(Settings.of("classic"))
    merged = merge_bundle(study, STUDIES / "format-2.bundle", BUNDLE_KEY)
    assert (merged.added["blocks"], merged.added["reviews"], merged.conflicts) == (7, 1, [])
    listed = {waiting.participant for waiting in waiting_reviews(study)}
    assert listed == CHANGED
