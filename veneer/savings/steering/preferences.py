"""The overlays of every pool's preferences, and their copies that carry the Compute discount."""

from collections.abc import Container, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from veneer.config.steering import COMPOSED_NUMBERS
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.preferences import annotations
from veneer.preferences.overlays import composed_overlay, merged, preference_overlay
from veneer.savings.steering.problems import Problem, pool_subject, preference_conflicts
from veneer.savings.steering.situation import Situation


class _Own(NamedTuple):
    plain: list[Overlay]
    composed: list[Overlay]
    problems: list[Problem]


def preferred(
    pools: Sequence[NodePool], discounted: Container[str], others: list[Overlay], situation: Situation
) -> tuple[list[Overlay], list[Problem]]:
    """`discounted` are the pools under the Compute overlay. `others` are the overlays planned so far."""
    settings = situation.config.overlays
    compute = settings.weights.compute_savings_plan, settings.compute_savings_plan.price_adjustment
    owns = [(pool, _of_pool(pool, settings.disabled, *compute)) for pool in pools]
    composed = [overlay for pool, own in owns if pool.name in discounted for overlay in own.composed]
    plain = [(pool, overlay) for pool, own in owns for overlay in own.plain]
    problems = list(preference_conflicts(plain, others + composed, situation.catalog))
    problems += [problem for _, own in owns for problem in own.problems]
    overlays = [*composed, *(overlay for _, overlay in plain)]
    return list(merged(overlays)) if settings.merge else overlays, problems


@lru_cache(maxsize=4096)  # few pools change between passes
def _of_pool(pool: NodePool, disabled: bool, compute_weight: int, discount: Decimal) -> _Own:
    own = _Own([], [], [])
    for item in annotations.read(pool.annotations, pool.provider):
        if isinstance(item, annotations.Invalid):
            own.problems.append(Problem(pool_subject(pool), "InvalidPreference", str(item)))
            continue
        own.plain.append(preference_overlay(pool, item, disabled))
        if item.number in COMPOSED_NUMBERS and ON_DEMAND in capacity_types(pool.requirements + item.matchers):
            own.composed.append(composed_overlay(own.plain[-1], item, compute_weight, discount))
    return own
