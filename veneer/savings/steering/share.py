"""This cluster's part of a commitment that other clusters draw on too.

Clusters can't talk to each other, but they read the same figures, and EC2's tags show each of them the
others. So each divides the room in the same way, and takes only its own part. Room too small to go round is
dealt in whole lots, which pass to other clusters every two minutes. The next reading deals what is left.
"""

import math
import random
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from veneer.savings.commitments.billing import Commitment, Demand, Product, reaches
from veneer.savings.commitments.flexibility import units
from veneer.savings.commitments.usage import INSTANCES, UNCOVERED, Kind, Nodes, Peer, Scope, Sku
from veneer.savings.steering.cover.pools import name_for
from veneer.savings.steering.situation import Situation
from veneer.times import MINUTE

_TURN = 2 * MINUTE  # long enough for Karpenter to take up a new limit
# A launch can be missing from the next reading, which then deals its room again. Half can be spent twice.
_DEALT = 0.5
_GROWING_FOR, _GROWING_WEIGHT = 5 * MINUTE, 5  # a cluster that has just launched is likely to want more
_HELD_WEIGHT = 0.1  # a pool that is wholly covered may still grow
_LOTS_WORTH_ROUNDING = 4  # a larger hand is left exact, so that a limit doesn't change with each turn
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, so no cluster waits long for its turn
_UNLISTED = ""  # this cluster's name, until EC2 lists one of its nodes


class Stake(NamedTuple):
    """This cluster's cover pools for one commitment. Amounts are in its unit: $/h, or RIs."""

    scope: Scope
    uses: float
    node: float  # what the smallest node that they can launch would use


def may_add(stake: Stake, situation: Situation) -> float:
    """How much of the room this cluster may take now."""
    read, now = (usage.balances[stake.scope] for usage in (situation.reported, situation.usage))
    ours = situation.shared.balances[stake.scope]
    if not (read and now and ours) or now.remaining <= 0:
        return 0
    table, taken = _Table(stake.scope, situation), read.remaining - now.remaining
    # A lot buys the largest cover node, because a cluster's pods may fit no smaller one.
    lot = max(stake.node, situation.config.cover.max_node_cpu * _per_vcpu(stake.scope, situation))
    room = max(0, read.remaining)
    allowed = max(0, ours.remaining) * situation.share
    if situation.share < 1 and room and (table.is_shared or _has_turn(max(1, room / lot), situation)):
        allowed = max(allowed, lot - taken)
    if table.is_shared:
        dealt = max(_DEALT * room, min(room, lot))
        allowed = min(allowed, table.hand(dealt, lot, table.appetites()) - taken)
    return max(0, min(allowed, now.remaining))


def must_shed(stake: Stake, situation: Situation) -> float:
    """The part, from 0 to 1, of what its nodes run beyond the commitment that this cluster must give up."""
    table = _Table(stake.scope, situation)
    holders = {name: nodes for name, nodes in table.covers.items() if nodes.number}
    read = situation.reported.balances[stake.scope]
    pools = (name for name in situation.claims if table.parent_of(name))
    size = sum(units(node.instance_type) for node in situation.nodes(*pools))
    if not (read and size and table.us in holders and len(holders) > 1):
        return 1
    per_unit, overdraft = stake.uses / size, _waiting(stake.scope, situation)
    since = (size - holders[table.us].units) * per_unit - max(0, read.remaining)  # its own doing
    if overdraft + since <= 0:
        return 1
    # Each cluster sheds one node at a time, so equal parts are the quickest.
    everyone = _together(*holders.values())
    hand = table.hand(overdraft, per_unit * everyone.units / everyone.number, dict.fromkeys(holders, 1))
    return max(0, min(1, (hand + since) / min(overdraft + since, stake.uses)))


def _has_turn(lots: float, situation: Situation) -> bool:
    """Whether this cluster may now round its `headroomShare` of that many lots up to a whole one.

    Lumina doesn't show the other clusters, so each draws its turns by chance, seeded by a pool's uid.
    """
    uid = min((pool.uid for pool in situation.observed.pools if not pool.managed), default="")
    return random.Random(f"{uid}/{_turn(situation)}").random() < _DEALT * lots * situation.share


class _Table:
    """The clusters that could use one commitment."""

    def __init__(self, scope: Scope, situation: Situation) -> None:
        self._situation = situation
        anywhere, region = scope.target.kind is Kind.COMPUTE, situation.config.aws.region
        self._peers = {
            peer.name: peer for peer in situation.reported.peers if anywhere or peer.region == region
        }
        ids = [claim.instance_id for claim in situation.observed.activity.claims]
        self.us = next(
            (n for n, peer in self._peers.items() if not peer.instances.isdisjoint(ids)), _UNLISTED
        )
        # With no NodeClaims to go by, as when a command reads files, a lone neighbour is taken to be us.
        nearby = [name for name, peer in self._peers.items() if peer.instances]
        if not ids and len(nearby) == 1:
            self.us = nearby[0]
        self._peers.setdefault(self.us, Peer(self.us, region, {}))
        self.is_shared = len(self._peers) > 1
        # The tags give only a pool's name. That of a cover pool is its parent's, and one of these.
        plain = name_for("", scope, taken=(), alone=True)
        self._endings = plain, name_for("", scope, taken={plain}, alone=False)

    def parent_of(self, pool: str) -> str:
        """Empty unless it is a cover pool for this commitment."""
        return next((pool.removesuffix(ending) for ending in self._endings if pool.endswith(ending)), "")

    @cached_property
    def covers(self) -> dict[str, Nodes]:
        """By cluster."""
        return {
            name: _together(*(nodes for pool, nodes in peer.pools.items() if self.parent_of(pool)))
            for name, peer in self._peers.items()
        }

    def appetites(self) -> dict[str, float]:
        """How much of the room each cluster is likely to take up, relative to the others."""
        wants = {name: self._could_add(name) for name, nodes in self.covers.items() if nodes.number}
        newcomers = self._peers.keys() - wants.keys()
        # A cluster with no cover nodes may not run Veneer at all, so together they get half at most.
        weights = {name: (sum(wants.values()) or 1) / len(newcomers) for name in newcomers}
        return weights | {n: each * (_GROWING_WEIGHT if self._grows(n) else 1) for n, each in wants.items()}

    def hand(self, amount: float, lot: float, weights: Mapping[str, float]) -> float:
        """This cluster's part of the amount. The parts of all clusters add up to it."""
        lots, whole = math.ceil(amount / lot), sum(weights.values())
        before = lots * sum(weight for name, weight in weights.items() if name < self.us) / whole
        ours = lots * weights[self.us] / whole
        if ours < _LOTS_WORTH_ROUNDING:
            # Lay the parts end to end, with a mark at each lot. A cluster gets the marks in its part.
            start = before + _turn(self._situation) * _GOLDEN % 1
            ours = math.floor(start + ours) - math.floor(start)
        return amount * ours / lots if lots else 0

    def _could_add(self, name: str) -> float:
        """What the parents still run can move in."""
        pools, cover = self._peers[name].pools, self.covers[name]
        movable = sum(pools[parent].units for parent in set(map(self.parent_of, pools)) if parent in pools)
        if not self._grows(name):  # it may have reached its veneer.io/cover-cpu, which the tags don't show
            movable = min(movable, cover.units)
        return movable + _HELD_WEIGHT * cover.units

    def _grows(self, name: str) -> bool:
        return self.covers[name].newest > _read_at(self._situation) - _GROWING_FOR


def _read_at(situation: Situation) -> float:
    return situation.reported.refreshed.get(INSTANCES, 0)


def _turn(situation: Situation) -> int:
    """It goes by the reading's time, so that room isn't dealt anew on old figures."""
    return int(_read_at(situation) // _TURN)


def _together(*pools: Nodes) -> Nodes:
    newest = max((each.newest for each in pools), default=0)
    return Nodes(sum(each.number for each in pools), sum(each.units for each in pools), newest)


def _per_vcpu(scope: Scope, situation: Situation) -> float:
    """The same in every cluster, whatever it runs."""
    return situation.draws.of(scope.target, Sku(f"{scope.target.family or 'm5'}.xlarge")) / 4


def _waiting(scope: Scope, situation: Situation) -> float:
    """What the instances that run at list price, in any account, would take of the commitment."""
    usage, commitment = situation.reported, Commitment(scope, 0)
    return usage.queued.get(scope.target, 0) + sum(
        number * situation.draws.of(scope.target, Sku(group.instance_type))
        for group, number in usage.instances.items()
        if group.cost_type == UNCOVERED
        and reaches(commitment, Demand(Product(group.instance_type), group.zone))
    )
