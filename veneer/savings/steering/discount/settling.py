"""Ends the loop that a discount can drive consolidation into.

In an on-demand pool the discount pulls nodes onto the covered types. The commitment fills, the discount
goes, Karpenter moves the nodes to a type with a lower list price, and that frees the commitment again. An
overlay can't say "this many", so only two states are at rest: every node covered or not, or none. Once the
loop is seen, the cheaper is chosen, and kept until the load or the commitment really changes.
"""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND, SPOT, TYPE
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.pricing import SPOT_SHARE, estimate
from veneer.karpenter.requirements import capacity_types
from veneer.savings.commitments.draw import PLAN_SHARE_OF_LIST, known_or_twin
from veneer.savings.commitments.usage import Sku, Target
from veneer.savings.steering.discount.thresholds import HAS_ROOM, USED_UP, Decision, Shape
from veneer.savings.steering.records import Settled
from veneer.savings.steering.situation import Situation

REMEMBERED = 6 * 3600  # how long after a withdrawal a replacement is put down to it
_REPLACEMENT = (-5, 120)  # when a replacement is launched, in seconds from the decision to disrupt
_REAL_CHANGE = 0.25
_USUAL_RATIO = 0.9  # AMD's types against Intel's, which is the commonest move
_MARGIN = 0.97  # a discount beyond the commitment must clearly pay


class Withdrawal(NamedTuple):
    first: float
    last: float


def settle(
    decision: Decision,
    stored: Settled | None,
    withdrawal: Withdrawal | None,
    pools: Sequence[NodePool],
    situation: Situation,
) -> Decision:
    """`pools` are those that commitment overlays reprice."""
    target = decision.target
    if decision.code == "paused":
        return decision._replace(settled=stored)
    if decision.code in ("data_unknown", "not_read"):
        # What is on follows the overlay, which goes after staleGrace. What is off stays off.
        return decision._replace(settled=stored if stored and (decision.exists or not stored.on) else None)
    if not (stored or withdrawal):
        return decision
    if decision.code not in (*HAS_ROOM, *USED_UP) or not situation.usage.owns(target):
        return decision
    movable = {pool.name: pool for pool in pools if pool.consolidates}
    known = [name for name in (stored.pools if stored else ()) if name in movable]
    moves = list(_moves(target, withdrawal, situation)) if withdrawal else []
    seen = {claim.pool: claim.instance_type for claim in moves if claim.pool in movable}
    if not (known or seen):
        return decision
    rival = stored.rival if stored else min(seen.values())
    alike = [name for name, pool in movable.items() if _would_loop(pool, target, rival, situation)]
    fresh = _weigh(target, tuple(sorted({*known, *seen, *alike})), rival, stored, situation)
    if not fresh.load or fresh.load < (1 - _REAL_CHANGE) * fresh.room:
        return decision
    state = stored if stored and not _has_changed(stored, fresh) else fresh
    return _apply(decision, state, everywhere=len(state.pools) == len(pools), situation=situation)


def explain(state: Settled) -> str:
    if state.on:
        return (
            f"settled on, to end a consolidation loop: it covers {state.room} of {state.load} vCPUs, "
            f"which saves more than moving them all to {family_of(state.rival)} would"
        )
    return (
        f"settled off, to end a consolidation loop: it covers only {state.room} of {state.load} vCPUs, "
        f"so running them all on {family_of(state.rival)} costs no more"
    )


def _covers(target: Target, instance_type: str) -> bool:
    return (
        target.instance_type == instance_type
        if target.instance_type
        else target.family == family_of(instance_type)
    )


def _moves(target: Target, withdrawal: Withdrawal, situation: Situation) -> Iterator[NodeClaim]:
    """The nodes that consolidation has launched in place of covered ones since the discount went."""
    recent = situation.observed.activity.recent
    # A NodeClaim can go between two passes, with its reason unread. By the second round that is no accident.
    reasons = ("Underutilized", "") if withdrawal.last > withdrawal.first else ("Underutilized",)
    others = [claim for claim in recent if not _covers(target, claim.instance_type)]
    for old in recent:
        if (left := old.leaving or 0) >= int(withdrawal.first) and old.disruption in reasons:
            yield from (
                new
                for new in (others if _covers(target, old.instance_type) else ())
                if new.pool == old.pool and _REPLACEMENT[0] <= new.launched - left <= _REPLACEMENT[1]
            )


def _would_loop(pool: NodePool, target: Target, rival: str, situation: Situation) -> bool:
    catalog = situation.catalog
    if SPOT in capacity_types(pool.requirements):  # consolidation never moves spot to on-demand
        return False
    types = catalog.select(pool.provider, pool.requirements)
    covered = any(_covers(target, each.name) for each in catalog.members(types))
    return covered and bool(types & catalog.having(TYPE, [rival]))


def _weigh(
    target: Target, pools: tuple[str, ...], rival: str, stored: Settled | None, situation: Situation
) -> Settled:
    """Costs are in vCPUs of the covered type at list price. The commitment is paid for either way."""
    nodes = situation.nodes(*pools)
    load = situation.vcpus(nodes)
    on_demand = situation.vcpus(node for node in nodes if node.capacity_type == ON_DEMAND)
    covered = target.instance_type or f"{target.family}.{rival.partition('.')[2]}"
    unit = situation.draws.of(target, Sku(covered))
    free = situation.without(nodes).balance(target)
    vcpus = known_or_twin(covered, situation.catalog).vcpus
    room = round(situation.share * max(0, free.remaining) / unit * vcpus) if free else 0
    ratio = stored.ratio if stored and stored.ratio else _ratio(rival, target, situation)
    cost_off = (ratio or _USUAL_RATIO) * (on_demand + SPOT_SHARE * (load - on_demand))
    return Settled(load - room < _MARGIN * cost_off, pools, rival, load, room, ratio)


def _ratio(rival: str, target: Target, situation: Situation) -> float | None:
    """Each price is taken against an estimate from its size, so that unlike sizes can be compared."""
    usage = situation.usage
    prices = {name: rate / PLAN_SHARE_OF_LIST for name, rate in usage.plan_rates.items()} | dict(
        usage.list_prices
    )
    levels = {
        name: price / estimate(known_or_twin(name, situation.catalog)) for name, price in prices.items()
    }
    ours = [level for name, level in levels.items() if family_of(name) == target.family]
    theirs = [level for name, level in levels.items() if family_of(name) == family_of(rival)]
    return round(min(1.0, median(theirs) / median(ours)), 2) if ours and theirs else None


def _has_changed(old: Settled, new: Settled) -> bool:
    def moved(before: int, after: int) -> bool:
        return abs(after - before) > _REAL_CHANGE * max(before, 1)

    return (
        old.pools != new.pools
        or old.ratio != new.ratio
        or moved(old.load, new.load)
        or moved(old.room, new.room)
    )


def _apply(decision: Decision, state: Settled, everywhere: bool, situation: Situation) -> Decision:
    """Other pools go on as before: they have the discount while the commitment has room."""
    decision = decision._replace(settled=state, reason=f"{decision.reason}; {explain(state)}")
    if state.on and not decision.exists:
        zones = situation.usage.by_zone(decision.target)
        shape = Shape(() if "" in zones else tuple(sorted(zones)), pools=() if everywhere else state.pools)
        return decision._replace(exists=True, code="settled_on", shape=shape)
    if not state.on and everywhere:
        return decision._replace(exists=False, code="settled_off")
    return decision
