"""Durations as Go writes them, and timestamps as Kubernetes does. Both are float seconds inside."""

import re
from datetime import UTC, datetime

MINUTE, HOUR, DAY = 60, 3600, 86_400

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+)"
_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": MINUTE, "h": HOUR}
_PART = re.compile(rf"{_NUMBER}({'|'.join(_UNITS)})")
DURATION_PATTERN = f"^(0|({_PART.pattern})+)$"

_WORDS = {"second": 1, "sec": 1, "minute": MINUTE, "min": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}
_TYPED_UNITS = _UNITS | {"d": DAY, "w": 7 * DAY} | _WORDS | {f"{word}s": n for word, n in _WORDS.items()}
_TYPED_PART = re.compile(rf"{_NUMBER}({'|'.join(sorted(_TYPED_UNITS, key=len, reverse=True))})")


def parse_duration(text: str) -> float:
    compact = "".join(text.split()).lower()
    if not re.match(DURATION_PATTERN, compact):
        raise ValueError("must be a duration with a unit, such as 30s, 15m or 1h30m")
    return sum((float(number) * _UNITS[unit] for number, unit in _PART.findall(compact)), 0.0)


def parse_typed_duration(text: str) -> float:
    """A duration as a person types it: Go's, or with days, weeks and whole words, as in "2 days 12h"."""
    compact = "".join(text.split()).lower()
    if not re.fullmatch(f"0|({_TYPED_PART.pattern})+", compact):
        raise ValueError("must be a duration with a unit, such as 30s, 15m, 1h30m, 2d or 8w")
    return sum((float(number) * _TYPED_UNITS[unit] for number, unit in _TYPED_PART.findall(compact)), 0.0)


def format_duration(seconds: float) -> str:
    hours, rest = divmod(max(0, round(seconds)), 3600)
    parts = ((hours, "h"), (rest // 60, "m"), (rest % 60, "s"))
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def parse_timestamp(text: object) -> float | None:
    try:
        return datetime.fromisoformat(str(text)).timestamp()
    except (ValueError, OverflowError):
        return None


def format_timestamp(seconds: float, timespec: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")
