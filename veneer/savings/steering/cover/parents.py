"""Which pools ask for cover, and which commitments each could use."""

from collections.abc import Iterator
from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import Requirement, allowed, capacity_types
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle, selects_by_name
from veneer.savings.commitments.usage import Kind, Scope
from veneer.savings.steering.discount.thresholds import settings_for
from veneer.savings.steering.situation import Situation


class Parent(NamedTuple):
    pool: NodePool
    vcpus: int  # the most that its cover pools may hold
    obstacle: str


def asking(situation: Situation) -> Iterator[Parent]:
    for pool in situation.observed.pools:
        try:
            if not pool.deleting and (vcpus := cover_cpu(pool)):
                yield Parent(pool, vcpus, obstacle(pool) or _obstacle_in_cluster(pool, situation))
        except ValueError as error:
            yield Parent(pool, 0, f"{COVER_CPU} {error}")


def _obstacle_in_cluster(pool: NodePool, situation: Situation) -> str:
    if pool.name in situation.config.overlays.exclude_node_pools:
        return "it is in overlays.excludeNodePools"
    if any(claim.capacity_type == labels.RESERVED for claim in situation.claims[pool.name]):
        return "it uses capacity reservations, which cover would keep it from"
    for daemon in situation.observed.daemons:
        if selects_by_name(daemon.terms, pool.name):
            return f"DaemonSet {daemon.name} selects it by name, so cover nodes would lack its pods"
    return ""


def launchable(
    pool: NodePool, scope: Scope, narrower: tuple[Requirement, ...], situation: Situation
) -> list[InstanceType]:
    """The types that the pool's cover for this commitment could launch."""
    requirements = pool.requirements + narrower
    fits = (
        capacity_types(requirements)
        and (not scope.zone or allowed(requirements, labels.ZONE, [scope.zone]))
        and (scope.target.kind is not Kind.RESERVED or allowed(requirements, labels.OS, ["linux"]))
    )
    return (
        list(situation.catalog.members(situation.catalog.select(pool.provider, requirements))) if fits else []
    )


def why_not(pool: NodePool, scope: Scope, situation: Situation) -> str:
    """Why the settings give this pool no cover for this commitment."""
    settings = situation.config.overlays
    selected = settings.compute_savings_plan.node_pool_selector.names
    if not settings_for(scope.target.kind, settings).enabled:
        return "this kind of commitment is switched off"
    if scope.target.kind is Kind.COMPUTE and selected and pool.name not in selected:
        return "its parent is not in nodePoolSelector"
    if scope.target.kind is Kind.COMPUTE and labels.SPOT not in capacity_types(pool.requirements):
        return "its parent is on-demand only, so it uses the Compute plans as it is"
    return ""
