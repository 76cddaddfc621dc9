"""What a pool's types cost, and what they seem to cost to Karpenter under the overlays."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import ON_DEMAND, RESERVED, TYPE
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import ANY_ZONE, PriceList
from veneer.karpenter.typeset import Ladder, TypeSet, union
from veneer.scheduling.fit import Fit
from veneer.scheduling.repricing import Repricing


class Option(NamedTuple):
    dollars: float  # an hour, at list price
    instance_type: str
    capacity_type: str


def list_price(claim: NodeClaim, prices: PriceList) -> float:
    """Dollars an hour. A capacity reservation is billed as on-demand. 0 if the type has no price."""
    kind = ON_DEMAND if claim.capacity_type == RESERVED else claim.capacity_type
    by_zone = {
        p.zone: p.dollars for p in prices.by_type.get(claim.instance_type, ()) if p.capacity_type == kind
    }
    return by_zone.get(claim.zone) or by_zone.get(ANY_ZONE) or max(by_zone.values(), default=0)


class PriceOrder:
    """Types by price. Karpenter can't know the zone of a replacement, so it goes by the dearest."""

    def __init__(self, catalog: Catalog, prices: Sequence[tuple[str, str, float]]) -> None:
        """`prices` are types, capacity types and dollars."""
        self._catalog, bits = catalog, catalog.values(TYPE)
        dearest: dict[str, dict[TypeSet, float]] = defaultdict(dict)
        for name, kind, dollars in prices:
            if bit := bits.get(name):
                dearest[kind][bit] = max(dollars, dearest[kind].get(bit, 0))
        # A Ladder finds the highest, so the prices go in negated.
        self._ladders = {kind: Ladder((-d, bit) for bit, d in each.items()) for kind, each in dearest.items()}

    def below(self, dollars: float, kinds: Sequence[str], types: TypeSet) -> TypeSet:
        ladders = (self._ladders[kind] for kind in kinds if kind in self._ladders)
        return types & union(ladder.between(-dollars * (1 - 1e-9), 0) for ladder in ladders)

    def cheapest(self, kinds: Sequence[str], types: TypeSet) -> Option | None:
        options = []
        for kind in self._ladders.keys() & kinds:
            ladder = self._ladders[kind]
            if (rung := ladder.highest(types)) and (tied := types & ladder.between(rung, rung)):
                options.append(Option(-rung, next(self._catalog.members(tied)).name, kind))
        return min(options, default=None)


class Tariff:
    """Prices as Karpenter sees them for one pool."""

    def __init__(self, fit: Fit, overlays: Sequence[Overlay], listed: PriceOrder) -> None:
        self._catalog = catalog = fit.reach.catalog
        self._repricing = Repricing(fit.pool, catalog, overlays)
        self.order = listed
        if any(overlay.sets_price and overlay.coverage(fit.pool, catalog) for overlay in overlays):
            offerings = self._repricing.offerings(fit.prices)
            self.order = PriceOrder(catalog, [(o.instance.name, o.capacity_type, o.price) for o in offerings])

    def overlay_on(self, claim: NodeClaim) -> Overlay | None:
        instance = self._catalog.having(TYPE, [claim.instance_type])
        return self._repricing.overlay_for(instance, claim.capacity_type, claim.zone)
