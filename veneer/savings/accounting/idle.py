"""A reading in dollars: what is committed, used, idle and about to end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from veneer.savings.commitments.usage import Holding, Kind, Target, Usage

HOURS_A_MONTH = 730
KIND_NAMES = {Kind.COMPUTE: "compute", Kind.EC2_INSTANCE: "ec2-instance", Kind.RESERVED: "reserved"}


class History(NamedTuple):
    step: float  # seconds
    idle: Mapping[float, float]  # the mean $/h in each step that has data, by its start


class Row(NamedTuple):
    """The commitments of one kind and scope, in every account and region. None is unknown."""

    target: Target
    committed: float | None  # $/h, or RIs
    used: float | None
    idle: float | None  # $/h
    ends: float | None  # the first of them

    @property
    def kind(self) -> str:
        return KIND_NAMES[self.target.kind]

    @property
    def scope(self) -> str:
        return self.target.instance_type or self.target.family or "all"


class Statement(NamedTuple):
    rows: list[Row]
    idle: float | None  # $/h, without the unpriced
    unpriced: list[Target]  # RIs that may be idle, at a cost that the source doesn't know
    sound: bool  # nothing that the total rests on is in doubt


def statement(usage: Usage, now: float) -> Statement:
    held: dict[Target, list[Holding]] = defaultdict(list)
    for holding in current(usage, now):
        held[holding.scope.target].append(holding)
    rows = [
        Row(
            target,
            _sum(each.committed for each in some),
            _sum(each.used for each in some),
            _sum(map(idle_dollars, some)),
            min((each.ends for each in some if each.ends is not None), default=None),
        )
        for target, some in sorted(held.items())
    ]
    unpriced = [r.target for r in rows if r.idle is None and any(h.dollars is None for h in held[r.target])]
    idle = _sum(row.idle for row in rows if row.target not in unpriced)
    sound = not (usage.doubt(Kind.COMPUTE, now) or usage.suspect or usage.partial - {Kind.RESERVED})
    # A total of 0 would say that nothing is idle.
    return Statement(rows, idle if sound and (idle or not unpriced) else None, unpriced, sound)


def current(usage: Usage, now: float) -> Iterator[Holding]:
    """Those whose term is running, with their use unknown where it can't be trusted."""
    uncounted = not usage.instances and usage.census.asked is not None
    for holding in usage.holdings:
        kind = holding.scope.target.kind
        if holding.ends is None or holding.ends > now:
            unknown = usage.doubt(kind, now) or (kind is Kind.RESERVED and uncounted)
            yield holding._replace(used=None) if unknown else holding


def idle_dollars(holding: Holding) -> float | None:
    if holding.committed is None or holding.used is None:
        return None
    if (spare := round(holding.committed - holding.used, 6)) <= 0:
        return 0.0
    return None if holding.dollars is None else spare * holding.dollars


def _sum(parts: Iterable[float | None]) -> float | None:
    listed = list(parts)
    return None if None in listed else round(sum((part or 0 for part in listed), 0.0), 6)
