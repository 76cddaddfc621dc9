"""Every overlay and cover pool that should exist. The reconciler and the commands share it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from veneer.config import Config
from veneer.config.steering import COMPOSED_NUMBERS
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import AUTO_MODE, EC2, MAX_VALUE_LENGTH, ON_DEMAND
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.karpenter.unreadable import among
from veneer.preferences import annotations as preferences
from veneer.preferences.overlays import composed_overlay, merged, preference_overlay
from veneer.savings.commitments.usage import COMPUTE, Usage
from veneer.savings.steering import problems, records
from veneer.savings.steering.cover.decision import LAST_LAUNCH, decide_covers
from veneer.savings.steering.cover.pools import Cover
from veneer.savings.steering.discount.commitment_overlays import name_of, overlays_for
from veneer.savings.steering.discount.cover_overlays import discounts
from veneer.savings.steering.discount.thresholds import Decision
from veneer.savings.steering.memory import Memory, decide_all
from veneer.savings.steering.problems import Problem, overlay_subject, pool_subject
from veneer.savings.steering.situation import Observed, Situation

__all__ = ["Memory", "Observed", "Plan", "plan"]


class Plan(NamedTuple):
    overlays: dict[str, Overlay]
    decisions: list[Decision]
    problems: list[Problem]
    adjusted: Usage | None  # the figures behind the decisions
    memory: Memory
    covers: Mapping[str, Cover] = {}
    valid_until: float = math.inf  # when time alone changes it


class _PoolOverlays(NamedTuple):
    on_demand: bool
    plain: list[Overlay]
    composed: list[Overlay]
    problems: list[Problem]


def plan(config: Config, catalog: Catalog, observed: Observed, memory: Memory) -> Plan:
    situation = Situation(config, catalog, observed, memory.ends)
    settings, weights = config.overlays, config.overlays.weights
    discount = settings.compute_savings_plan.price_adjustment
    pools = [
        (pool, _for_pool(pool, settings.disabled, weights.compute_savings_plan, discount))
        for pool in observed.pools
        if not (pool.deleting or pool.managed)
    ]
    covers = decide_covers(situation)
    # A name that is too long for a label would make Karpenter refuse the whole overlay.
    spot_only = {p.name for p, own in pools if not own.on_demand and len(p.name) <= MAX_VALUE_LENGTH}
    skipped = spot_only.union(settings.exclude_node_pools, covers.parents, covers.pools)
    repriced = [pool for pool, _ in pools if pool.name not in skipped]

    decisions, memory = decide_all(situation, repriced, covers.promised, memory)
    providers = [each for each in (EC2, AUTO_MODE) if any(pool.provider is each for pool, _ in pools)] or [
        EC2
    ]
    wanted = [o for d in decisions for o in overlays_for(d, config, providers, tuple(sorted(skipped)))]
    found = [
        *problems.weight_problems(weights),
        *map(problems.unreadable, (*observed.unreadable, *among(observed.overlays.values()))),
        *covers.problems,
    ]
    if config.preferences.enabled:
        composed = list(_composed(pools, skipped, memory, situation))
        plain = [(pool, overlay) for pool, own in pools for overlay in own.plain]
        found += problems.preference_conflicts(plain, wanted + composed, catalog)
        found += [problem for _, own in pools for problem in own.problems]
        preferred = [*composed, *(overlay for _, overlay in plain)]
        wanted += merged(preferred) if settings.merge else preferred
    wanted += discounts(covers.pools.values(), {pool.name: pool for pool, _ in pools}, config)
    if situation.paused:
        wanted.append(observed.overlays[records.PAUSE])

    overlays = {overlay.name: overlay for overlay in wanted}
    for name, stored in observed.overlays.items():
        if name in overlays and not stored.ours:
            del overlays[name]
            message = (
                f"Veneer needs the name {name}, but this overlay is someone else's. Rename or delete it."
            )
            found.append(Problem(overlay_subject(stored), "NameTaken", message))
    adjusted = situation.shared if observed.usage else None
    return Plan(
        overlays, decisions, found, adjusted, memory, covers.pools, _next_change(situation, covers.pools)
    )


def _composed(
    pools: Sequence[tuple[NodePool, _PoolOverlays]], skipped: set[str], memory: Memory, situation: Situation
) -> Iterator[Overlay]:
    settings = situation.config.overlays
    in_the_way = situation.observed.overlays.get(name_of(COMPUTE, situation.config))
    if (
        COMPUTE in memory.wanted
        and problems.room_for_composed(settings.weights)
        and (not in_the_way or in_the_way.ours)
    ):
        selected = settings.compute_savings_plan.node_pool_selector.names
        for pool, own in pools:
            if pool.name not in skipped and (pool.name in selected or not selected):
                yield from own.composed


def _next_change(situation: Situation, covers: dict[str, Cover]) -> float:
    times = [
        records.paused_until(situation.observed.overlays),
        *situation.ends.values(),
        *(holding.ends for holding in situation.usage.holdings if holding.ends),
        *(cover.since + LAST_LAUNCH for cover in covers.values() if cover.since),
    ]
    return min((time for time in times if time > situation.now), default=math.inf)


@lru_cache(maxsize=4096)  # few pools change between passes
def _for_pool(pool: NodePool, disabled: bool, compute_weight: int, discount: Decimal) -> _PoolOverlays:
    own = _PoolOverlays(ON_DEMAND in capacity_types(pool.requirements), [], [], [])
    for item in preferences.read(pool.annotations, pool.provider):
        if isinstance(item, preferences.Invalid):
            own.problems.append(Problem(pool_subject(pool), "InvalidPreference", str(item)))
            continue
        own.plain.append(preference_overlay(pool, item, disabled))
        if item.number in COMPOSED_NUMBERS and ON_DEMAND in capacity_types(pool.requirements + item.matchers):
            own.composed.append(composed_overlay(own.plain[-1], item, compute_weight, discount))
    return own
