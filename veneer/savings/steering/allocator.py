"""The one decision: what each pool gets of each commitment, and by a cover pool or by an overlay.

Cover pools are served first, as only they have a quantity. A pool that has none for a commitment is steered
by that commitment's overlay, whether or not it asked for cover. So asking never takes steering away.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from veneer.karpenter import labels
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.savings.commitments.usage import Kind, Scope, Target, in_order_of_cover
from veneer.savings.steering import reach
from veneer.savings.steering.cover import excess, parents
from veneer.savings.steering.cover.candidates import NEEDS_NONE, Candidate, Candidates
from veneer.savings.steering.cover.dividing import CAP_USED, Division
from veneer.savings.steering.cover.limits import Granted
from veneer.savings.steering.cover.pools import State, read_cover
from veneer.savings.steering.discount.commitment_overlays import shape_of
from veneer.savings.steering.discount.deciding import Discounts, Leftover, stored_overlays
from veneer.savings.steering.grants import Grant, Means
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.moves.choosing import choose
from veneer.savings.steering.moves.history import history
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Standings, Trace


class Allocation:
    """Iterating gives every grant. Most pools share an overlay, so theirs are spelt out only on demand."""

    def __init__(self, situation: Situation, memory: Memory) -> None:
        self._situation = situation
        self.pools = [pool for pool in situation.observed.pools if not (pool.deleting or pool.managed)]
        self.parents = parents.asking(situation)
        self.stored = [
            read_cover(pool) for pool in situation.observed.pools if pool.managed and not pool.deleting
        ]
        overlays = stored_overlays(situation)
        self.standings = Standings(situation, memory.ends, self._traces(overlays))

        kept = self.stored if situation.config.cover.enabled else []
        candidates = Candidates(kept, self.parents, self.standings, situation)
        at_list_price = excess.at_list_price(candidates.all, self.standings, situation)
        division = Division(candidates.all, self.parents, at_list_price, situation)
        past = history(memory.moves, situation)
        openings = {each.name: division.opening(each) for each in candidates.all}
        self.moves = choose(candidates.all, openings, division.surplus, past, situation)
        grants = division.grants(first=self.moves.pools)
        self.granted = [Granted(e, grants.get(e.name), at_list_price.get(e.name, 0)) for e in candidates.all]
        self.problems = candidates.problems

        self._by_pair = {(g.scope, g.pool): (each, g) for each, g, _ in self.granted if g}
        self._never_repriced = self._left_out_of_every_overlay()
        self._steered: dict[frozenset[str], list[NodePool]] = {}  # by the pools that are skipped
        self.skipped: dict[Target, frozenset[str]] = {}  # the pools that each overlay leaves alone
        self.discounts = Discounts(overlays, memory, situation)
        for target in self.discounts.targets:
            self.discounts.decide(target, self.standings.of(target), self._leftover(target))
        self.memory = self.discounts.remembered(memory)._replace(ends=self.standings.ends, moves=past)

    def __iter__(self) -> Iterator[Grant]:
        for scope in sorted(self._situation.reported.balances, key=in_order_of_cover):
            for pool in sorted(self.pools, key=lambda pool: pool.name):
                yield self._grant(scope, pool)

    def _traces(self, overlays: Mapping[Target, Overlay]) -> Iterator[Trace]:
        yield from (Trace(target, shape_of(overlay).held_since) for target, overlay in overlays.items())
        for cover in self.stored:
            if cover.scope:
                yield Trace(
                    cover.scope.target, cover.since if cover.state is State.HELD else None, cover.ends
                )

    def _left_out_of_every_overlay(self) -> frozenset[str]:
        """Any overlay on a spot-only pool would change its spot strategy."""
        spot_only = (p.name for p in self.pools if labels.ON_DEMAND not in capacity_types(p.requirements))
        covers = (each.name for each, grant, _ in self.granted if grant and grant.vcpus)
        excluded = self._situation.config.overlays.exclude_node_pools
        return _nameable((*spot_only, *excluded, *covers, *(cover.name for cover in self.stored)))

    @cached_property
    def _unfit_for_ris(self) -> frozenset[str]:
        return _nameable(pool.name for pool in self.pools if reach.unfit_for_ris(pool, self._situation))

    def _leftover(self, target: Target) -> Leftover:
        situation, covered = self._situation, []
        scopes = [Scope(target, zone) for zone in situation.reported.by_zone(target)] or [Scope(target)]
        promised: dict[Scope, float] = defaultdict(float)
        for name, parent in self.parents.items():
            if not parent.obstacle and not any(self._needs_overlay(scope, parent.pool) for scope in scopes):
                covered.append(name)
                for scope in (scope for scope in scopes if (scope, name) in self._by_pair):
                    each, grant = self._by_pair[scope, name]
                    promised[scope] += max(0, grant.amount - each.uses)
        unfit = self._unfit_for_ris if target.kind is Kind.RESERVED else ()
        skipped = self.skipped[target] = self._never_repriced.union(_nameable(covered), unfit)
        if skipped not in self._steered:  # most commitments skip the same pools
            self._steered[skipped] = [pool for pool in self.pools if pool.name not in skipped]
        return Leftover(self._steered[skipped], promised)

    def _needs_overlay(self, scope: Scope, parent: NodePool) -> bool:
        """Whether a pool that asked for cover can't have it for this commitment, and could use an overlay."""
        if (scope, parent.name) not in self._by_pair:
            return not reach.out_of_reach(parent, scope, self._situation)
        each, grant = self._by_pair[scope, parent.name]
        if each.barred:
            return each.barred != NEEDS_NONE and not reach.out_of_reach(parent, scope, self._situation)
        return grant.reason == CAP_USED or not (each.live or grant.vcpus)

    def _grant(self, scope: Scope, pool: NodePool) -> Grant:
        situation, decision = self._situation, self.discounts.decisions[scope.target]
        if reason := reach.out_of_reach(pool, scope, situation):
            return Grant(scope, pool.name, None, reason=reason)
        no_cover = self.parents[pool.name].obstacle if pool.name in self.parents else ""
        if (scope, pool.name) in self._by_pair:
            each, grant = self._by_pair[scope, pool.name]
            if grant.means or pool.name in self.skipped[scope.target]:
                return grant._replace(reason=grant.reason + self._why_unfilled(each, grant))
            no_cover = grant.reason if grant.reason != decision.reason else ""
        reason = _without_overlay(pool, scope, self, situation)
        note = f". It has no cover pool: {no_cover}" if no_cover else ""
        if reason:
            return Grant(scope, pool.name, None, reason=reason + note)
        balance = situation.usage.balances[scope]
        covers = (g.amount - each.uses for (s, _), (each, g) in self._by_pair.items() if s == scope)
        amount = max(0, balance.remaining - sum(max(0, each) for each in covers)) if balance else 0
        return Grant(scope, pool.name, Means.OVERLAY, amount, reason=decision.reason + note)

    def _why_unfilled(self, each: Candidate, grant: Grant) -> str:
        """Consolidation replaces a node with at most one other, so a large node can't enter a cover pool."""
        situation, parent = self._situation, self._situation.pools[grant.pool]
        if not each.live or grant.vcpus <= each.cover.holds:
            return ""
        if situation.config.cover.move:
            objection = self.moves.objections.get(parent.name) or self.moves.waiting
            return f". No node is moved in now: {objection}" if objection else ""
        large = [n for n in situation.nodes(parent.name) if situation.vcpus([n]) > each.tariff.largest]
        if not (large and parent.consolidates):
            return ""
        return (
            f". That room stays idle until new pods come: consolidation can't split the "
            f"nodes of {parent.name} that have over {each.tariff.largest} vCPUs. Set cover.move to move them"
        )


def _nameable(pools: Iterable[str]) -> frozenset[str]:
    """A name that is too long for a label would make Karpenter refuse the whole overlay."""
    return frozenset(name for name in pools if len(name) <= labels.MAX_VALUE_LENGTH)


def _without_overlay(pool: NodePool, scope: Scope, allocation: Allocation, situation: Situation) -> str:
    """Why the commitment's overlay doesn't steer a pool that could use the commitment."""
    target, decision = scope.target, allocation.discounts.decisions[scope.target]
    if situation.config.overlays.disabled:
        return "overlays.disabled is set"
    settled = decision.settled
    if not decision.exists or (settled and not settled.on and pool.name in settled.pools):
        return decision.reason
    if decision.shape.pools and pool.name not in decision.shape.pools:
        return "the commitment is used up"
    if decision.shape.zones and scope.zone not in decision.shape.zones:
        return "none of these RIs is spare"
    own_type = situation.catalog.having(labels.TYPE, [target.instance_type])
    if target.instance_type and not own_type & reach.covered_types(pool, scope, situation):
        return (
            f"it launches no {target.instance_type}. With veneer.io/cover-cpu, other sizes would fill the RIs"
        )
    return ""
