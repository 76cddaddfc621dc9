"""A reading in dollars: what is committed, used, idle and about to end."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from veneer.savings.commitments.usage import Holding, Kind, Target, Usage

HOURS_A_MONTH = 730
KIND_NAMES = {Kind.COMPUTE: "compute", Kind.EC2_INSTANCE: "ec2-instance", Kind.RESERVED: "reserved"}


def kind_name(target: Target) -> str:
    return KIND_NAMES[target.kind]


def scope_name(target: Target) -> str:
    return target.instance_type or target.family or "all"


class History(NamedTuple):
    """The past in steps of equal length. Each mapping leads from a step's start to the mean over that step.

    A step without data is left out, and so are the dollars of a commitment whose price isn't known.
    """

    step: float  # seconds
    idle: Mapping[float, float]  # $/h
    committed: Mapping[float, float] = {}  # $/h
    idle_ris: Mapping[float, float] = {}  # how many
    notes: Sequence[str] = ()


class Row(NamedTuple):
    """The commitments of one kind and scope, over all accounts and regions. None means unknown."""

    target: Target
    committed: float | None  # in $/h for plans, and a count for RIs
    used: float | None
    idle: float | None  # $/h
    ends: float | None  # when the first of them ends
    cost: float | None = None  # $/h
    understated: bool = False  # the source leaves out part of its cost

    @property
    def kind(self) -> str:
        return kind_name(self.target)

    @property
    def scope(self) -> str:
        return scope_name(self.target)


class Statement(NamedTuple):
    rows: list[Row]
    idle: float | None  # $/h, leaving out the unpriced RIs below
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
            _sum(None if h.dollars is None else (h.committed or 0) * h.dollars for h in some),
            any(each.partial_cost for each in some),
        )
        for target, some in sorted(held.items())
    ]
    unpriced = [r.target for r in rows if r.idle is None and any(h.dollars is None for h in held[r.target])]
    idle = _sum(row.idle for row in rows if row.target not in unpriced)
    incomplete = usage.suspect or usage.unread or usage.partial - {Kind.RESERVED}
    sound = not (usage.doubt(Kind.COMPUTE, now) or incomplete)
    # If only unpriced RIs may be idle, the total is unknown. A 0 would say that nothing is.
    return Statement(rows, idle if sound and (idle or not unpriced) else None, unpriced, sound)


def current(usage: Usage, now: float) -> Iterator[Holding]:
    """The commitments that haven't ended. A figure that can't be trusted is replaced by None."""
    uncounted = not usage.instances and usage.census.asked is not None
    for holding in usage.holdings:
        kind = holding.scope.target.kind
        if holding.ends is not None and holding.ends <= now:
            continue
        if kind in usage.unread:  # some of this kind could not be read, so a sum would be too low
            yield holding._replace(committed=None, used=None)
        elif usage.doubt(kind, now) or (kind is Kind.RESERVED and uncounted):
            yield holding._replace(used=None)
        else:
            yield holding


def idle_dollars(holding: Holding) -> float | None:
    if holding.committed is None or holding.used is None:
        return None
    if (spare := round(holding.committed - holding.used, 6)) <= 0:
        return 0.0
    return None if holding.dollars is None else spare * holding.dollars


def _sum(parts: Iterable[float | None]) -> float | None:
    listed = list(parts)
    return None if None in listed else round(sum((part or 0 for part in listed), 0.0), 6)
