"""What a merge did, or would do."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Merged:
    #: Participants, visits, blocks and reviews; `details` for empty fields that were filled; `corrections`.
    added: Counter[str] = field(default_factory=Counter)
    #: People in the bundle who were erased here, and so stay out.
    erased: int = 0
    #: The IDs of people whom the bundle erased here, and of those whose consent it withdrew.
    erased_here: list[str] = field(default_factory=list)
    consent_withdrawn: list[str] = field(default_factory=list)
    #: What could not be merged, and then each disagreement that is new or about the bundle's people.
    conflicts: list[str] = field(default_factory=list)
    disagreements: int = 0

    @property
    def left_out(self) -> list[str]:
        return self.conflicts[: len(self.conflicts) - self.disagreements]
