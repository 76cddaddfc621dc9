"""AWS's side: prices, how commitments cover instances, the bill, and what Lumina makes of it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from dev.cluster.lumina import ACCOUNT, REGION
from dev.simulation.scenarios import (
    COVERED_FAMILY,
    FAMILIES,
    ON_DEMAND_PRICE,
    PLAN_RATE,
    RESERVED_TYPE,
    SIZES,
    SPOT_PRICE,
    Scenario,
)
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.savings.commitments.usage import STALE_AFTER
from veneer.sources.lumina import series as lumina
from veneer.sources.lumina.series import Readings

_RATE = PLAN_RATE / ON_DEMAND_PRICE
_OWN = {"account_id": ACCOUNT, "region": REGION}


class Place(NamedTuple):
    instance_type: str
    capacity_type: str
    zone: str


def list_price(instance_type: str, capacity_type: str) -> float:
    family, size = instance_type.split(".")
    return FAMILIES[family] * SIZES[size] * (SPOT_PRICE if capacity_type == SPOT else ON_DEMAND_PRICE)


class Cover(NamedTuple):
    amounts: dict[tuple[Place, str], float]  # instances or instance-hours, by Lumina's cost type
    family_plan_left: float
    compute_left: float

    @property
    def cost(self) -> float:
        """On top of the commitments, which are paid for whether used or not."""
        billed = (lumina.SPOT, lumina.UNCOVERED)
        return sum(n * list_price(*place[:2]) for (place, kind), n in self.amounts.items() if kind in billed)


class Account:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        units = (
            scenario.nodes * scenario.clusters * sum(SIZES[s] for s in scenario.sizes) / len(scenario.sizes)
        )
        self.reserved = round(scenario.reserved * units)
        self.family_plan = scenario.family_plan * units * PLAN_RATE
        self.compute = scenario.compute * units * PLAN_RATE

    def cover(self, running: Mapping[Place, float]) -> Cover:
        """RIs, then the family's plan, then the Compute plan. Given an hour's use, it settles the hour."""
        amounts: dict[tuple[Place, str], float] = {}
        left = {p: n for p, n in sorted(running.items()) if p.capacity_type == ON_DEMAND and n}

        def spend(budget: float, cost_type: str, prefix: str) -> float:
            for place in (place for place in left if place.instance_type.startswith(prefix)):
                each = 1 if cost_type == lumina.BY_RESERVATION else _RATE * list_price(*place[:2])
                amounts[place, cost_type] = taken = min(left[place], budget / each)
                left[place] -= taken
                budget = max(0, budget - taken * each)
            return budget

        spend(self.reserved, lumina.BY_RESERVATION, RESERVED_TYPE)
        family_plan_left = spend(self.family_plan, lumina.BY_FAMILY_PLAN, f"{COVERED_FAMILY}.")
        compute_left = spend(self.compute, lumina.BY_COMPUTE_PLAN, "")
        amounts |= {(place, lumina.UNCOVERED): n for place, n in left.items()}
        amounts |= {(place, lumina.SPOT): n for place, n in running.items() if place.capacity_type == SPOT}
        return Cover(amounts, family_plan_left, compute_left)

    def least_cost(self, running: Mapping[Place, float]) -> float:
        """The same hour's work with every commitment used exactly, and the rest at the cheapest price."""
        work: dict[str, float] = defaultdict(float)
        for place, hours in running.items():
            work[place.instance_type.partition(".")[2]] += hours
        cheapest = min(FAMILIES[family] for family in self._scenario.families)
        units = sum(SIZES[size] * hours for size, hours in work.items())
        units -= min(self.reserved, work[RESERVED_TYPE.partition(".")[2]])
        units -= self.family_plan / PLAN_RATE + self.compute / (PLAN_RATE * cheapest)
        return max(0, units) * cheapest * (SPOT_PRICE if self._scenario.spot else ON_DEMAND_PRICE)

    def sample(self, running: Mapping[Place, float], now: float) -> Readings:
        """Lumina's series, as the reconciler's queries would return them."""
        cover = self.cover(running)
        plans = [
            ({**_OWN, "savings_plan_arn": kind, "type": kind, "instance_family": family}, total, left)
            for kind, family, total, left in (
                ("ec2_instance", COVERED_FAMILY, self.family_plan, cover.family_plan_left),
                ("compute", "all", self.compute, cover.compute_left),
            )
            if total
        ]
        counts, costs = [], []
        for (place, cost_type), amount in cover.amounts.items():
            if round(amount):
                labels = {
                    "instance_type": place.instance_type,
                    "availability_zone": place.zone,
                    "cost_type": cost_type,
                }
                share = {lumina.BY_RESERVATION: 0, lumina.UNCOVERED: 1, lumina.SPOT: 1}.get(cost_type, _RATE)
                counts.append((labels, round(amount)))
                costs.append((labels, share * list_price(*place[:2])))
        owned = {**_OWN, "instance_type": RESERVED_TYPE, "instance_family": family_of(RESERVED_TYPE)}
        return Readings(
            dict.fromkeys(STALE_AFTER, now),
            [(labels, total) for labels, total, _ in plans],
            [(labels, left) for labels, _, left in plans],
            [(owned, 1)] if self.reserved else [],
            [(owned, self.reserved)] if self.reserved else [],
            counts,
            costs,
        )
