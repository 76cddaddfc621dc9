"""A history as bars in the terminal."""

import math
from collections import defaultdict
from statistics import fmean

from veneer.savings.accounting.idle import History
from veneer.times import format_timestamp

_WIDTH, _HEIGHT = 60, 6
_BLOCKS, _ASCII = " ▁▂▃▄▅▆▇█", " ....####"


def chart(history: History, since: float, ascii_only: bool = False) -> list[str]:
    """Time without data has a ? on the axis, since an empty column would say that nothing was idle."""
    step, first, last = history.step, min(history.idle), max(history.idle)
    first -= max(0, math.floor((first - since) / step)) * step
    steps = round((last - first) / step) + 1
    together, repeat = math.ceil(steps / _WIDTH), max(1, _WIDTH // steps)
    parts = defaultdict(list)
    for start, dollars in history.idle.items():
        parts[round((start - first) / step) // together].append(dollars)
    columns = [fmean(parts[i]) if i in parts else None for i in range(max(parts) + 1) for _ in range(repeat)]

    top, blocks = max(value or 0 for value in columns), _ASCII if ascii_only else _BLOCKS
    eighths = [math.ceil(round(8 * _HEIGHT * value / top, 6)) if value else 0 for value in columns]
    margin = len(label := f"${top:,.2f}")
    lines = [
        f"{label if row == _HEIGHT - 1 else '':>{margin}} |"
        + "".join(blocks[min(8, max(0, height - 8 * row))] for height in eighths).rstrip()
        for row in reversed(range(_HEIGHT))
    ]
    left, right = (_when(time, last - first + step) for time in (first, last))
    return [
        *lines,
        f"{'$0':>{margin}} +" + "".join("?" if value is None else "-" for value in columns),
        f"{'':>{margin}}  {left} {right:>{max(0, len(columns) - len(left) - 1)}}",
    ]


def _when(time: float, span: float) -> str:
    day, _, clock = format_timestamp(time, "minutes").partition("T")
    return day if span >= 3 * 86400 or clock == "00:00Z" else f"{day} {clock}"
