"""Typed names of groups, scores and medications. One might be a person's, so none leaves the study unasked.

A name is a label if it is made only of words that Trailpen knows, or if someone has confirmed it.
"""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from trailpen.app.errors import InputError
from trailpen.app.study.log import logged
from trailpen.app.study.study import Study

_TYPED = """
    SELECT assessment ->> '$.group' FROM standing_visits
    UNION SELECT key FROM standing_visits, json_each(assessment, '$.scores')
    UNION SELECT value FROM standing_visits, json_each(assessment, '$.medications')
"""


def is_known_test(name: str) -> bool:
    """Whether a heading names a cognitive test or scale, as "Boston naming total" does."""
    words = _words(name)
    return bool(words & _known("tests")) and words <= _known("tests", "measures")


def is_known_label(text: str) -> bool:
    """One letter may stand in it, as in "arm B". More could be someone's initials."""
    is_initials = len(re.findall(r"\b[A-Za-z]\b", text)) > 1
    return not is_initials and _words(text) <= _known("tests", "measures", "groups", "medications")


def confirmed_labels(study: Study) -> set[str]:
    return {row[0] for row in study.db.run("SELECT label FROM labels")}


def typed_labels(study: Study) -> dict[str, bool]:
    """The names in the study that need confirming, and whether each is confirmed."""
    study.require("results")
    confirmed = confirmed_labels(study)
    texts = sorted(text for (text,) in study.db.run(_TYPED) if text and not is_known_label(text))
    return {text: text in confirmed for text in texts}


def confirm_labels(study: Study, texts: Iterable[str], confirmed: bool = True) -> None:
    """Say that these name no person and may leave the study, or take that back."""
    with logged(study, "research", "confirmed labels" if confirmed else "withheld labels"):
        typed = typed_labels(study)
        for text in texts:
            found = [known for known in typed if known.casefold() == text.strip().casefold()]
            if not found and not is_known_label(text):
                raise InputError(f"No group, score or medication is named {text!r}. List the labels first.")
            for label in found:
                study.db.run("DELETE FROM labels WHERE label = ?", label)
                if confirmed:
                    study.db.put("labels", {"label": label})


def drop_unused_labels(study: Study) -> None:
    """After an erasure, since a label may have been that person's alone."""
    if confirmed := confirmed_labels(study):
        unused = confirmed - {row[0] for row in study.db.run(_TYPED)}
        study.db.run_many("DELETE FROM labels WHERE label = ?", [[label] for label in unused])


def _words(text: str) -> set[str]:
    """Without single letters and numbers of one or two digits, as in "arm B" and "ADAS13"."""
    words = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", text).casefold())
    kept = {word for word in words if not re.fullmatch(r"[a-z]|\d\d?", word)}
    return kept if sum(word.isdigit() for word in words) < 2 else set(words)  # several may be a date


@cache
def _known(*kinds: str) -> frozenset[str]:
    lists = json.loads((files("trailpen.resources") / "labels.json").read_text(encoding="utf-8"))
    return frozenset(word for kind in kinds for word in lists[kind].split())
