"""Which visits a forest can judge, and which features it may use for them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from trailpen.analysis.screen.case import Case
from trailpen.analysis.trail.definitions import ALL_FEATURES, IN_ROLES, ROLE_TITLES

#: From the most informed to the least. `table` holds a table's own columns, and so can screen nobody.
Kind = Literal["table", "full", "portable", "times"]
KIND_TEXTS: dict[Kind, str] = {
    "table": "all of the table's columns",
    "full": "all pen features",
    "portable": "pen features without pressure and templates",
    "times": "times, errors and demographics",
}
_USUAL_PART, _USUAL_PRACTICE = 0.5, 0.9


class Scope(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: Kind
    #: The blocks that a visit must have.
    roles: list[str]
    #: For a full forest, the fingerprint of the sheet in each role, and the tablet's name.
    sheets: dict[str, str] = {}
    tablet: str | None = None

    def why_not(self, case: Case) -> str | None:
        if self.kind == "table":
            return "its columns are not matched to Trailpen's features. Train it again with them matched"
        if lacking := [role for role in self.roles if role not in (*case.parts, *case.unfinished)]:
            return f"this visit has no valid {ROLE_TITLES[lacking[0]]}. Give it, and the screen will follow"
        if self.kind == "times":
            return None
        parts = {role: case.parts.get(role) for role in self.roles}
        if case.unfinished or not all(part and part.tablet and part.is_finished for part in parts.values()):
            return "it needs finished pen recordings. Train one on completion times"
        if self.kind == "full" and any(
            part and (part.sheet, part.tablet) != (self.sheets.get(role), self.tablet)
            for role, part in parts.items()
        ):
            return "it belongs to other sheets or another tablet. Train one on this study's visits"
        return None

    def allows(self, name: str) -> bool:
        if self.kind == "table" or name not in ALL_FEATURES:
            return self.kind == "table"
        role, own_name = IN_ROLES.get(name, (None, name))
        family = ALL_FEATURES[name].family
        if family != "person" and not set([role] if role else "ab") <= set(self.roles):
            return False
        if self.kind == "times":
            return family in ("person", "time") or own_name == "errors"
        return self.kind == "full" or family not in ("pressure", "template")


def scopes_for(cases: Sequence[Case]) -> list[Scope]:
    """Each asks for the blocks that these visits usually have; the full one, for their usual setting."""

    def usual(roles: Iterable[str], among: Sequence[Case], share: float) -> list[str]:
        return [role for role in roles if sum(role in case.parts for case in among) >= share * len(among)]

    parts = usual("ab", cases, _USUAL_PART)
    portable = Scope(kind="portable", roles=parts)
    drawn = [case for case in cases if not portable.why_not(case)]
    roles = [*parts, *usual(("a_practice", "b_practice"), drawn, _USUAL_PRACTICE)]
    settings = Counter(
        (case.parts[roles[0]].tablet, *(case.parts[role].sheet for role in roles))
        for case in drawn
        if parts and set(roles) <= set(case.parts)
    )
    full = [
        Scope(kind="full", roles=roles, sheets=dict(zip(roles, map(str, sheets), strict=True)), tablet=tablet)
        for (tablet, *sheets), _ in settings.most_common(1)
    ]
    return [*full, portable, Scope(kind="times", roles=parts)] if parts else []
