"""A row's diagnosis, scores and stopwatch times, set beside those of its visit."""

from dataclasses import replace
from typing import Any

from trailpen.analysis.statistics.mmse.person import VERSIONS
from trailpen.analysis.table import key_of
from trailpen.analysis.trail.score import Counts
from trailpen.analysis.trail.sheet import Sheet
from trailpen.analysis.trail.typed_times import Entry
from trailpen.app.errors import InputError
from trailpen.app.imports.tally import Tally, gaps_filled
from trailpen.app.operations.assessing import known_score_names
from trailpen.app.operations.changes import time_text
from trailpen.app.operations.stopwatch import checked_counts, parse_reason
from trailpen.app.study.assessment import Assessment
from trailpen.app.study.blocks import Block, add_typed_block, blocks_of, set_typed
from trailpen.app.study.study import Study
from trailpen.app.study.visits import (
    Visit,
    set_assessment,
    set_diagnosis,
)

_ASSESSED = ("group", "month", "depression", "apoe", "medications", "mmse_points", "mmse_total")
_MMSE = ("mmse_points", "mmse_total", "mmse_maxima")
OF_A_VISIT = {*_ASSESSED, "date", "diagnosis", "scores", "a_time", "b_time"}
_USUAL_LIMITS_S = {"a": 150, "b": 300}


class Entries:
    def __init__(self, study: Study, tally: Tally, sheets: dict[str, Sheet]) -> None:
        self._study, self._tally, self._sheets = study, tally, sheets
        self._score_names = {key_of(name): name for name in known_score_names(study)}

    def merge(self, visit: Visit) -> None:
        values = self._tally.row.values
        diagnosis = self._tally.settled(visit.id, "the diagnosis", visit.diagnosis, values.get("diagnosis"))
        if diagnosis != visit.diagnosis:
            set_diagnosis(self._study, visit.id, diagnosis)
            self._tally.filled("visits", visit.id, [] if visit.diagnosis else ["diagnosis"])
        assessment = self._assessment(visit)
        if assessment != visit.assessment:
            set_assessment(self._study, visit.id, assessment)
            self._tally.filled("visits", visit.id, gaps_filled(vars(visit.assessment), vars(assessment)))
        for part, sheet in self._sheets.items():
            if entry := values.get(f"{part}_time"):
                self._block(visit, sheet, entry, values.get(f"{part}_errors"))

    def _assessment(self, visit: Visit) -> Assessment:
        values, held = self._tally.row.values, visit.assessment
        if not values.keys() & {*_ASSESSED, "scores"}:
            return held
        stated = {name: values[name] for name in _ASSESSED if name in values}
        maxima = VERSIONS.get(values.get("mmse_version", 0), held.mmse_maxima)
        given = Assessment().changed(**stated, mmse_maxima=maxima)
        if held.group and given.group and held.group.casefold() == given.group.casefold():
            given = given.changed(group=held.group)
        others = [name for name in _ASSESSED if name not in _MMSE]
        changes = {
            name: self._tally.settled(visit.id, name, getattr(held, name), getattr(given, name))
            for name in others
        }
        if given.mmse is not None:
            changes |= self._mmse(visit, given)
        scores = dict(held.scores)
        for column, value in values.get("scores", {}).items():
            name = self._score_names.setdefault(key_of(column), column)
            scores[name] = self._tally.settled(visit.id, name, scores.get(name), value)
        return held.changed(**changes, scores=scores)

    def _mmse(self, visit: Visit, given: Assessment) -> dict[str, Any]:
        """The MMSE's fields to change. Another total or version replaces the whole of it, or nothing."""
        held, whole = visit.assessment, {name: getattr(given, name) for name in _MMSE}
        if held.mmse is None:
            return whole
        for what, old, new in (
            ("total", held.mmse, given.mmse),
            ("version", held.mmse_maxima, given.mmse_maxima),
        ):
            if old != new:
                return whole if self._tally.settled(visit.id, f"the MMSE {what}", old, new) == new else {}
        return {name: self._tally.settled(visit.id, name, getattr(held, name), whole[name]) for name in _MMSE}

    def _block(self, visit: Visit, sheet: Sheet, entry: Entry, errors: float | None) -> None:
        reason = parse_reason(entry.stop_reason)
        counts = Counts(entry.completion_s, None, None if errors is None else int(errors), None, None)
        try:
            counts = checked_counts(sheet, counts, reason, None)
        except InputError as error:
            raise InputError(f"{sheet.title}: {error}") from error
        if entry.completion_s == _USUAL_LIMITS_S[sheet.role]:
            limit = _USUAL_LIMITS_S[sheet.role]
            self._tally.report.note(
                f"{sheet.title} times of {limit} s count as finished. If they ran out, write >{limit}."
            )
        held = [block for block in blocks_of(self._study, visit.id) if block.sheet.role == sheet.role]
        typed = [(block, block.typed) for block in held if block.typed]
        if not held:
            known = {"started_at": visit.started_at, "limit_s": entry.limit_s}
            self._tally.added(
                "blocks", add_typed_block(self._study, visit.id, sheet, counts, reason, **known)
            )
        elif not typed:
            self._tally.report.skipped["times of parts that were recorded with the pen"] += 1
        else:
            outcome = entry.completion_s or reason
            block, old = min(typed, key=lambda pair: (pair[1].completion_s or pair[0].stop_reason) != outcome)
            self._amend(block, old, counts, entry)

    def _amend(self, block: Block, old: Counts, given: Counts, entry: Entry) -> None:
        title, reason, limit_s = block.sheet.title, block.stop_reason, block.conduct.limit_s
        new = replace(old, errors=self._tally.settled(block.id, f"{title} errors", old.errors, given.errors))
        held, outcome = time_text(old.completion_s, reason, limit_s, None), time_text(*entry, None)
        if self._tally.settled(block.id, title, held, outcome) != held:
            new = replace(new, completion_s=given.completion_s, targets_reached=given.targets_reached)
            reason, limit_s = parse_reason(entry.stop_reason), entry.limit_s
        if (new, reason) != (old, block.stop_reason):
            set_typed(self._study, block.id, new, reason, limit_s)
            has_gained = old.errors is None and new.errors is not None
            self._tally.filled("blocks", block.id, [f"{title} errors"] if has_gained else [])
