"""How long operations tell of their progress."""

from collections.abc import Callable

#: Takes what is being done, and the share of the whole that is finished. It may raise, to cancel.
Progress = Callable[[str, float], None]


def quiet(step: str, share: float) -> None:
    """For callers who do not want to know."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda step, share: progress(step, start + share * (end - start))
