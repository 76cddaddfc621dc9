"""What clusters pay for nodes that idle commitments could pay for instead.

It is an estimate: each node is taken to move onto just as many vCPUs and as much memory, with nothing wasted.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.karpenter.nodepool import NodePool
from veneer.savings.accounting.fleet import Member, Owned, by_owner
from veneer.savings.accounting.idle import current
from veneer.savings.accounting.prospects import Prospects, is_spot_only, why_stranded
from veneer.savings.accounting.valuation import Valuation, needed
from veneer.savings.commitments.draw import Draws, known_or_twin
from veneer.savings.commitments.ledger import sku_of
from veneer.savings.commitments.room import EMPTY
from veneer.savings.commitments.usage import (
    UNCOVERED,
    Group,
    Kind,
    Scope,
    Sku,
    Target,
    Usage,
    in_order_of_cover,
)


class Recovery(NamedTuple):
    """What one pool would save if its nodes moved onto idle commitments."""

    pool: str
    commitments: list[Scope]
    vcpus: int  # how many would move
    dollars: float  # the $/h that those nodes cost now
    settings: list[str]  # what the user has to change first
    context: str = ""
    takes: float = 0  # the $/h of idle commitments that the move would use
    steering: Sequence[str] = ()  # what the allocator does for the pool now, by commitment
    later: bool = False  # the pool's policy keeps its nodes, so the saving comes only as they are replaced


class Stranded(NamedTuple):
    """What would stay idle after every recovery."""

    target: Target
    dollars: float | None  # an hour
    why: str


class Outlook(NamedTuple):
    recoveries: list[Recovery]  # the largest saving first
    stranded: list[Stranded]


class _Nodes(NamedTuple):
    """Nodes of one pool, type and capacity type, which no commitment pays for."""

    pool: str
    sku: Sku
    spot: bool


class _Move(NamedTuple):
    """A way to put some nodes onto a commitment. The figures are for one node."""

    cluster: "_Cluster"
    nodes: _Nodes
    draw: float  # how much of the commitment it would use
    vcpus: float
    dollars: float

    @property
    def turn(self) -> tuple[bool, bool, bool]:
        """On-demand nodes move first, as they save the most, and then spot nodes.

        After them come pools whose policy keeps their nodes. Spot-only pools come last, because their
        owners would first have to allow on-demand.
        """
        pool = self.cluster.pools[self.nodes.pool]
        return is_spot_only(pool), not pool.consolidates, self.nodes.spot


class _Moved(NamedTuple):
    move: _Move
    scope: Scope
    number: float
    takes: float


def recoverable(members: Sequence[Member], usage: Usage, now: float) -> Outlook:
    """`usage` is the members' combined reading. No node and no part of a commitment counts twice."""
    uncovered = {(m.config.aws.account_id, m.config.aws.region): dict(m.usage.instances) for m in members}
    clusters = [_Cluster(m, uncovered[m.config.aws.account_id, m.config.aws.region]) for m in members]
    stranded: dict[Target, list[Stranded]] = defaultdict(list)
    held = by_owner(current(usage, now))
    for owned in sorted(held, key=lambda each: (in_order_of_cover(each.scope), each)):
        spare = [
            (holding.committed - holding.used, holding.dollars)
            for holding in held[owned]
            if holding.committed is not None and holding.used is not None and holding.committed > holding.used
        ]
        if (idle := sum(amount for amount, _ in spare)) <= EMPTY:
            continue
        priced = all(dollars is not None for _, dollars in spare)
        unit_cost = sum(amount * (dollars or 0) for amount, dollars in spare) / idle
        users = [cluster for cluster in clusters if owned in cluster.usable]
        left = idle
        for cluster in users:
            left -= cluster.lately_taken(owned.scope, left)
        if (left := _fill(owned.scope, left, unit_cost, users)) > EMPTY:
            why = why_stranded(owned, [cluster.prospects for cluster in users])
            target = owned.scope.target
            stranded[target].append(Stranded(target, left * unit_cost if priced else None, why))
    recoveries = [recovery for cluster in clusters for recovery in cluster.recoveries()]
    return Outlook(
        sorted(recoveries, key=lambda each: (-each.dollars, each.context, each.pool)),
        sorted(map(_together, stranded.values()), key=lambda each: -(each.dollars or 0)),
    )


def _fill(scope: Scope, room: float, unit_cost: float, clusters: Sequence["_Cluster"]) -> float:
    """Moves nodes onto a commitment that has `room` unused, and returns the room that is left.

    We don't know which nodes will move. So if the room holds a third of them, take a third of each kind.
    """
    moves = sorted((move for cluster in clusters for move in cluster.moves(scope)), key=lambda m: m.turn)
    for _, group in groupby(moves, key=lambda move: move.turn):
        if room <= EMPTY:
            break
        waiting = [(move, move.cluster.unpaid[move.nodes]) for move in group]
        share = min(1, room / sum(move.draw * number for move, number in waiting))
        for move, number in waiting:
            drawn = share * number * move.draw
            move.cluster.record(_Moved(move, scope, share * number, drawn * unit_cost))
            room -= drawn
    return room


def _together(parts: list[Stranded]) -> Stranded:
    dollars = [part.dollars for part in parts if part.dollars is not None]
    why = " ".join(dict.fromkeys(part.why for part in parts))
    return Stranded(parts[0].target, sum(dollars) if len(dollars) == len(parts) else None, why)


class _Cluster:
    def __init__(self, member: Member, instances: dict[Group, float]) -> None:
        """The clusters of one account and region share `instances`, and each takes its own out."""
        usage, now = member.usage, member.observed.now
        self.member = member
        self.prospects = Prospects(member)
        self.pools = self.prospects.pools
        self.usable: set[Owned] = {
            owned
            for owned in by_owner(holding for holding in usage.holdings if holding.usable)
            if not usage.doubt_about(owned.scope.target, now)
        }
        self.unpaid = self._unpaid(instances)
        self._prices, self._draws = Valuation(usage, member.catalog), Draws(usage, member.catalog)
        self._moved: dict[str, list[_Moved]] = defaultdict(list)
        adjusted = (member.plan.adjusted or usage).balances
        self._unreported = {
            scope: max(0, reported.remaining - later.remaining) * member.config.overlays.headroom_share / 100
            for scope, reported in usage.balances.items()
            if reported and (later := adjusted.get(scope))
        }

    def lately_taken(self, scope: Scope, at_most: float) -> float:
        """The room that went to nodes which the source hasn't seen yet. No part of it is returned twice."""
        taken = min(at_most, self._unreported.get(scope, 0))
        self._unreported[scope] = self._unreported.get(scope, 0) - taken
        return taken

    def moves(self, scope: Scope) -> Iterator[_Move]:
        waiting = [nodes for nodes, number in self.unpaid.items() if number > EMPTY]
        for name, group in groupby(waiting, key=lambda nodes: nodes.pool):
            if not self.prospects.obstacle(self.pools[name], scope):
                yield from self._moves_in(self.pools[name], list(group), scope)

    def record(self, moved: _Moved) -> None:
        self.unpaid[moved.move.nodes] -= moved.number
        self._moved[moved.move.nodes.pool].append(moved)

    def recoveries(self) -> Iterator[Recovery]:
        catalog = self.member.catalog
        for name, parts in self._moved.items():
            scopes = list(dict.fromkeys(part.scope for part in parts))
            vcpus = math.ceil(sum(part.number * part.move.vcpus for part in parts) - EMPTY)
            largest = max(known_or_twin(part.move.nodes.sku.instance_type, catalog).vcpus for part in parts)
            yield Recovery(
                name,
                scopes,
                vcpus,
                sum(part.number * part.move.dollars for part in parts),
                self.prospects.to_do(self.pools[name], scopes, vcpus, largest),
                self.member.context,
                sum(part.takes for part in parts),
                self.prospects.steering(self.pools[name], scopes),
                later=not self.pools[name].consolidates,
            )

    def _unpaid(self, instances: dict[Group, float]) -> dict[_Nodes, float]:
        """The cluster's spot nodes, and those of its on-demand nodes that no commitment pays for.

        A source says how many instances of a type are uncovered, but not which. If 3 are, and the cluster
        has 5 of that type, assume that all 3 are its own.
        """
        unpaid: dict[_Nodes, float] = defaultdict(float)
        running = Counter(
            (claim.pool, sku_of(claim), claim.zone, claim.capacity_type)
            for claim in self.member.observed.activity.claims
            if claim.pool in self.pools and claim.instance_type and not claim.leaving
        )
        for (pool, sku, zone, capacity_type), number in sorted(running.items()):
            if capacity_type == SPOT:
                unpaid[_Nodes(pool, sku, True)] += number
            elif (
                capacity_type == ON_DEMAND
                and (group := Group(sku.instance_type, zone, UNCOVERED)) in instances
            ):
                unpaid[_Nodes(pool, sku, False)] += (ours := min(number, instances[group]))
                instances[group] -= ours
        return unpaid

    def _moves_in(self, pool: NodePool, waiting: list[_Nodes], scope: Scope) -> Iterator[_Move]:
        kind = scope.target.kind
        types = [] if kind is Kind.COMPUTE else self.prospects.covered_types(pool, scope)
        for nodes in waiting:
            sku, dollars = nodes.sku, self._prices.of(nodes.sku, nodes.spot)
            node = known_or_twin(sku.instance_type, self.member.catalog)
            if kind is Kind.COMPUTE:
                # A Compute plan pays for any on-demand node already, so only a spot node gains by moving.
                if nodes.spot:
                    yield _Move(self, nodes, self._draws.of(scope.target, sku), node.vcpus, dollars)
            elif kind is Kind.EC2_INSTANCE or sku == Sku(sku.instance_type):  # usable RIs are for plain Linux
                options = [
                    (
                        hosts * self._draws.of(scope.target, sku._replace(instance_type=t.name)),
                        hosts * t.vcpus,
                    )
                    for t in types
                    if (hosts := needed(t, node))
                ]
                if options:
                    yield _Move(self, nodes, *min(options), dollars)
