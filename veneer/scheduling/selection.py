"""From the offerings that could hold a batch to the request that Karpenter sends to EC2."""

from collections.abc import Sequence
from typing import NamedTuple

from veneer.karpenter.labels import CAPACITY_TYPES, ON_DEMAND, RESERVED, SPOT
from veneer.scheduling.repricing import Offering

CLAIM_LIMIT = 600  # types in a NodeClaim
FLEET_LIMIT = 60  # types in a CreateFleet call


class Selection(NamedTuple):
    capacity_type: str
    overlaid: bool  # some type of the NodeClaim has an overlaid price
    candidates: list[Offering]  # of that capacity type, cheapest first; a type comes once for each zone
    contenders: list[Offering]  # of every capacity type, as they entered the spot filter
    left: dict[str, set[str]]  # the names of the types that are left after each step

    @property
    def strategy(self) -> str:
        if self.capacity_type == SPOT:
            return "capacity-optimized-prioritized" if self.overlaid else "price-capacity-optimized"
        return "prioritized" if self.overlaid else "lowest-price"

    @property
    def best_of_each_type(self) -> list[Offering]:
        best: dict[str, Offering] = {}
        for offering in self.candidates:
            best.setdefault(offering.instance.name, offering)
        return list(best.values())


def select(offerings: Sequence[Offering], min_values: bool = False) -> Selection:
    """`offerings` must not be empty. `min_values` says whether any requirement of the pool has one."""
    # Karpenter leaves ties to chance. Here the cheaper list price wins, then the name.
    left = sorted(offerings, key=lambda o: (o.price, o.list_price, o.instance.name, o.zone))
    left = _cheapest_types(left, CLAIM_LIMIT)
    funnel = {"claim": _types(left)}
    overlaid = any(offering.type_overlaid for offering in left)
    left = [offering for offering in left if offering.capacity_type == RESERVED] or left
    if not min_values:
        instances = {offering.instance.name: offering.instance for offering in left}
        exotic = {name for name, instance in instances.items() if instance.metal or instance.accelerators}
        left = [offering for offering in left if offering.instance.name not in exotic] or left
    funnel["ordinary"] = _types(left)
    contenders = left
    if not min_values and (on_demand := next((o for o in left if o.capacity_type == ON_DEMAND), None)):
        left = [o for o in left if o.capacity_type != SPOT or o.price <= on_demand.price]
    funnel["spot"] = _types(left)
    left = _cheapest_types(left, FLEET_LIMIT)
    funnel["fleet"] = _types(left)
    capacity_type = min({offering.capacity_type for offering in left}, key=CAPACITY_TYPES.index)
    left = [offering for offering in left if offering.capacity_type == capacity_type]
    funnel["capacity-type"] = _types(left)
    return Selection(capacity_type, overlaid, left, contenders, funnel)


def _cheapest_types(ordered: list[Offering], limit: int) -> list[Offering]:
    kept = set(list(dict.fromkeys(offering.instance.name for offering in ordered))[:limit])
    return [offering for offering in ordered if offering.instance.name in kept]


def _types(offerings: list[Offering]) -> set[str]:
    return {offering.instance.name for offering in offerings}
