"""Of two NodeOverlays of one weight that price the same offering, Karpenter drops one whole."""

from collections.abc import Iterator, Sequence

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Other
from veneer.preferences.annotations import valid_preferences
from veneer.preferences.overlays import preference_overlay
from veneer.text import clip, quote

ID = "overlay"


def _check(other: Other) -> Iterator[Finding]:
    overlay, catalog, config = parse_overlay(other.raw), other.catalog, other.config
    if overlay.ours:
        return
    pools = other.known.every_pool or [_any_pool(name) for name in overlay.pool_names or ("",)]
    if not catalog.select(EC2, overlay.requirements):
        yield warning(
            ID, "spec.requirements", "it matches no instance type that Veneer knows. Check the values."
        )
    # Karpenter takes overlays of one weight by descending name, and drops the later of two.
    kept = (each for each in other.known.overlays if each.name > overlay.name)
    if rival := next((each for each in kept if _conflict(overlay, each, pools, catalog)), None):
        message = f"NodeOverlay {quote(rival.name)} has its weight and sets the same offerings"
        yield warning(
            ID, "spec.weight", f"{message}, so Karpenter drops this one whole. Change either weight."
        )
    elif clash := next(_preferences_against(overlay, pools, catalog), None):
        message = f"{clash} has its weight and prices the same offerings, so Karpenter drops one of the two."
        yield warning(ID, "spec.weight", f"{message} Change the weight.")
    weights = config.overlays.weights
    steering = config.has_aws and config.reads_commitments
    if steering and overlay.sets_price and overlay.weight in weights.own + weights.composed:
        message = (
            f"commitment overlays use weight {overlay.weight}, and Karpenter drops one of two that conflict."
        )
        yield warning(ID, "spec.weight", f"{message} Change the weight.")


def _any_pool(name: str) -> NodePool:
    return NodePool(name, "", EC2, (), (), (), (), (), deleting=False)


def _conflict(one: Overlay, other: Overlay, pools: Sequence[NodePool], catalog: Catalog) -> bool:
    if one.weight != other.weight:
        return False
    prices, resources = one.sets_price and other.sets_price, set(one.capacity) & set(other.capacity)
    pairs = ((one.coverage(pool, catalog), other.coverage(pool, catalog)) for pool in pools)
    return any((prices and a.overlaps(b)) or (resources and a.types & b.types) for a, b in pairs)


def _preferences_against(overlay: Overlay, pools: Sequence[NodePool], catalog: Catalog) -> Iterator[str]:
    for pool in pools:
        for preference in valid_preferences(pool):
            if _conflict(overlay, preference_overlay(pool, preference, disabled=False), [pool], catalog):
                yield f"{clip(preference.key)} of NodePool {quote(pool.name)}"


OTHER_KINDS = {"NodeOverlay": _check}
