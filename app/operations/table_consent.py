"""Leaving out of a table file those whom it, or the open study, shows to lack research consent."""

import re

import numpy as np
import pandas as pd

from trailpen.analysis import table as cells
from trailpen.analysis.headings import IMPORT_HEADINGS
from trailpen.app.study.consent import without_consent
from trailpen.app.study.models import code_member
from trailpen.app.study.study import Study

_REFUSALS = ("no", "n", "0", "0.0", "false", "refused", "declined", "withdrawn", "否")
_RANDOM_CODE = re.compile("P[0-9A-F]{10}")


def consenting_rows(table: pd.DataFrame, study: Study | None) -> pd.DataFrame:
    """A refusal in one row holds for all that person's rows. An export's people are known by their codes."""
    refused = np.zeros(len(table), bool)
    if column := cells.find_column(table, *IMPORT_HEADINGS["consent"]):
        refused = np.isin(np.char.lower(cells.texts(table, column)), _REFUSALS)
    if not (person := cells.find_column(table, "pseudonym", *IMPORT_HEADINGS["id"])):
        return table[~refused]
    people = cells.texts(table, person)
    barred = set(people[refused].tolist()) - {""}
    if study:
        codes = {code_member(code): code for code in set(people.tolist()) if _RANDOM_CODE.fullmatch(code)}
        barred |= {codes[member] for member in without_consent(study, codes)}
    return table[~refused & ~np.isin(people, list(barred))]
