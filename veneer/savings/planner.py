"""The whole set of overlays that should exist. The reconciler, `veneer plan` and the simulation share it."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from veneer.config import Config
from veneer.config.steering import COMPOSED_NUMBERS
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import AUTO_MODE, EC2, MAX_VALUE_LENGTH, ON_DEMAND, SPOT
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.karpenter.unreadable import Unreadable, among
from veneer.preferences import annotations as preferences
from veneer.savings.commitments import room
from veneer.savings.commitments.ledger import Activity
from veneer.savings.commitments.usage import COMPUTE, INSTANCES, Usage
from veneer.savings.steering import problems
from veneer.savings.steering.choices import Memory, decide_all
from veneer.savings.steering.decisions import Decision
from veneer.savings.steering.overlays import commitment_overlay, composed_overlay, name_of, preference_overlay
from veneer.savings.steering.problems import Problem, overlay_subject, pool_subject


class Observed(NamedTuple):
    now: float
    pools: Sequence[NodePool] = ()
    overlays: Mapping[str, Overlay] = {}  # everyone's, by name
    usage: Usage | None = None  # None if Lumina was not asked: commitment overlays then stay as they are
    activity: Activity = Activity()
    unreadable: Sequence[Unreadable] = ()  # stored pools that `pools` lacks


class Plan(NamedTuple):
    overlays: dict[str, Overlay]
    decisions: list[Decision]
    problems: list[Problem]
    adjusted: Usage | None  # the figures behind the decisions
    memory: Memory


class _PoolOverlays(NamedTuple):
    capacity: tuple[str, ...]
    plain: list[Overlay]
    composed: list[Overlay]
    problems: list[Problem]


def plan(config: Config, catalog: Catalog, observed: Observed, memory: Memory) -> Plan:
    settings, weights = config.overlays, config.overlays.weights
    compute = settings.compute_savings_plan
    pools = [
        (pool, _for_pool(pool, settings.disabled, weights.compute_savings_plan, compute.price_adjustment))
        for pool in observed.pools
        if not pool.deleting
    ]
    # A name that is too long for a label would make Karpenter refuse the whole overlay.
    spot_only = {
        p.name for p, own in pools if ON_DEMAND not in own.capacity and len(p.name) <= MAX_VALUE_LENGTH
    }
    skipped = spot_only.union(settings.exclude_node_pools)
    can_loop = any(SPOT not in own.capacity and pool.name not in skipped for pool, own in pools)

    usage = _adjusted(observed, settings.headroom_share / 100, catalog)
    activity = observed.activity if can_loop else None
    decisions, memory = decide_all(config, usage, observed.overlays, activity, memory, observed.now)
    provider = AUTO_MODE if pools and all(pool.provider is AUTO_MODE for pool, _ in pools) else EC2
    listed = tuple(sorted(skipped))
    wanted = [commitment_overlay(d, config, provider, listed) for d in decisions if d.exists]

    found = [
        *problems.weight_problems(weights),
        *map(problems.unreadable, (*observed.unreadable, *among(observed.overlays.values()))),
    ]
    if config.preferences.enabled:
        in_the_way = observed.overlays.get(name_of(COMPUTE, config))
        if (
            COMPUTE in memory.wanted
            and problems.room_for_composed(weights)
            and (not in_the_way or in_the_way.ours)
        ):
            selected = set(compute.node_pool_selector.names or (pool.name for pool, _ in pools)) - skipped
            wanted += [overlay for pool, own in pools if pool.name in selected for overlay in own.composed]
        plain = [(pool, overlay) for pool, own in pools for overlay in own.plain]
        found += problems.preference_conflicts(plain, wanted, catalog)
        found += [problem for _, own in pools for problem in own.problems]
        wanted += [overlay for _, overlay in plain]

    overlays = {overlay.name: overlay for overlay in wanted}
    for name, stored in observed.overlays.items():
        if name in overlays and not stored.ours:
            del overlays[name]
            message = (
                f"Veneer needs the name {name}, but this overlay is someone else's. Rename or delete it."
            )
            found.append(Problem(overlay_subject(stored), "NameTaken", message))
    return Plan(overlays, decisions, found, usage, memory)


def _adjusted(observed: Observed, share: float, catalog: Catalog) -> Usage | None:
    usage = observed.usage
    if usage is None or INSTANCES not in usage.refreshed:
        return usage
    return room.adjusted(usage, observed.activity.since(usage.refreshed[INSTANCES]), share, catalog)


@lru_cache(maxsize=4096)  # few pools change between passes
def _for_pool(pool: NodePool, disabled: bool, compute_weight: int, discount: Decimal) -> _PoolOverlays:
    own = _PoolOverlays(capacity_types(pool.requirements), [], [], [])
    for item in preferences.read(pool.annotations, pool.provider):
        if isinstance(item, preferences.Invalid):
            own.problems.append(Problem(pool_subject(pool), "InvalidPreference", str(item)))
            continue
        own.plain.append(preference_overlay(pool, item, disabled))
        if item.number in COMPOSED_NUMBERS and ON_DEMAND in capacity_types(pool.requirements + item.matchers):
            own.composed.append(composed_overlay(own.plain[-1], item, compute_weight, discount))
    return own
