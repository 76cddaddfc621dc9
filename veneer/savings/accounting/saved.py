"""What cover pools save.

Say a cover node's pods would otherwise run on a spot node of $0.08/h, and a plan that would otherwise be
idle pays for all of the cover node. Then it saves $0.08/h. If the plan pays for half, it saves $0.04/h.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Set
from functools import cache
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import capacity_types
from veneer.savings.accounting.valuation import Valuation, needed
from veneer.savings.commitments import room
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill
from veneer.savings.commitments.draw import Draws, known_or_twin
from veneer.savings.commitments.ledger import sku_of
from veneer.savings.commitments.usage import INSTANCES, Kind, Sku, Usage
from veneer.savings.planner import Observed


def tolerates_spot(pool: NodePool) -> bool:
    return SPOT in capacity_types(pool.requirements)


class CoverNode(NamedTuple):
    claim: NodeClaim
    parent: NodePool

    @property
    def tolerates_spot(self) -> bool:
        """If the parent allows spot, this node runs on demand only because a commitment is there."""
        return tolerates_spot(self.parent)


class _Alike(NamedTuple):
    pool: str
    sku: Sku
    zone: str


class _Fleet(NamedTuple):
    """A pool's nodes, added up."""

    vcpus: int = 0
    memory_mib: int = 0
    dollars: float = 0  # an hour

    def cost_of(self, node: InstanceType) -> float:
        """What this fleet pays for as many of its pods as `node` could hold."""
        if node.accelerators:
            return math.inf  # vCPUs and memory say little about what such a node costs
        return self.dollars * min(node.vcpus / self.vcpus, node.memory_mib / self.memory_mib)


def cover_nodes(observed: Observed) -> list[CoverNode]:
    """The nodes of all cover pools, except those that Karpenter is removing."""
    pools = {pool.name: pool for pool in observed.pools}
    parents = {pool.name: pools.get(pool.managed.parent) for pool in observed.pools if pool.managed}
    return [
        CoverNode(claim, parent)
        for claim in observed.activity.claims
        if claim.capacity_type == ON_DEMAND and not claim.leaving and (parent := parents.get(claim.pool))
    ]


def saving_per_hour(observed: Observed, catalog: Catalog) -> dict[str, float]:
    """The $/h that each cover pool saves. A commitment whose figures are in doubt saves nothing."""
    saving = {pool.name: 0.0 for pool in observed.pools if pool.managed}
    nodes, usage = cover_nodes(observed), observed.usage
    if not (nodes and usage and INSTANCES in usage.refreshed):
        return saving
    changes = observed.activity.since(usage.refreshed[INSTANCES], usage.census)
    held = room.still_held(usage, observed.now)
    otherwise_idle = room.without(held, changes, [node.claim for node in nodes], catalog)

    parents, prices = {node.claim.pool: node for node in nodes}, Valuation(usage, catalog)
    # Until a node is ready, its pods still run, and cost money, somewhere else.
    running = Counter(
        _Alike(claim.pool, sku_of(claim), claim.zone) for claim, _ in nodes if claim.initialized
    )
    covered = _covered_shares(running, otherwise_idle, observed.now, catalog)

    @cache
    def in_parent(pool: str, sku: Sku) -> Sku:
        parent, spot = parents[pool].parent, parents[pool].tolerates_spot
        allowed = catalog.members(catalog.select(parent.provider, parent.requirements))
        name = _cheapest(known_or_twin(sku.instance_type, catalog), allowed, prices, spot)
        return sku._replace(instance_type=name)

    # An on-demand parent might have launched a type that the commitments pay for too. That is no saving.
    instead = {each: each._replace(sku=in_parent(each.pool, each.sku)) for each in running}
    on_demand: Counter[_Alike] = Counter()
    for each, number in running.items():
        on_demand[instead[each]] += 0 if parents[each.pool].tolerates_spot else number
    covered_anyway = _covered_shares(+on_demand, otherwise_idle, observed.now, catalog)

    fleets = _fleets(observed, {node.parent.name for node in nodes}, prices, catalog)
    for each, number in running.items():
        node = parents[each.pool]
        dollars = prices.of(instead[each].sku, node.tolerates_spot)
        # The parent's own nodes may show that its pods run for less, on larger or leaner types.
        if fleet := fleets.get(node.parent.name):
            dollars = min(dollars, fleet.cost_of(known_or_twin(each.sku.instance_type, catalog)))
        saving[each.pool] += number * dollars * max(0, covered[each] - covered_anyway.get(instead[each], 0))
    return saving


def _fleets(observed: Observed, pools: Set[str], prices: Valuation, catalog: Catalog) -> dict[str, _Fleet]:
    """The running nodes of each of these pools that has any."""
    fleets: dict[str, _Fleet] = {}
    running = Counter(
        (claim.pool, sku_of(claim), claim.capacity_type)
        for claim in observed.activity.claims
        if claim.pool in pools and claim.instance_type and not claim.leaving
    )
    for (pool, sku, capacity_type), number in running.items():
        node, so_far = known_or_twin(sku.instance_type, catalog), fleets.get(pool, _Fleet())
        fleets[pool] = _Fleet(
            so_far.vcpus + number * node.vcpus,
            so_far.memory_mib + number * node.memory_mib,
            so_far.dollars + number * prices.of(sku, capacity_type == SPOT),
        )
    return fleets


def _cheapest(node: InstanceType, allowed: Iterable[InstanceType], prices: Valuation, spot: bool) -> str:
    """The cheapest type that could hold a full node's pods, which is what Karpenter would have launched."""
    enough = [host.name for host in allowed if (hosts := needed(host, node)) and hosts <= 1]
    return min([node.name, *enough], key=prices.spot if spot else prices.listed)


def _covered_shares(
    running: Mapping[_Alike, int], usage: Usage, now: float, catalog: Catalog
) -> dict[_Alike, float]:
    """For each kind of node, the share that the unused commitments in `usage` pay for, from 0 to 1."""
    demands = {
        each: Demand(Product(each.sku.instance_type, "", each.sku.platform, each.sku.tenancy), each.zone)
        for each in running
    }
    together: dict[Demand, float] = defaultdict(float)
    for each, number in running.items():
        together[demands[each]] += number
    draws, skus = Draws(usage, catalog), {demand.product: each.sku for each, demand in demands.items()}
    commitments = [
        Commitment(
            scope,
            max(0, balance.remaining),
            {}
            if scope.target.kind is Kind.RESERVED
            else {product: draws.of(scope.target, sku) for product, sku in skus.items()},
        )
        for scope, balance in usage.balances.items()
        if balance and not usage.doubt_about(scope.target, now)
    ]
    uncovered = bill(commitments, together, {}).uncovered
    return {each: 1 - uncovered.get(demand, 0) / together[demand] for each, demand in demands.items()}
