"""A NodePool's disruption budgets: how many of its nodes Karpenter may disrupt at once, and when."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, typed
from veneer.scheduling.cron import MINUTES_A_DAY, Cron, Schedule, parse_schedule
from veneer.times import parse_duration

PATH = "spec.disruption.budgets"
DRIFTED, EMPTY, UNDERUTILIZED = REASONS = ("Drifted", "Empty", "Underutilized")

_NODES = re.compile(r"([0-9]{1,18})(%?)")
_WEEK, _LEAP_CYCLE = 7, 1461  # days
_MOST_WINDOWS = 10_080  # one for each minute of a week
_FIRST_DAY = date(2028, 1, 1)  # any day would do
_LONGEST = 2 * _LEAP_CYCLE * 86400  # a longer window has always been opened, or never can be


class Budget(NamedTuple):
    amount: int = 10
    percent: bool = True
    reasons: tuple[str, ...] = REASONS
    schedule: Schedule | None = None
    duration: float = 0
    error: str = ""  # why Karpenter can't read the schedule

    def active(self, now: float) -> bool:
        """Karpenter takes a schedule that never comes, such as 30 February, for one that has come."""
        hit = self.schedule and self.schedule.after(now - self.duration)
        return not hit or hit <= now

    def of(self, nodes: int) -> int:
        return -(-nodes * self.amount // 100) if self.percent else self.amount


Budgets = tuple[Budget, ...]
DEFAULT: Budgets = (Budget(),)


def parse_budgets(spec: Json) -> Budgets:
    """From a pool's `spec`, with the CRD's defaults."""
    listed = typed(spec.get("disruption"), dict, "spec.disruption").get("budgets")
    if listed is None:
        return DEFAULT
    return tuple([_parse(item, f"{PATH}[{i}]") for i, item in enumerate(typed(listed, list, PATH))])


def _parse(item: object, path: str) -> Budget:
    raw = typed(item, dict, path)
    nodes = _NODES.fullmatch(typed(raw.get("nodes"), str, f"{path}.nodes") or "10%")
    if not nodes:
        raise SchemaError(f"{path}.nodes", 'must be a number or a percentage, such as "5" or "10%"')
    reasons = REASONS if raw.get("reasons") is None else typed(raw["reasons"], list, f"{path}.reasons")
    budget = Budget(int(nodes[1]), bool(nodes[2]), tuple([each for each in REASONS if each in reasons]))
    if raw.get("schedule") is None and raw.get("duration") is None:
        return budget
    try:
        duration = parse_duration(typed(raw.get("duration"), str, f"{path}.duration"))
    except ValueError as error:
        raise SchemaError(f"{path}.duration", str(error)) from None
    schedule, problem = _schedule(typed(raw.get("schedule"), str, f"{path}.schedule"))
    return budget._replace(schedule=schedule, duration=min(duration, _LONGEST), error=problem)


@lru_cache(maxsize=256)
def _schedule(text: str) -> tuple[Schedule | None, str]:
    try:
        return parse_schedule(text), ""
    except ValueError as error:
        return None, str(error)


def allowed(budgets: Budgets, reason: str, nodes: int, now: float) -> int:
    """How many of a pool's nodes may be in disruption. One unreadable schedule stops every reason."""
    if any(budget.error for budget in budgets):
        return 0
    return min([nodes, *(b.of(nodes) for b in budgets if reason in b.reasons and b.active(now))])


def reopens(budgets: Budgets, reason: str, now: float) -> float | None:
    """When the windows that allow nothing have all closed, if that is in sight."""
    for _ in range(_MOST_WINDOWS):
        closing = next((b for b in budgets if reason in b.reasons and not b.amount and b.active(now)), None)
        if closing is None:
            return now
        if not isinstance(closing.schedule, Cron) or not (
            hit := closing.schedule.after(now - closing.duration)
        ):
            return None
        now = hit + closing.duration
    return None


class Outlook(NamedTuple):
    """What readable budgets come to over time."""

    frozen: tuple[str, ...]  # reasons that are never allowed
    unlimited: tuple[str, ...]  # reasons that only scheduled budgets limit, and not all the time
    shut: tuple[int, ...]  # scheduled budgets that would allow nodes, but never get to


@lru_cache(maxsize=256)
def outlook(budgets: Budgets) -> Outlook:
    crons = [budget.schedule for budget in budgets if isinstance(budget.schedule, Cron)]
    days = _WEEK if all(cron.weekly for cron in crons) else _LEAP_CYCLE
    always = (1 << days * MINUTES_A_DAY) - 1
    windows = [_window(budget, days) & always for budget in budgets]
    limited, closed = _by_reason(budgets, windows), _by_reason(budgets, windows, only_zero=True)
    return Outlook(
        tuple(reason for reason in REASONS if closed[reason] == always),
        tuple(reason for reason in REASONS if 0 < limited[reason] < always),
        tuple(
            index
            for index, (budget, window) in enumerate(zip(budgets, windows, strict=True))
            if budget.schedule and budget.amount and not any(window & ~closed[r] for r in budget.reasons)
        ),
    )


class Window(NamedTuple):
    """As a budget writes it."""

    schedule: str
    duration: str


def unlimited_windows(budgets: Budgets, reason: str) -> list[Window]:
    """When no budget limits that reason. Empty too if the schedules don't repeat each week."""
    if not all(budget.schedule.weekly for budget in budgets if isinstance(budget.schedule, Cron)):
        return []
    week = _WEEK * MINUTES_A_DAY
    limited = _by_reason(budgets, [_window(budget, _WEEK) & ((1 << week) - 1) for budget in budgets])[reason]
    minutes, weekdays = f"{limited:0{week}b}"[::-1], dict[tuple[int, int], list[int]]()
    for gap in re.finditer("(?<=1)0+", minutes * 2):  # twice, for a gap across the week's end
        day, minute = divmod(gap.start(), MINUTES_A_DAY)
        if gap.start() <= week:
            weekdays.setdefault((minute, len(gap[0])), []).append((_FIRST_DAY.isoweekday() + day) % _WEEK)
    return [_as_window(minute, length, sorted(days)) for (minute, length), days in weekdays.items()]


def _as_window(minute: int, length: int, weekdays: list[int]) -> Window:
    days = "*" if len(weekdays) == _WEEK else ",".join(map(str, weekdays))
    duration = f"{length // 60}h" + (f"{length % 60}m" if length % 60 else "")
    return Window(f"{minute % 60} {minute // 60} * * {days}", duration)


def _by_reason(budgets: Budgets, windows: Sequence[int], only_zero: bool = False) -> dict[str, int]:
    minutes = dict.fromkeys(REASONS, 0)
    for budget, window in zip(budgets, windows, strict=True):
        for reason in () if only_zero and budget.amount else budget.reasons:
            minutes[reason] |= window
    return minutes


def _window(budget: Budget, days: int) -> int:
    """One bit for each minute in which the budget is active; -1 has them all."""
    if not isinstance(cron := budget.schedule, Cron):
        return -budget.active(0)
    length = min(int(budget.duration // 60), days * MINUTES_A_DAY)
    lead = -(-length // MINUTES_A_DAY)  # a window may have opened that many days earlier
    bits = _joined(cron.minutes_on(_FIRST_DAY + timedelta(offset)) for offset in range(-lead, days))
    if not bits:
        return -1
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        bits, covered = bits | bits << step, covered + step
    return bits >> lead * MINUTES_A_DAY if length else 0


def _joined(days: Iterable[int]) -> int:
    return int.from_bytes(b"".join(day.to_bytes(MINUTES_A_DAY // 8, "little") for day in days), "little")
