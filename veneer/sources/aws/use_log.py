"""How full Veneer took each kind of commitment to be, hour by hour, to be held against AWS's bill."""

from collections import defaultdict
from datetime import UTC, date, datetime
from pathlib import Path
from statistics import fmean

from pydantic import TypeAdapter

from veneer.savings.commitments.usage import Kind
from veneer.sources.aws.daily import DAY, cache_file, keep_on_disk
from veneer.sources.aws.snapshot import Hours, Summary

_HOUR = 3600
_KEPT = 3 * DAY  # Cost Explorer settles a day by the end of the next
HOURS_NEEDED = 20  # for a day's mean to be worth comparing
_STORED: TypeAdapter[Hours] = TypeAdapter(Hours)


def percent_used(summary: Summary) -> dict[Kind, float]:
    """Of each kind that is not in doubt. RIs are counted as Cost Explorer counts their hours: all alike."""
    active = [held for held in summary.commitments if held.holds(summary.time)]
    by_kind = {kind: [held for held in active if held.scope.target.kind is kind] for kind in Kind}
    return {
        kind: 100 * sum(held.used for held in some) / committed
        for kind, some in by_kind.items()
        if (committed := sum(held.committed for held in some)) and not any(held.doubt for held in some)
    }


class UseLog:
    """It is kept on disk too, where a restart and `veneer doctor` find it."""

    def __init__(self) -> None:
        self.hours: Hours = {}
        self._hour, self._samples = 0, defaultdict[Kind, list[float]](list)
        self._path: Path | None = None

    def add(self, summary: Summary) -> None:
        if self._path is None:
            self._path = cache_file("use", min(summary.accounts))
            self.hours = {**_load(self._path), **self.hours}
        if (hour := int(summary.time // _HOUR * _HOUR)) != self._hour:
            self._hour = hour
            self._samples.clear()
        for kind, percent in percent_used(summary).items():
            self._samples[kind].append(percent)
        kept = {start: use for start, use in self.hours.items() if hour - _KEPT <= start < hour}
        self.hours = kept | {hour: {kind: round(fmean(some), 2) for kind, some in self._samples.items()}}
        keep_on_disk(self._path, _STORED.dump_json(self.hours))

    def on(self, day: date) -> dict[Kind, float]:
        """The day's means, for the kinds that were known for most of it."""
        hours = [use for start, use in self.hours.items() if datetime.fromtimestamp(start, UTC).date() == day]
        known = {kind: [use[kind] for use in hours if kind in use] for kind in Kind}
        return {kind: fmean(some) for kind, some in known.items() if len(some) >= HOURS_NEEDED}


def _load(path: Path) -> Hours:
    try:
        return _STORED.validate_json(path.read_bytes())
    except (OSError, ValueError):
        return {}
