"""Dates as people write them. Where a date could mean two days, it is refused."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

from trailpen.analysis.errors import AnalysisError
from trailpen.app.study.clock import today

#: How many years back a birth and a visit can lie, which settles most two-digit years.
BIRTH_YEARS, VISIT_YEARS = 125, 55
_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = "january february march april may june july august september october november december"
_TIME_OF_DAY = re.compile(r"[t,\s]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d:?\d\d)?$")
_EXCEL_EPOCH = date(1899, 12, 30)


def months_after(day: date, months: float) -> date:
    return day + timedelta(round(months * 365.25 / 12))


def stated_day(text: str) -> date:
    """From an option."""
    if len(set(_readings(text).values())) > 1:
        raise AnalysisError(f"{text!r} could mean two days. Type the year first, as in 2024-03-27.")
    return parse_day(text, None, VISIT_YEARS)


def order_shown(cells: Iterable[str]) -> str | None:
    """The only order in which all of a column's dates can be read, if there is one."""
    orders = set(_ORDERS)
    for readings in map(_readings, set(cells)):
        if readings and "" not in readings:
            orders &= set(readings)
    return orders.pop() if len(orders) == 1 else None


def parse_day(text: str, order: str | None, most_years: int) -> date:
    readings = _readings(text)
    if order and readings and "" not in readings:
        if order not in readings:
            raise AnalysisError(f"{text!r} is no date in the order {order}. Correct it, or --dates.")
        readings = {order: readings[order]}
    if not readings:
        raise AnalysisError(f"{text!r} is not a date. Write it as in 2024-03-27.")
    if len(set(readings.values())) > 1:
        options = " or ".join(f"--dates {order}" for order in readings)
        raise AnalysisError(
            f"{text!r} could mean two days, and the column does not show one order of day and month. "
            f"Give {options}."
        )
    (year, month, day), now = next(iter(readings.values())), today()
    days = []
    for full_year in (1900 + year, 2000 + year) if year < 100 else (year,):
        with suppress(ValueError):
            days.append(date(full_year, month, day))
    days = [found for found in days if found <= now and now.year - found.year <= most_years]
    if len(days) > 1:
        raise AnalysisError(f"{text!r} could be in {days[0].year} or {days[1].year}. Write the year in full.")
    if not days:
        raise AnalysisError(f"{text!r} is not a day of the last {most_years} years. Correct it.")
    return days[0]


def _readings(text: str) -> dict[str, tuple[int, int, int]]:
    """Year, month and day, by the order that gives them. The order is empty if the spelling shows it."""
    text = _TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", text).strip().lower())
    if serial := re.fullmatch(r"([0-9]{5})(\.\d+)?", text):  # a date from Excel that has lost its format
        day = _EXCEL_EPOCH + timedelta(int(serial[1]))
        return {"": (day.year, day.month, day.day)}
    text = re.sub(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b", "", text)
    parts = re.findall(r"[0-9]{1,9}|[a-z]+", text)
    if len(parts) != 3:
        return {}
    if words := [part for part in parts if part.isalpha()]:
        months = [at for at, name in enumerate(_MONTHS.split(), 1) if name.startswith(words[0])]
        if len(words) > 1 or len(words[0]) < 3 or not months:
            return {}
        first, last = (part for part in parts if part.isdigit())
        orders = {"": (first, str(months[0]), last) if len(first) == 4 else (last, str(months[0]), first)}
    elif len(parts[0]) == 4 or "年" in text:
        orders = {"": (parts[0], parts[1], parts[2])}
    else:
        orders = {"dmy": (parts[2], parts[1], parts[0]), "mdy": (parts[2], parts[0], parts[1])}
        if "-" in text:  # as in 24-03-15, a year-first date that was cut short
            orders["ymd"] = (parts[0], parts[1], parts[2])
    return {
        order: (int(year), int(month), int(day))
        for order, (year, month, day) in orders.items()
        if len(year) in (2, 4) and 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    }
