"""List prices from Karpenter's price metric, which has the cluster's overlays multiplied in."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

from veneer import moved
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import CAPACITY_TYPES, OTHER_CLOUD, RESERVED, TYPE
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import Price, estimate_prices
from veneer.karpenter.typeset import TypeSet, union
from veneer.scheduling.repricing import Repricing, accepted

__getattr__ = moved.names_of(__name__)

LABELS = ("instance_type", "capacity_type", "zone")

Sample = tuple[Mapping[str, str], float]


def list_prices(
    samples: Iterable[Sample], overlays: Sequence[Overlay], pools: Sequence[NodePool], catalog: Catalog
) -> list[Price]:
    """The metric shows whichever pool Karpenter listed last. Where that matters, the price is an estimate."""
    applied = accepted([overlay for overlay in overlays if _applied(overlay)], pools, catalog)
    ordered = sorted((pool for pool in pools if pool.provider is not OTHER_CLOUD), key=lambda pool: pool.name)
    views = [Repricing(pool, catalog, applied) for pool in ordered]
    disputed = cache(lambda kind, zone: _disputed([_changes(view, kind, zone) for view in views]))
    estimates = {price[:2]: price.dollars for price in estimate_prices(catalog)}
    prices = []
    for shown in _shown(samples):
        name, kind, zone = shown[:3]
        instance = catalog.having(TYPE, [name])
        overlay = views[-1].overlay_for(instance, kind, zone) if views else None
        dollars = _undo(overlay, shown.dollars) if overlay else shown.dollars
        if dollars is None and (name, kind) in estimates:
            prices.append(Price(name, kind, zone, estimates[name, kind], estimated=True))
        elif dollars:
            prices.append(Price(name, kind, zone, dollars, bool(instance & disputed(kind, zone))))
    return prices


def _applied(overlay: Overlay) -> bool:
    """A stored overlay without conditions was never read by Karpenter: its feature gate is off."""
    status = overlay.status
    return status.valid is not False and (status.evaluated or not status.uid)


def _shown(samples: Iterable[Sample]) -> Iterator[Price]:
    """Replicas of Karpenter repeat each series. A reserved price of 0 means that there is no reservation."""
    values = {tuple(labels.get(label, "") for label in LABELS): value for labels, value in samples}
    for (name, kind, zone), value in values.items():
        if kind in CAPACITY_TYPES and 0 <= value < math.inf and (value or kind != RESERVED):
            yield Price(name, kind, zone, value)


def _undo(overlay: Overlay, shown: float) -> float | None:
    """None if the overlay left no trace of the list price."""
    change = overlay.price_adjustment
    if change.endswith("%"):
        return shown / factor if (factor := overlay.apply(1)) else None
    return shown - float(change) if change and shown > max(0, float(change)) else None


def _changes(view: Repricing, capacity_type: str, zone: str) -> dict[str, TypeSet]:
    changes: dict[str, TypeSet] = {}
    for overlay, types in view.winners(capacity_type, zone):
        change = overlay.price_adjustment or overlay.price
        changes[change] = changes.get(change, 0) | types
    return changes


def _disputed(pools: list[dict[str, TypeSet]]) -> TypeSet:
    last = pools[-1] if pools else {}
    return union(pool.get(change, 0) ^ last.get(change, 0) for pool in pools for change in pool | last)
