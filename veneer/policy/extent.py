"""How much of a pool a change can reach, when there is no cluster to count its nodes."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import FAMILY
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.quantities import CPU, NODES, ONE, parse_quantity
from veneer.karpenter.reach import unknown_names
from veneer.karpenter.typeset import TypeSet
from veneer.policy.consequences import cover_cap
from veneer.scheduling import drift
from veneer.scheduling.causes import Cause, Way
from veneer.scheduling.impact import Effect
from veneer.scheduling.pdbs import Amount
from veneer.text import count, some


class Extent(NamedTuple):
    cause: Cause
    nodes: str  # in words, such as "all"
    types: tuple[str, ...] = ()  # if only nodes of these go


class PoolExtent(NamedTuple):
    effect: Effect
    replaces: list[Extent]
    consolidates: list[Extent]
    most_nodes: int | None  # that the pool can have, if anything bounds that


def extent_of(effect: Effect, catalog: Catalog) -> PoolExtent:
    found = list(_extents(effect, catalog))
    return PoolExtent(
        effect,
        [each for each in found if each.cause.way is not Way.CONSOLIDATION],
        [each for each in found if each.cause.way is Way.CONSOLIDATION],
        _most_nodes(effect.before.parsed, catalog),
    )


def could_exceed(pools: Iterable[PoolExtent], limit: Amount) -> bool:
    """Any one pool may hold all of a cluster's nodes, so only a count can be shown to be enough."""
    bounds = [pool.most_nodes for pool in pools if pool.replaces]
    if limit.percent:
        return bool(bounds) and limit.number < 100
    return None in bounds or sum(filter(None, bounds)) > limit.number


def _extents(effect: Effect, catalog: Catalog) -> Iterator[Extent]:
    """Without the causes that no node of the pool could meet."""
    before = effect.before.parsed
    catalog = catalog.with_guesses(unknown_names(before, catalog))
    narrower = drift.narrowed(before, effect.after.parsed, catalog)
    reach = catalog.select(before.provider, before.requirements)
    for cause in effect.causes:
        if cause.way is Way.CONSOLIDATION:
            yield Extent(cause, "any for which a cheaper one is found")
        elif cause.way is Way.SHEDDING:
            yield Extent(cause, "those of its cover pools")
        elif cause.only_drifted:
            yield Extent(cause._replace(certain=False), "those that have drifted already")
        elif not cause.spares:
            yield Extent(cause, "all")
        elif (added := cause.spares[0]) in narrower:
            cause = cause._replace(why=f"it now requires {added}")
            if added.key not in before.provider.in_catalog:
                yield Extent(cause, f"those of another {added.key.rpartition('/')[2]}")
                continue
            lost = reach & ~catalog.select(before.provider, cause.spares)
            names = tuple(sorted(each.name for each in catalog.members(lost)))
            yield Extent(cause, "all" if lost == reach else _in_words(names, lost, reach, catalog), names)


def _in_words(names: tuple[str, ...], lost: TypeSet, reach: TypeSet, catalog: Catalog) -> str:
    families = {name: types & reach for name, types in catalog.values(FAMILY).items() if types & lost}
    if not any(types & ~lost for types in families.values()) and len(families) < len(names):
        return f"those of {some(sorted(families), 8)}"
    return f"those of {count(len(names), 'type')}: {some(names, 4)}"


def _most_nodes(pool: NodePool, catalog: Catalog) -> int | None:
    """With those of its cover pools. None if nothing in the pool bounds it."""
    types = catalog.select(pool.provider, pool.requirements)
    smallest = max(1, min((each.vcpus for each in catalog.members(types)), default=1))
    bounds = [pool.spec["replicas"]] if isinstance(pool.spec.get("replicas"), int) else []
    for name, per_node in ((NODES, 1), (CPU, smallest)):
        # A limit of 0 stops launches, and says nothing of the nodes from before it.
        with suppress(LookupError, TypeError, ValueError):
            if limit := parse_quantity(str(pool.spec["limits"][name])) // ONE:
                bounds.append(limit // per_node)
    return min(bounds) + cover_cap(pool) // smallest if bounds else None
