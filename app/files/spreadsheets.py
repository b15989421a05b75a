"""Users' text stays text when a spreadsheet opens it."""

_FORMULA_STARTS = tuple("=+-@\t\r\n\0")


def as_text(cell: str) -> str:
    """For text cells only, or negative numbers would become text too."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell
