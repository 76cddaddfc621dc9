"""Past use of EC2, hour by hour, and what covering some of it would have cost. All is $/h of list price."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of


class Family(NamedTuple):
    """What a family plan can pay for."""

    name: str
    here: bool = True  # in the region that is advised on


UNKNOWN_FAMILY = Family("")


class Load(NamedTuple):
    """A figure for each hour. What RIs paid for is left out, and what plans paid for is not."""

    on_demand: Sequence[float]
    spot: Sequence[float]  # use that ran on spot, or would have without Veneer

    def part(self, hours: slice) -> "Load":
        return Load(self.on_demand[hours], self.spot[hours])

    def beyond(self, covered: float) -> "Load":
        """The use that a commitment of this size leaves unpaid. It pays for on-demand use before spot."""
        if not covered:
            return self
        return Load(
            [d - covered if d > covered else 0 for d in self.on_demand],
            [s if d >= covered else max(0, d + s - covered) for d, s in zip(*self, strict=True)],
        )

    def cost(self, covered: float, rate: float, spot: float) -> float:
        """The mean bill an hour. `rate` and `spot` are shares of list price."""
        left = self.beyond(covered)
        return rate * covered + fmean(left.on_demand) + spot * fmean(left.spot)

    def saving(self, covered: float, rate: float, spot: float) -> float:
        return self.cost(0, rate, spot) - self.cost(covered, rate, spot)

    def utilization(self, covered: float) -> float | None:
        return fmean(min(covered, d + s) for d, s in zip(*self, strict=True)) / covered if covered else None

    def best_cover(self, rate: float, spot: float) -> float:
        """The size with the lowest cost, and the smallest of those.

        One more dollar of cover costs `rate`. In each hour it saves 1 while on-demand use is left, then
        `spot` while spot use is left, and then nothing. So grow until the savings no longer pay for it.
        """
        drops = [(d, 1 - spot) for d in self.on_demand]
        drops += [(d + s, spot) for d, s in zip(*self, strict=True)]
        size, gain = 0.0, (1 - rate) * len(self.on_demand)
        for level, drop in sorted(drops):
            if gain <= 1e-6:
                break
            size, gain = level, gain - drop
        return size


def added(loads: Iterable[Load]) -> Load:
    first, *others = loads
    if not others:
        return first
    on_demand = zip(first.on_demand, *(load.on_demand for load in others), strict=True)
    spot = zip(first.spot, *(load.spot for load in others), strict=True)
    return Load(list(map(sum, on_demand)), list(map(sum, spot)))


class PastUse(NamedTuple):
    hours: Sequence[float]  # the start of each hour that has data, in order
    loads: Mapping[Family, Load]
    source: str
    mix: Mapping[str, float] = {}  # how much each type was used, in the region that is advised on
    notes: Sequence[str] = ()


class Ran(NamedTuple):
    """One type's use in one hour."""

    hour: float
    instance_type: str
    here: bool
    on_demand: float = 0
    spot: float = 0


def tabulated(hours: Iterable[float], use: Iterable[Ran], source: str, notes: Sequence[str]) -> PastUse:
    """Adds up the use by family and hour. A family with no entry for one of `hours` gets 0 there."""
    column = {hour: index for index, hour in enumerate(sorted(hours))}
    on_demand: dict[Family, list[float]] = defaultdict(lambda: [0.0] * len(column))
    spot: dict[Family, list[float]] = defaultdict(lambda: [0.0] * len(column))
    mix: dict[str, float] = defaultdict(float)
    for ran in use:
        family = Family(family_of(ran.instance_type), ran.here)
        on_demand[family][column[ran.hour]] += ran.on_demand
        spot[family][column[ran.hour]] += ran.spot
        if ran.here:
            mix[ran.instance_type] += ran.on_demand + ran.spot
    loads = {family: Load(on_demand[family], spot[family]) for family in sorted(on_demand)}
    return PastUse(list(column), loads, source, dict(mix), notes)
