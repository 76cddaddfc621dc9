"""What a cluster pays for nodes that idle commitments could pay for instead, and how to bring that about.

It is an estimate: each node is taken to move onto just as many vCPUs and as much memory, with nothing wasted.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.pricing import SPOT_SHARE, estimate
from veneer.karpenter.requirements import capacity_types
from veneer.preferences.cover import COVER_CPU, obstacle
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.commitments.room import EMPTY
from veneer.savings.commitments.usage import UNCOVERED, Group, Kind, Scope, in_order_of_cover
from veneer.savings.steering.cover import parents
from veneer.savings.steering.cover.pools import narrowing
from veneer.savings.steering.situation import Situation


class Recovery(NamedTuple):
    pool: str
    commitments: list[Scope]
    vcpus: int  # that would move
    dollars: float  # an hour
    settings: list[str]  # what is still to be done


class _Nodes(NamedTuple):
    """Alike nodes that no commitment pays for."""

    pool: str
    instance_type: str
    spot: bool


class _Move(NamedTuple):
    nodes: _Nodes
    draw: float  # on the commitment, for each node
    vcpus: float
    dollars: float


def recoverable(situation: Situation) -> list[Recovery]:
    """By pool, the most first. No node and no part of a commitment counts twice."""
    pools = {pool.name: pool for pool in situation.observed.pools if not pool.deleting}
    able = {
        name: _with_on_demand(pool) for name, pool in pools.items() if not obstacle(_with_on_demand(pool))
    }
    left = _unpaid(situation)
    moved: dict[str, list[tuple[Scope, float, float]]] = defaultdict(list)
    for scope, balance in sorted(
        situation.usage.balances.items(), key=lambda pair: in_order_of_cover(pair[0])
    ):
        if balance is None or situation.usage.doubt_about(scope.target, situation.now):
            continue
        room, moves = balance.remaining, [m for p in able.values() for m in _moves(p, scope, left, situation)]
        # Pools that may launch on-demand already come first, and then what saves the most.
        moves.sort(key=lambda m: (able[m.nodes.pool] is not pools[m.nodes.pool], -m.dollars / m.draw))
        for move in moves:
            if (count := min(left[move.nodes], room / move.draw)) > EMPTY:
                left[move.nodes] -= count
                room -= count * move.draw
                moved[move.nodes.pool].append((scope, count * move.vcpus, count * move.dollars))
    found = []
    for name, parts in moved.items():
        scopes, vcpus, dollars = zip(*parts, strict=True)
        used, whole = list(dict.fromkeys(scopes)), math.ceil(sum(vcpus) - EMPTY)
        found.append(
            Recovery(name, used, whole, sum(dollars), _settings(pools[name], used, whole, situation))
        )
    return sorted(found, key=lambda each: (-each.dollars, each.pool))


def _with_on_demand(pool: NodePool) -> NodePool:
    """A spot-only pool as it would be without that requirement."""
    if capacity_types(pool.requirements) != (labels.SPOT,):
        return pool
    return pool._replace(requirements=tuple(r for r in pool.requirements if r.key != labels.CAPACITY_TYPE))


def _unpaid(situation: Situation) -> dict[_Nodes, float]:
    """A source counts the account's uncovered instances. This cluster's are taken to be among them."""
    uncovered = {group: n for group, n in situation.usage.instances.items() if group.cost_type == UNCOVERED}
    unpaid: dict[_Nodes, float] = defaultdict(float)
    running = Counter(
        (node.pool, node.instance_type, node.zone, node.capacity_type)
        for node in situation.nodes(*situation.claims)
    )
    for (pool, name, zone, capacity_type), count in sorted(running.items()):
        if capacity_type == labels.SPOT:
            unpaid[_Nodes(pool, name, True)] += count
        elif capacity_type == labels.ON_DEMAND and (group := Group(name, zone, UNCOVERED)) in uncovered:
            unpaid[_Nodes(pool, name, False)] += (ours := min(count, uncovered[group]))
            uncovered[group] -= ours
    return unpaid


def _moves(pool: NodePool, scope: Scope, left: dict[_Nodes, float], situation: Situation) -> Iterator[_Move]:
    if not (unpaid := [nodes for nodes, count in left.items() if nodes.pool == pool.name and count > EMPTY]):
        return
    kind, usage = scope.target.kind, situation.usage
    types = parents.launchable(
        pool, scope, narrowing(pool, scope, situation.config.cover.max_node_cpu), situation
    )
    for nodes in unpaid:
        node = known_or_twin(nodes.instance_type, situation.catalog)
        if kind is Kind.COMPUTE:
            # It pays for any type, so an on-demand node that it leaves uncovered gains nothing by moving.
            hosts = [node] if nodes.spot else []
        else:
            hosts = [each for each in types if _can_stand_in(each, node)]
        listed = usage.list_prices.get(nodes.instance_type) or estimate(node)
        dollars = usage.spot_prices.get(nodes.instance_type, listed * SPOT_SHARE) if nodes.spot else listed
        options = []
        for host in hosts:
            count = max(node.vcpus / host.vcpus, node.memory_mib / host.memory_mib)
            name = nodes.instance_type if host is node else host.name
            draw = count * (1 if kind is Kind.RESERVED else situation.draw(name))
            options.append(_Move(nodes, draw, count * host.vcpus, dollars))
        yield from sorted(options)[:1]


def _can_stand_in(host: InstanceType, node: InstanceType) -> bool:
    """Its pods may be built for one architecture, or need its accelerators."""
    return host.family == node.family or (
        host.labels["arch"] == node.labels["arch"] and not node.accelerators
    )


def _settings(pool: NodePool, scopes: list[Scope], vcpus: int, situation: Situation) -> list[str]:
    asking = next((parent for parent in parents.asking(situation) if parent.pool.name == pool.name), None)
    covers = [p.name for p in situation.observed.pools if p.managed and p.managed.parent == pool.name]
    needed = vcpus + situation.vcpus(situation.nodes(*covers))
    overlays, able = situation.config.overlays, _with_on_demand(pool)
    steps = {
        f"allow on-demand in {labels.CAPACITY_TYPE}": able is not pool,
        f'annotate it {COVER_CPU}: "{needed}"': not asking or asking.vcpus < needed,
        "set cover.enabled": not situation.config.cover.enabled,
        "unset overlays.disabled": overlays.disabled,
        "take it out of overlays.excludeNodePools": pool.name in overlays.exclude_node_pools,
        "run `veneer resume`": situation.paused,
    }
    blocks = {f"{scope}: {why}" for scope in scopes if (why := parents.why_not(able, scope, situation))}
    return [step for step, due in steps.items() if due] + sorted(blocks)
