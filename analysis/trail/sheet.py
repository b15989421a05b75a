"""A printed form: its targets, in millimetres from the page's top left corner."""

import hashlib
from functools import cached_property
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_TARGETS = 200

_Length = Annotated[float, Field(gt=0, le=2000)]


class Target(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    label: str
    shape: Annotated[Literal["circle", "square"], BeforeValidator(lambda name: str(name).strip().lower())]
    x_mm: float
    y_mm: float
    radius_mm: _Length  # half the side of a square
    order: int | None = None  # the place on the route, from 1; None for a distractor


class Anchor(NamedTuple):
    """A spot to tap when aligning: a cross on the cover page, over a mark or else over a target."""

    x_mm: float
    y_mm: float
    #: A cross has a letter, because a number in a corner could be taken for a target.
    letter: str
    target: Target | None = None


class Sheet(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format: Literal[1] = 1
    name: str
    test: str
    part: str
    practice: bool = False
    page_mm: tuple[_Length, _Length]
    #: The crosses to tap when aligning, in order.
    marks_mm: tuple[tuple[float, float], ...] = Field(default=(), max_length=8)
    targets: tuple[Target, ...] = Field(max_length=MAX_TARGETS)

    @model_validator(mode="after")
    def _check_route(self) -> Self:
        orders = sorted(target.order for target in self.targets if target.order is not None)
        if len(orders) < 2 or orders != list(range(1, len(orders) + 1)):
            raise ValueError("the targets' `order` must count 1, 2, 3 ... with no gap or repeat")
        width, height = self.page_mm
        for target in self.targets:
            if not (0 <= target.x_mm <= width and 0 <= target.y_mm <= height):
                raise ValueError(f"target {target.label} lies off the page")
        return self

    @cached_property
    def route(self) -> tuple[Target, ...]:
        return tuple(sorted((t for t in self.targets if t.order is not None), key=lambda t: t.order or 0))

    @cached_property
    def distractors(self) -> tuple[Target, ...]:
        return tuple(target for target in self.targets if target.order is None)

    @cached_property
    def anchors(self) -> tuple[Anchor, ...]:
        """The marks; with too few, the targets nearest to the page's corners. For a full alignment."""
        if len(self.marks_mm) >= 4:
            return tuple(Anchor(x, y, chr(ord("a") + at)) for at, (x, y) in enumerate(self.marks_mm))
        left, corners = list(self.targets), []
        for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))[: len(left)]:
            corners.append(left.pop(int(np.argmax([x * t.x_mm + y * t.y_mm for t in left]))))
        return tuple(Anchor(t.x_mm, t.y_mm, letter, t) for letter, t in zip("abcd", corners, strict=False))

    @property
    def quick_anchors(self) -> tuple[Anchor, ...]:
        """Two that lie far apart, for placing a sheet on an aligned tablet."""
        return self.anchors[0], self.anchors[len(self.anchors) // 2]

    @cached_property
    def fingerprint(self) -> str:
        """The same for two sheets exactly if a person would draw the same thing on them."""
        layout = [(t.label, t.shape, t.x_mm, t.y_mm, t.radius_mm, t.order) for t in self.targets]
        return hashlib.sha256(repr(sorted(layout, key=repr)).encode()).hexdigest()[:16]

    def name_of(self, target: Target) -> str:
        """Its label, with its shape where the sheet has each number twice. A letter is called one."""
        if target.label.isalpha():
            return f"letter {target.label}"
        return f"{target.shape} {target.label}" if self.distractors else target.label

    @property
    def title(self) -> str:
        return f"Practice {self.part}" if self.practice else f"Part {self.part}"

    @property
    def role(self) -> str:
        """The sheet's place in a visit, as it appears in feature names."""
        return self.part.lower() + ("_practice" if self.practice else "")


class Shapes:
    """Targets as arrays, for measuring many distances at once."""

    def __init__(self, targets: tuple[Target, ...]) -> None:
        self.centres_mm = np.array([(t.x_mm, t.y_mm) for t in targets]).reshape(-1, 2)
        self.points = np.asarray(self.centres_mm @ np.array([1, 1j]), np.complex128)
        self.radii_mm = np.array([t.radius_mm for t in targets])
        square = np.array([t.shape == "square" for t in targets], bool)
        # A circle is a point, rounded by its radius; a square is a box with no rounding.
        self._half_box, self._rounding = self.radii_mm * square, self.radii_mm * ~square

    def gaps_mm(
        self, points: NDArray[np.complex128], which: int | slice | NDArray[np.intp] = slice(None)
    ) -> NDArray[np.float64]:
        """The distance from points to the outlines of the targets `which`, pair by pair; negative inside."""
        offsets, half_box = points - self.points[which], self._half_box[which]
        x, y = np.abs(offsets.real) - half_box, np.abs(offsets.imag) - half_box
        outside = np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2)
        return np.asarray(outside + np.minimum(np.maximum(x, y), 0) - self._rounding[which])
