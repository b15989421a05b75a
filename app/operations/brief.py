"""A visit's result in words, for someone with two minutes. The Results tab and the PDF both show this."""

import math
from typing import NamedTuple

from trailpen.analysis.findings import Plot, Series
from trailpen.analysis.screen.case import UNFINISHED_S, label_text
from trailpen.analysis.screen.model import Reason
from trailpen.analysis.screen.scope import KIND_TEXTS
from trailpen.analysis.statistics.mmse.person import band, mmse_profile
from trailpen.analysis.trail.definitions import ALL_FEATURES, ROLE_TITLES, VISIT_FEATURES
from trailpen.app.operations.doubts import question_text
from trailpen.app.operations.models import mix_text, model_title
from trailpen.app.operations.results import VisitResult
from trailpen.app.operations.scores import ScoredBlock
from trailpen.app.study.visits import CONDITIONS, DAYS_IN_MONTH


class Section(NamedTuple):
    heading: str
    lines: list[str]
    #: In smaller type.
    note: str = ""


def is_simulated(result: VisitResult) -> bool:
    return result.simulated or bool(result.screen and result.screen.card.simulated)


def setting(result: VisitResult) -> str:
    age = result.participant.age_years(result.visit.day)
    schooling = result.participant.education_years
    facts = [f"Visit of {result.visit.day}", f"age {age:.0f}" * (not math.isnan(age))]
    return ", ".join(filter(None, [*facts, "" if schooling is None else f"{schooling:g} years of education"]))


def validity(result: VisitResult) -> Section:
    noted = [
        f"{CONDITIONS[n].capitalize()}, not limiting."
        for n, did in result.visit.conditions.items()
        if not did
    ]
    noted += [f"Examiner's note: {result.visit.note}"] if result.visit.note else []
    noted += result.disagreements
    if result.visit.limited_by:
        return Section("Not valid: no norms and no screen", [result.why_withheld or "", *noted])
    remarks = [
        f"{part.scored.block.sheet.title}: {' '.join(said)}"
        for part in result.parts.values()
        if (said := part.scored.remarks(part.counts))
    ]
    shown = [part.scored for part in result.parts.values()]
    others = [b for b in result.blocks if not any(b.scored is scored for scored in shown)]
    tries = sum(not block.scored.block.sheet.practice for block in others)
    remarks += [f"Other attempts, which do not count: {tries}."] if tries else []
    if result.to_review:
        titles = " and ".join(ROLE_TITLES[role] for role in result.to_review)
        return Section(f"Needs review: {titles}", [*_questions(result), *remarks, *noted])
    if result.why_withheld:
        has_valid_part = any(part.counts for part in result.parts.values())
        heading = (
            "Only one part is valid: no screen" if has_valid_part else "Not valid: no norms and no screen"
        )
        return Section(heading, [*remarks, *noted])
    if result.disagreements:
        return Section("Check first: a value is in dispute", [*noted, *remarks])
    lacking = " and ".join(ROLE_TITLES[role] for role in "ab" if role not in result.parts)
    return Section(f"Incomplete: {lacking} not given" if lacking else "Valid test", [*remarks, *noted])


def _questions(result: VisitResult) -> list[str]:
    """The first open doubt of each block."""
    lines = []
    for scored in result.doubtful:
        more = f" Further doubts: {len(scored.doubts) - 1}." if len(scored.doubts) > 1 else ""
        lines.append(f"{scored.block.sheet.title}: {question_text(scored.block, scored.doubts[0])}{more}")
    return lines


def scores(result: VisitResult) -> Section:
    found, lines = result.comparison, []
    for role, part in result.parts.items():
        standing = f", {found.standings[role].text}" if role in found.standings else ""
        time = "time withheld until reviewed" if part.scored.time_in_doubt else part.scored.time_text
        lines.append(f"{part.scored.block.sheet.title}: {time}{standing}{_counts(part.scored)}")
    if not math.isnan(result.contrasts["b_over_a"]):
        texts = (f"{VISIT_FEATURES[n].label}: {_amount(n, value)}" for n, value in result.contrasts.items())
        lines.append("; ".join(texts))
    norm = f"Norm: {found.norm}{', approximate on these sheets' * found.approximate}." * bool(found.standings)
    return Section("Scores", lines, f"{norm} {found.why_no_norm or ''}".strip())


def screen(result: VisitResult) -> Section:
    found = result.screen
    if found is None:
        is_limited = bool(result.visit.limited_by)
        return Section("No screen", ["The test was not valid." if is_limited else result.why_no_screen or ""])
    forest, (_, verdict, reasons) = found.forest, found.prediction
    chances = " · ".join(f"{label_text(label)} {_percent(p)}" for label, p in found.probabilities.items())
    lines = [chances, *(_reason(reason, result) for reason in reasons)]
    for role, part in result.parts.items():
        if not part.scored.completed and all(reason.feature != f"{role}_completion_s" for reason in reasons):
            lines.append(f"{part.scored.block.sheet.title} was not finished, which is a finding in itself.")
    note = (
        f"{model_title(found.card)}, using {KIND_TEXTS[forest.scope.kind]} (AUC "
        f"{forest.impairment.auc:.2f}). The probabilities follow its mix of people: "
        f"{mix_text(forest.people)}."
    )
    held_out = " This person was among them, so the forest shown is one that left them out." * found.held_out
    return Section(f"Impairment {verdict}", lines, note + held_out)


def other_tests(result: VisitResult) -> Section | None:
    assessment, lines = result.visit.assessment, []
    if assessment.mmse_points:
        profile = mmse_profile(assessment.mmse_points, assessment.mmse_maxima)
        lines.append(profile.total_sentence)
    elif (total := assessment.mmse_total) is not None:
        most = sum(assessment.mmse_maxima)
        lines.append(f"MMSE {total:g} of {most:g}: {band(30 * total / most)}.")
    if lines and (before := result.comparison.last_mmse):
        lines.append(
            f"On {before.day} it was {before.assessment.mmse:g} of {sum(before.assessment.mmse_maxima):g}."
        )
    if assessment.scores:
        lines.append(
            "; ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in assessment.scores.items())
        )
    if (found := result.z_scores) and len(found.missing) < len(found.z):
        known = (f"{name.replace('_', ' ')} {z:+.1f}" for name, z in found.z.items() if not math.isnan(z))
        lines += [found.sentence, f"Z-scores, each with its test's own sign: {', '.join(known)}."]
    return Section("Other tests", lines) if lines else None


def change(result: VisitResult) -> Section | None:
    """None at a first visit."""
    found, lines = result.comparison, []
    for role, (*earlier, now) in found.history.items():
        if earlier and now.visit.id == result.visit.id:
            before, verdict = earlier[-1], found.changes.get(role)
            was, is_now = (_time(timed.outcome.completion_s) for timed in (before, now))
            sheets = " (another sheet)" * (before.outcome.sheet != now.outcome.sheet)
            judged = f", {verdict.verdict}" if verdict else ""
            lines.append(f"Part {role.upper()}: {was} on {before.visit.day}, now {is_now}{sheets}{judged}")
    if not any(timed.visit.id != result.visit.id for times in found.history.values() for timed in times):
        return None
    note = "Reliable change needs two finished times, and enough controls retested on the same sheets."
    note *= found.is_judged
    if found.changes:
        controls = min(judged.controls for judged in found.changes.values())
        note = f"Against the change in {controls} retested controls, with 90% limits."
    return Section("Change", lines, note)


def history_plot(result: VisitResult) -> Plot:
    """An unfinished part is marked where its time ran out, or else above the rest."""
    history, series, notes = result.comparison.history, [], []
    slowest_s = max((t.outcome.completion_s or 0 for times in history.values() for t in times), default=0)
    for colour, (role, times) in enumerate(history.items()):
        months = [(timed.visit.day - result.visit.day).days / DAYS_IN_MONTH for timed in times]
        times_s = [timed.outcome.completion_s or math.nan for timed in times]
        series.append(Series("joined points", months, times_s, f"Part {role.upper()}", colour))
        notes += [
            (
                month,
                outcome.limit_s or (1.1 + 0.15 * colour) * max(slowest_s, 60),
                f"{role.upper()} unfinished",
            )
            for month, (_, outcome) in zip(months, times, strict=True)
            if outcome.completion_s is None
        ]
    return Plot("", "Months from this visit", "Time (s)", series, notes=notes, from_zero=True)


def _time(completion_s: float | None) -> str:
    return "unfinished" if completion_s is None else f"{completion_s:.0f} s"


def _counts(scored: ScoredBlock) -> str:
    counts, text = scored.counts, ""
    if counts and not scored.completed and counts.targets_reached is not None:
        text += f"; {counts.targets_reached} of {len(scored.block.sheet.route)} targets"
    if counts and counts.errors is not None:
        if any(doubt.other and doubt.other.errors != counts.errors for doubt in scored.doubts):
            text += "; errors withheld until reviewed"
        else:
            text += "; 1 error" if counts.errors == 1 else f"; {counts.errors} errors"
    return text


def _reason(reason: Reason, result: VisitResult) -> str:
    name, label = reason.feature, ALL_FEATURES[reason.feature].label
    if reason.value == UNFINISHED_S:
        given = name[0] in result.parts
        fact = (
            f"Part {name[0].upper()} was not finished"
            if given
            else "Part B was not tried after part A failed"
        )
    else:
        fact = f"{label}: {_amount(name, reason.value)} (controls: {_amount(name, reason.usual)})"
    return f"{'Towards' if reason.push > 0 else 'Against'} impairment. {fact}"


def _amount(name: str, value: float) -> str:
    feature = ALL_FEATURES[name]
    return f"{feature.text(value)} {feature.unit.replace('0-1', '')}".strip()


def _percent(share: float) -> str:
    """No forest is ever certain."""
    return "< 1%" if share < 0.01 else "> 99%" if share > 0.99 else f"{share:.0%}"
