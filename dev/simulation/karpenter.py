"""Karpenter's side: what it launches and what it consolidates, under a set of overlays."""

from collections import defaultdict
from collections.abc import Sequence

from dev.simulation.aws import Place, list_price
from dev.simulation.scenarios import Scenario
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import CAPACITY_TYPE, INSTANCE_TYPE, ON_DEMAND, SIZE, SPOT
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.prices import Price, PriceList
from veneer.scheduling.repricing import Offering, Repricing, accepted
from veneer.scheduling.selection import select


def offer(scenario: Scenario, catalog: Catalog) -> tuple[NodePool, PriceList]:
    types = [f"{family}.{size}" for family in scenario.families for size in scenario.sizes]
    kinds = [ON_DEMAND, SPOT] if scenario.spot else [ON_DEMAND]
    requirements = [
        {"key": INSTANCE_TYPE, "operator": "In", "values": types},
        {"key": CAPACITY_TYPE, "operator": "In", "values": kinds},
    ]
    pool = parse_nodepool(
        {"metadata": {"name": "main"}, "spec": {"template": {"spec": {"requirements": requirements}}}}
    )
    prices = (
        Price(t, kind, zone, list_price(t, kind)) for t in types for kind in kinds for zone in scenario.zones
    )
    return pool, PriceList(prices, catalog)


class Market:
    """A node's pods need its size, so it is only ever swapped for another of that size."""

    def __init__(
        self, pool: NodePool, prices: PriceList, overlays: Sequence[Overlay], catalog: Catalog
    ) -> None:
        by_size: dict[str, list[Offering]] = defaultdict(list)
        for offering in Repricing(pool, catalog, accepted(overlays, [pool], catalog)).offerings(prices):
            by_size[offering.instance.labels[SIZE]].append(offering)
        self.launches = {size: _best(offerings) for size, offerings in by_size.items()}
        self.replacements = {
            _place(node): _best(cheaper)
            for offerings in by_size.values()
            for node in offerings
            if (cheaper := _cheaper_than(node, offerings))
        }


def _place(offering: Offering) -> Place:
    return Place(offering.instance.name, offering.capacity_type, offering.zone)


def _best(offerings: list[Offering]) -> list[Place]:
    """The offerings that tie for first place in what Karpenter asks of EC2."""
    candidates = select(offerings).candidates
    return [_place(offering) for offering in candidates if offering.price == candidates[0].price]


def _cheaper_than(node: Offering, offerings: list[Offering]) -> list[Offering]:
    """Where spot is allowed, a replacement is spot. A type must be cheaper even in its dearest zone."""
    usable = [offering for offering in offerings if offering.capacity_type == SPOT] or offerings
    too_dear = {offering.instance.name for offering in usable if offering.price >= node.price}
    return [offering for offering in usable if offering.instance.name not in too_dear]
