"""Schedules, as `ParseStandard` of robfig/cron 3 reads them for Karpenter. All are in UTC.

Python's cron libraries take more than it does (Sunday as 7, `fri-sun`, `L`), and those are the mistakes
that have to be found.
"""

from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from veneer.karpenter.requirements import as_integer
from veneer.text import quote
from veneer.times import parse_duration

MINUTES_A_DAY = 1440

_DESCRIPTORS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_SEARCHED_YEARS = 5


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    words: str = ""


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)


class Every(NamedTuple):
    """`@every 1h`, which is always that far ahead."""

    seconds: float

    def after(self, moment: float) -> float | None:
        return moment + self.seconds


class Cron(NamedTuple):
    minutes: int  # one bit for each minute of a day
    days: frozenset[int]
    months: frozenset[int]
    weekdays: frozenset[int]
    either_day: bool  # neither kind of day is `*`, so one of them is enough

    @property
    def weekly(self) -> bool:
        return len(self.days) == 31 and len(self.months) == 12

    def minutes_on(self, day: date) -> int:
        matches = (day.day in self.days, day.isoweekday() % 7 in self.weekdays)
        return self.minutes if day.month in self.months and (any if self.either_day else all)(matches) else 0

    def after(self, moment: float) -> float | None:
        """The next hit, if there is one within the years that the library searches."""
        start = datetime.fromtimestamp(moment, UTC)
        day, passed = (
            start.replace(hour=0, minute=0, second=0, microsecond=0),
            start.hour * 60 + start.minute + 1,
        )
        while self.minutes and day.year <= start.year + _SEARCHED_YEARS:
            if hits := self.minutes_on(day) >> passed << passed:
                return day.timestamp() + 60 * ((hits & -hits).bit_length() - 1)
            day, passed = day + timedelta(days=1), 0
        return None


Schedule = Cron | Every


def parse_schedule(text: str) -> Schedule:
    """Raises ValueError, with the reason, for one that Karpenter can't read."""
    text = text.strip()
    if text.startswith("@every "):
        return Every(max(1, int(parse_duration(text.removeprefix("@every ")))))
    if text.startswith("@") and text not in _DESCRIPTORS:
        raise ValueError(f"{quote(text)} is not a known descriptor")
    parts = _DESCRIPTORS.get(text, text).split()
    if "TZ=" in text:
        raise ValueError("it takes no time zone: schedules are in UTC")
    if len(parts) != len(_FIELDS):
        raise ValueError(f"it needs 5 fields, and has {len(parts)}")
    (minutes, _), (hours, _), (days, any_day), (months, _), (weekdays, any_weekday) = map(
        _values, parts, _FIELDS
    )
    in_an_hour = sum(1 << minute for minute in minutes)
    in_a_day = sum(in_an_hour << 60 * hour for hour in hours)
    return Cron(in_a_day, days, months, weekdays, not (any_day or any_weekday))


def _values(text: str, field: _Field) -> tuple[frozenset[int], bool]:
    """The field's values, and whether it counts as `*`."""
    ranges = [_range(part, field) for part in set(text.split(",")) if part]
    return frozenset().union(*(values for values, _ in ranges)), any(star for _, star in ranges)


def _range(text: str, field: _Field) -> tuple[range, bool]:
    span, *steps = text.split("/")
    ends = span.split("-")
    star = ends[0] in ("*", "?")
    if len(steps) > 1 or (len(ends) > 2 and not star):
        raise ValueError(f"{quote(text)} is not a range")
    first, last = (field.low, field.high) if star else (_number(ends[0], field), _number(ends[-1], field))
    step = as_integer(steps[0]) if steps else 1
    if step is None or not 0 < step < 2**63:
        raise ValueError(f"the step in {quote(text)} must be a positive number")
    if steps and len(ends) == 1:
        last = field.high
    if first > last:
        hint = ": Sunday is 0, so list it apart" if field is _FIELDS[-1] else ""
        raise ValueError(f"{quote(text)} runs backwards{hint}")
    return range(first, last + 1, step), star and step == 1


def _number(text: str, field: _Field) -> int:
    words = field.words.split()
    number = field.low + words.index(text.lower()) if text.lower() in words else as_integer(text)
    if number is None or not field.low <= number <= field.high:
        raise ValueError(f"{quote(text)} is no {field.name} ({field.low} to {field.high})")
    return number
