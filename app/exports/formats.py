"""The formats on offer."""

from typing import NamedTuple

from trailpen.app.errors import InputError

REDCAP_WARNING = (
    "Uploading a dictionary replaces every instrument in a REDCap project. Use a new project, or add these "
    "rows to the project's own dictionary."
)


class Format(NamedTuple):
    title: str
    holds: str
    #: A path with this ending is the main file, and any other a folder. Empty if it is always a folder.
    suffix: str = ""


FORMATS = {
    "csv": Format("CSV", "A table of visits, a table of blocks, and a file for each trace.", ".csv"),
    "xlsx": Format("Excel", "One workbook with the visits, the blocks and the codebook.", ".xlsx"),
    "sav": Format("SPSS", "The visits and the blocks, with variable and value labels.", ".sav"),
    "redcap": Format("REDCap", "A data dictionary, and the visits as records to import."),
    "bids": Format("BIDS motion", "A BIDS dataset with every trace, its events and the scores."),
    "svc": Format("SVC", "Every trace in the form that handwriting tools read, and the tables."),
    "bundle": Format("Encrypted bundle", "Whole visits, for Trailpen at another desk or site.", ".bundle"),
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"No format is named {name!r}. Choose one of: {', '.join(FORMATS)}.")
    return FORMATS[name]
