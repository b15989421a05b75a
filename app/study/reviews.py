"""A person's last word on a block's score."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from trailpen.analysis.trail.score import Counts, Score
from trailpen.app.study.database import new_id, now
from trailpen.app.study.history import because
from trailpen.app.study.log import logged
from trailpen.app.study.records import change_row
from trailpen.app.study.study import Study


@dataclass(frozen=True)
class Review:
    #: None for a block that has no trace to score, or whose doubts the review left open.
    score: Score | None
    #: What the program made of the block at the time, for measuring agreement.
    automatic: Counts | None
    #: The reviewer's ruling on whether the attempt may count; None leaves it to the usual rules.
    valid: bool | None
    reason: str
    reviewer: str
    reviewed_at: str = field(default_factory=now)
    id: str = field(default_factory=new_id)


_REVIEW = TypeAdapter(Review)


def add_review(study: Study, block_id: str, review: Review) -> None:
    with logged(study, "names", "reviewed a score", block_id):
        study.db.put("reviews", {"id": review.id, "block_id": block_id, "data": review_json(review)})
        with because(review.reason):
            change_row(study, "blocks", block_id, {"review_id": review.id})


def latest_reviews(study: Study) -> list[Review]:
    """Those that count, of all blocks that are not withdrawn."""
    study.require("enter")
    query = (
        "SELECT data FROM blocks JOIN reviews ON reviews.id = review_id "
        "WHERE NOT withdrawn AND visit_id IN (SELECT id FROM standing_visits)"
    )
    return [parse_review(row[0]) for row in study.db.run(query)]


def review_json(review: Review) -> str:
    return _REVIEW.dump_json(review).decode()


def parse_review(text: str) -> Review:
    return _REVIEW.validate_json(text)
