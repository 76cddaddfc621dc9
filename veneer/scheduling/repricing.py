"""A pool's offerings under overlays, and the overlays that Karpenter drops for a conflict."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import ZONE
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Coverage, Overlay
from veneer.karpenter.pricing import ANY_ZONE, Price, PriceList
from veneer.karpenter.requirements import Requirement, capacity_types
from veneer.karpenter.typeset import TypeSet, positions


class Offering(NamedTuple):
    instance: InstanceType
    capacity_type: str
    zone: str
    list_price: float
    price: float
    overlay: Overlay | None = None
    estimated: bool = False
    type_overlaid: bool = False  # some offering of the type is, even one that the pool can't use


def by_precedence(overlays: Iterable[Overlay]) -> list[Overlay]:
    return sorted(overlays, key=lambda overlay: (overlay.weight, overlay.name), reverse=True)


def conflicts(overlays: Iterable[Overlay], pools: Sequence[NodePool], catalog: Catalog) -> dict[str, str]:
    """Each overlay that Karpenter drops whole, and the one of the same weight that it lost to."""
    ordered = by_precedence(overlays)
    weights = Counter(overlay.weight for overlay in ordered)
    kept: dict[tuple[int, str], list[tuple[Overlay, Coverage]]] = {}
    dropped = {}
    for overlay in (overlay for overlay in ordered if weights[overlay.weight] > 1):
        covered = {(overlay.weight, p.name): overlay.coverage(p, catalog) for p in _named(overlay, pools)}
        rivals = (
            rival
            for place, coverage in covered.items()
            for rival, theirs in kept.get(place, ())
            if coverage and _clash(overlay, coverage, rival, theirs)
        )
        if winner := next(rivals, None):
            dropped[overlay.name] = winner.name
            continue
        for place, coverage in covered.items():
            if coverage:
                kept.setdefault(place, []).append((overlay, coverage))
    return dropped


def _named(overlay: Overlay, pools: Sequence[NodePool]) -> Sequence[NodePool]:
    """A shortcut: most overlays are for one pool of many."""
    names = overlay.pool_names
    return [pool for pool in pools if pool.name in names] if names else pools


def _clash(one: Overlay, ours: Coverage, other: Overlay, theirs: Coverage) -> bool:
    if one.sets_price and other.sets_price and ours.overlaps(theirs):
        return True
    return bool(set(one.capacity) & set(other.capacity) and ours.types & theirs.types)


def accepted(overlays: Sequence[Overlay], pools: Sequence[NodePool], catalog: Catalog) -> list[Overlay]:
    dropped = conflicts(overlays, pools, catalog)
    return [overlay for overlay in overlays if overlay.name not in dropped]


class Repricing:
    """Prices as Karpenter sees them for one pool. The overlays are those that it has `accepted`."""

    def __init__(self, pool: NodePool, catalog: Catalog, overlays: Iterable[Overlay]) -> None:
        self._pool, self._catalog = pool, catalog
        covering = ((o, o.coverage(pool, catalog)) for o in by_precedence(overlays) if o.sets_price)
        self._covering = [(overlay, coverage) for overlay, coverage in covering if coverage]
        self._winners: dict[tuple[str, str], list[tuple[Overlay, TypeSet]]] = {}

    def winners(self, capacity_type: str, zone: str) -> list[tuple[Overlay, TypeSet]]:
        """Each overlay with the types that it prices there. Overlays don't stack: the first takes a type."""
        if (capacity_type, zone) not in self._winners:
            found, taken = [], 0
            for overlay, (types, kinds, zones) in self._covering:
                if capacity_type in kinds and all(requirement.allows(zone) for requirement in zones):
                    found.append((overlay, types & ~taken))
                    taken |= types
            self._winners[capacity_type, zone] = found
        return self._winners[capacity_type, zone]

    def overlay_for(self, instance: TypeSet, capacity_type: str, zone: str) -> Overlay | None:
        for overlay, types in self.winners(capacity_type, zone):
            if types & instance:
                return overlay
        return None

    def offerings(
        self, prices: PriceList, requirements: Sequence[Requirement] = (), types: TypeSet | None = None
    ) -> list[Offering]:
        """What the pool can launch, narrowed by a batch's requirements and by the types that hold it."""
        required = (*self._pool.requirements, *requirements)
        kinds, zonal = capacity_types(required), [r for r in required if r.key == ZONE]
        mentions = (*zonal, *(r for _, coverage in self._covering for r in coverage.zones))
        named_zones = sorted({zone for requirement in mentions for zone in requirement.values})
        reach = self._catalog.select(self._pool.provider, required)
        found = []
        for position in positions(reach if types is None else reach & types):
            instance = self._catalog.types[position]
            priced = [
                (price, self.overlay_for(1 << position, price.capacity_type, price.zone))
                for price in _by_zone(prices.by_type.get(instance.name, ()), named_zones)
            ]
            overlaid = any(overlay for _, overlay in priced)
            for (_, kind, zone, dollars, estimated), overlay in priced:
                if kind in kinds and all(requirement.allows(zone) for requirement in zonal):
                    price = overlay.apply(dollars) if overlay else dollars
                    found.append(Offering(instance, kind, zone, dollars, price, overlay, estimated, overlaid))
        return found


def _by_zone(prices: Sequence[Price], zones: Sequence[str]) -> Iterator[Price]:
    """A price for any zone is spelled out for each zone that something singles out."""
    yield from prices
    if zones:
        listed = {(price.capacity_type, price.zone) for price in prices}
        for price in (price for price in prices if price.zone == ANY_ZONE):
            yield from (price._replace(zone=z) for z in zones if (price.capacity_type, z) not in listed)
