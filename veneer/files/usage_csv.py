"""Hourly use in CSV, as it comes from a spreadsheet or from Athena."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from dateutil import parser

from veneer.errors import InputError
from veneer.files import csv_table
from veneer.files.csv_table import Layout, Row, letters
from veneer.files.source import Source, read_source
from veneer.savings.accounting.demand import UNKNOWN_FAMILY, Load, PastUse
from veneer.text import count, quote
from veneer.times import DAY, HOUR, MINUTE, format_timestamp

_UNIT = "(us[ea]ge|use|cost|spend|list|price|in|usd|dollars|per|h|hr|hour)*"
_LAYOUT = Layout(
    {
        "hour": re.compile("(usage)?hour(utc)?|(date)?time(stamp)?(utc)?|(lineitem)?usagestart(date|time)"),
        "on_demand": re.compile(f"ondemand{_UNIT}"),
        "spot": re.compile(f"spot{_UNIT}"),
    },
    required=("hour", "on_demand"),
    amount="an amount",
    is_key=re.compile("[0-9]:[0-9]{2}").search,
)
_NO_VALUE = ("", "null", "na", "nan", "none")  # as `letters` leaves them, so - and N/A too
_YEAR_LAST = re.compile(r"[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}")
_SPREADSHEET_DAY_0 = datetime(1899, 12, 30, tzinfo=UTC)
_NO_DATE = datetime(4, 1, 1)  # noqa: DTZ001 - stands for the parts that a cell lacks
_SAMPLE = 1000  # rows that settle the order of day and month
_YEARS = range(2006, 2100)
_MOST_MISSING = 0.1  # beyond this share, it matters what a missing hour means


class _Use(NamedTuple):
    on_demand: float
    spot: float


def read_usage(path: str, since: float | None = None, missing: str | None = None) -> PastUse:
    """`since` counts back from the file's last hour. `missing` is "skip" or "zero"."""
    source = read_source(path)
    by_hour = _by_hour(source, blank_is_zero=missing == "zero")
    if not by_hour:
        raise InputError(f"{source.name}: has a header and no use. Add rows like 2026-01-31 23:00,12.5.")
    last = max(by_hour)
    first = min(hour for hour in by_hour if since is None or hour > last - since)
    span = range(first, last + HOUR, HOUR)
    absent, notes = [hour for hour in span if hour not in by_hour], []
    if absent:
        start = format_timestamp(absent[0])
        gap = f"{count(len(absent), 'hour')} of {len(span):,} missing, the first at {start}"
        if not missing and len(absent) > _MOST_MISSING * len(span):
            raise InputError(
                f"{source.name}: has {gap}. Give it a row for each hour, "
                "or pass --missing zero if nothing ran then, or --missing skip if that isn't known."
            )
        taken = (
            "count as no use" if missing == "zero" else "are left out. If nothing ran, pass --missing zero"
        )
        notes.append(f"{source.name} has {gap}. Missing hours {taken}.")
    hours = [hour for hour in span if hour in by_hour or missing == "zero"]
    use = [by_hour.get(hour, _Use(0, 0)) for hour in hours]
    load = Load([each.on_demand for each in use], [each.spot for each in use])
    return PastUse(hours, {UNKNOWN_FAMILY: load}, source.name, notes=notes)


def _by_hour(source: Source, blank_is_zero: bool) -> dict[int, _Use]:
    rows = [
        row
        for row in csv_table.rows(source, _LAYOUT, _is_caption)
        if _has(row, "on_demand") or (blank_is_zero and _has(row, "spot"))
    ]
    marks = csv_table.decimal_marks(row.cells[name] for row in rows for name in ("on_demand", "spot"))
    found: dict[int, tuple[int, _Use]] = {}
    for row, hour in zip(rows, _hours(rows, source), strict=True):
        try:
            on_demand, spot = (
                csv_table.dollars(row.cells[name], marks, _LAYOUT) if _has(row, name) else 0
                for name in _Use._fields
            )
        except ValueError as error:
            raise source.error(row.line, f"{error}.") from None
        line, first = found.setdefault(hour, (row.line, _Use(on_demand, spot)))
        if first != (on_demand, spot):
            raise source.error(
                row.line,
                f"{quote(row.cells['hour'])} is the same hour as line {line}, with other figures. "
                "Give each hour one row, with its date and its time in UTC.",
            )
    return {hour: use for hour, (_, use) in found.items()}


def _has(row: Row, column: str) -> bool:
    return letters(row.cells[column]) not in _NO_VALUE


def _is_caption(row: Row) -> bool:
    """A repeated header, a row of units or a total."""
    hour = letters(row.cells["hour"])
    return hour in ("total", "grandtotal", "sum") or not re.search("[0-9]", hour + row.cells["on_demand"])


def _hours(rows: Sequence[Row], source: Source) -> list[int]:
    """01/02/2024 may have its day or its month first. The right order keeps the file's hours together."""
    in_doubt = any(_YEAR_LAST.match(row.cells["hour"]) for row in rows)
    sample = rows[:: len(rows) // _SAMPLE + 1]

    def spread(day_first: bool) -> int:
        hours = sorted(_hour(row, day_first, source) for row in sample)
        return sum((later - earlier) ** 2 for earlier, later in pairwise(hours))

    day_first = in_doubt and spread(True) < spread(False)
    return [_hour(row, day_first, source) for row in rows]


def _hour(row: Row, day_first: bool, source: Source) -> int:
    with suppress(ValueError, OverflowError, OSError):
        if (time := _time(row.cells["hour"], day_first)).year in _YEARS:
            # A spreadsheet's rounding can leave 12:59:59 for 13:00.
            return int((time.replace(tzinfo=time.tzinfo or UTC).timestamp() + MINUTE) // HOUR) * HOUR
    problem = f"{quote(row.cells['hour'])} is not a date and time. Write it like 2026-01-31 23:00."
    raise source.error(row.line, problem)


def _time(cell: str, day_first: bool) -> datetime:
    if re.fullmatch(r"[0-9]{5}([.,][0-9]*)?", cell):
        return _SPREADSHEET_DAY_0 + timedelta(seconds=float(cell.replace(",", ".")) * DAY)
    if re.fullmatch(r"1[0-9]{9}([0-9]{3}|\.0*)?", cell):  # seconds or milliseconds since 1970
        return datetime.fromtimestamp(int(cell[:10]), UTC)
    with suppress(ValueError):
        # This is a hundred times as fast as the parser below. Athena writes the zone's name.
        return datetime.fromisoformat(cell.removesuffix(" UTC"))
    day_first = day_first and bool(_YEAR_LAST.match(cell))
    # A zone that is given only by name counts as UTC, which shifts every hour alike.
    return parser.parse(cell, dayfirst=day_first, default=_NO_DATE, tzinfos=lambda _, offset: offset or 0)
