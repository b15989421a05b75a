"""A doubt in words: its question, and its two readings."""

from typing import NamedTuple

from trailpen.analysis.trail.doubt import Code
from trailpen.analysis.trail.score import Counts, Doubt
from trailpen.app.study.blocks import Block


class _Wording(NamedTuple):
    question: str
    yes: str
    no: str


# fmt: off
_WORDINGS: dict[Code, _Wording] = {
    "wrong_target": _Wording("Did the line go to {target} by mistake?", "An error", "No error"),
    "near_miss": _Wording("Did the line come near enough to {target}?", "Reached", "Not reached"),
    "went_back": _Wording("Did the pen go back to {target}?", "It went back", "It only passed"),
    "lost_order": _Wording("The pen went to several wrong targets in a row. Was each an error of its own?",
        "An error each", "One excursion"),
    "took_up": _Wording("After going back, did the person only take up the route again at {target}?",
        "Taken up again", "Not taken up"),
    "line_drawn": _Wording("Was the line to {target} drawn?", "Drawn", "Not drawn"),
    "left_out": _Wording("{target} was left out. Does the test count as completed?",
        "Completed", "Not completed"),
    "line_missing": _Wording("The line to {target} is missing. Does the test count as completed?",
        "Completed", "Not completed"),
    "start": _Wording("The pen was on the sheet earlier. Does the test begin only here?",
        "It begins here", "It began earlier"),
    "lift": _Wording("The pen was light, and its contact was lost. Was it lifted?", "A lift", "No lift"),
    "pointed_out": _Wording("The examiner pointed out an error that the lines do not show. Was there one?",
        "An error", "No error"),
    "samples_lost": _Wording("The tablet fell silent here. Did the pen draw on unseen?",
        "It drew on", "It was lifted"),
    "finish": _Wording("The tablet did not see the whole route. Was the test finished here?",
        "Finished", "Not finished"),
    "sheet_moved": _Wording("Had the sheet moved?", "It had moved", "It lay still"),
    "off_sheet": _Wording("The drawing does not follow the sheet. Was it the wrong sheet, or no attempt?",
        "It does not count", "The person could not do it"),
    "clock_lost_time": _Wording("The file's clock jumped here, so the time may be wrong. Can it stand?",
        "It stands", "Set it aside"),
    "rescored": _Wording("It was given under earlier scoring rules, with other cues. {earlier} "
        "Does the new score stand?", "It stands", "Set it aside"),
}
# fmt: on


def question_text(block: Block, doubt: Doubt) -> str:
    code, _, target = doubt.question
    name = block.sheet.name_of(target) if target else ""
    text = _WORDINGS[code].question.format(target=name, earlier=_earlier_text(block))
    return text[0].upper() + text[1:]


def reading_texts(doubt: Doubt, counts: Counts | None) -> tuple[str, str]:
    """The reading on which the score rests, and then the other. With `counts`, each shows its own."""
    wording = _WORDINGS[doubt.question.code]
    taken, other = (wording.yes, wording.no) if doubt.answer else (wording.no, wording.yes)
    if counts is None:
        return taken, other
    return f"{taken}: {counts_text(counts)}", f"{other}: {counts_text(doubt.other)}" if doubt.other else other


def counts_text(counts: Counts) -> str:
    named = (("targets", counts.targets_reached), ("errors", counts.errors), ("lifts", counts.pen_lifts))
    texts = [f"{name} {count}" for name, count in named if count is not None]
    if counts.prompts_due:
        texts.append(f"prompts {counts.prompts_due}")
    return f"{_time_text(counts.completion_s)}; {', '.join(texts)}"


def _time_text(completion_s: float | None) -> str:
    return "not finished" if completion_s is None else f"{completion_s:.1f} s"


def _earlier_text(block: Block) -> str:
    earlier = block.earlier_score
    if earlier is None or earlier.valid is None:
        return "Those may have scored it otherwise."
    validity = "valid" if earlier.valid else "not valid"
    return f"Its score was: {_time_text(earlier.completion_s)}; errors {earlier.errors}; {validity}."
