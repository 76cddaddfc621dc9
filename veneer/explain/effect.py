"""Whether an overlay can change any launch, as far as that can be told without prices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import ON_DEMAND, SPOT, ZONE
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Coverage, Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.karpenter.stamps import DISABLED
from veneer.karpenter.typeset import union

_DEAREST_SPOT = 0.4  # of list price, as a rule
_UNDER_SPOT = "unlikely to change a launch: its pools allow spot, which is usually cheaper still"


class Effect(NamedTuple):
    types: int  # how many launchable types it matches
    note: str  # why it can't change a launch; empty if it can


class Effects:
    def __init__(self, overlays: Sequence[Overlay], pools: Sequence[NodePool], catalog: Catalog) -> None:
        self._catalog = catalog
        self._pools = {pool.name: pool for pool in pools}
        self._launchable = {
            pool.name: Coverage(
                catalog.select(pool.provider, pool.requirements),
                capacity_types(pool.requirements),
                tuple(r for r in pool.requirements if r.key == ZONE),
            )
            for pool in pools
        }
        self._in_force: dict[str, list[Overlay]] = defaultdict(list)  # by pool; "" for those of any pool
        for overlay in overlays:
            if overlay.sets_price and overlay.status.valid is not False:
                for name in overlay.pool_names or ("",):
                    self._in_force[name].append(overlay)

    def of(self, overlay: Overlay) -> Effect:
        if DISABLED in overlay.labels:
            return _none(0, "disabled mode")
        matches = list(self._matches(overlay))
        types = union(covered.types for _, covered in matches).bit_count()
        if overlay.status.valid is False:
            return _none(types, "Karpenter rejected it")
        reasons = set()
        for pool, covered in matches:
            if not (reason := self._obstacle(overlay, pool, covered)):
                return Effect(types, _UNDER_SPOT if self._loses_to_spot(overlay, matches) else "")
            reasons.add(reason)
        return _none(types, "; ".join(sorted(reasons)) or "it matches nothing that a pool can launch")

    def _matches(self, overlay: Overlay) -> Iterator[tuple[NodePool, Coverage]]:
        for name in overlay.pool_names or self._pools:
            if pool := self._pools.get(name):
                covered, launchable = overlay.coverage(pool, self._catalog), self._launchable[name]
                if covered.overlaps(launchable):
                    capacity = tuple(
                        kind for kind in covered.capacity_types if kind in launchable.capacity_types
                    )
                    yield pool, Coverage(covered.types & launchable.types, capacity, covered.zones)

    def _loses_to_spot(self, overlay: Overlay, matches: list[tuple[NodePool, Coverage]]) -> bool:
        shallow = overlay.price_adjustment.endswith("%") and overlay.apply(1) > _DEAREST_SPOT
        return shallow and all(
            covered.capacity_types == (ON_DEMAND,) and SPOT in self._launchable[pool.name].capacity_types
            for pool, covered in matches
        )

    def _obstacle(self, overlay: Overlay, pool: NodePool, covered: Coverage) -> str:
        launchable = self._launchable[pool.name]
        has_min_values = any(requirement.min_values for requirement in pool.listed)
        if has_min_values and SPOT in launchable.capacity_types and covered.capacity_types == (ON_DEMAND,):
            return "minValues keeps the pool on spot"
        others = [
            (other.weight, other.coverage(pool, self._catalog))
            for other in self._in_force[pool.name] + self._in_force[""]
            if other is not overlay
        ]
        higher = [c for weight, c in others if weight > overlay.weight and set(c.zones) <= set(covered.zones)]
        if all(
            not covered.types & ~union(c.types for c in higher if kind in c.capacity_types)
            for kind in covered.capacity_types
        ):
            return "overlays of higher weight hide it"
        alike = covered == launchable._replace(zones=()) and SPOT not in launchable.capacity_types
        # A cover pool's price counts against its parent's nodes.
        if alike and not pool.managed and not any(coverage.overlaps(launchable) for _, coverage in others):
            return "it reprices everything in the pool alike"
        return ""


def _none(types: int, reason: str) -> Effect:
    return Effect(types, f"can't change any launch: {reason}")
