"""Which pools ask for cover, and what keeps one from having any."""

from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.nodepool import NodePool
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle, selects_by_name, shuns_by_name
from veneer.savings.steering.situation import Situation


class Parent(NamedTuple):
    pool: NodePool
    vcpus: int  # the most that its cover pools may hold
    obstacle: str


def asking(situation: Situation) -> dict[str, Parent]:
    parents = {}
    for pool in situation.observed.pools:
        try:
            if not pool.deleting and (vcpus := cover_cpu(pool)):
                parents[pool.name] = Parent(
                    pool, vcpus, obstacle(pool) or _obstacle_in_cluster(pool, situation)
                )
        except ValueError as error:
            parents[pool.name] = Parent(pool, 0, f"{COVER_CPU} {error}")
    return parents


def _obstacle_in_cluster(pool: NodePool, situation: Situation) -> str:
    if pool.name in situation.config.overlays.exclude_node_pools:
        return "it is in overlays.excludeNodePools"
    if any(claim.capacity_type == labels.RESERVED for claim in situation.claims[pool.name]):
        return "it uses capacity reservations, which cover would keep it from"
    for daemon in situation.observed.daemons:
        if selects_by_name(daemon.terms, pool.name):
            return f"DaemonSet {daemon.name} selects it by name, so cover nodes would lack its pods"
        if shuns_by_name(daemon.terms, pool.name):
            return f"DaemonSet {daemon.name} avoids it by name, so only cover nodes would run its pods"
    return "" if situation.config.cover.enabled else "cover.enabled is false"
