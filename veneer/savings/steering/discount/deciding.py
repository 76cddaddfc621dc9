"""Whether each commitment has an overlay, given its standing and the room that cover pools leave."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.savings.commitments.usage import COMPUTE, Kind, Scope, Sku, Target
from veneer.savings.steering.discount import settling
from veneer.savings.steering.discount.commitment_overlays import name_of, record_name, shape_of, target_of
from veneer.savings.steering.discount.settling import Withdrawal
from veneer.savings.steering.discount.thresholds import (
    HAS_ROOM,
    USED_UP,
    Decision,
    Shape,
    after_waiting,
    by_figures,
    figures,
    settings_for,
)
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.records import is_record, settled_in
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Standing, Status


class Leftover(NamedTuple):
    """What cover pools leave of one commitment."""

    pools: Sequence[NodePool]  # those that its overlay would reprice
    promised: Mapping[Scope, float] = {}  # the room that cover pools have been granted, and haven't filled


def stored_overlays(situation: Situation) -> dict[Target, Overlay]:
    """Ours by commitment: known by their labels, or else by the name that we would give."""
    stored = situation.observed.overlays
    current = {target: o for o in stored.values() if o.owner is None and (target := target_of(o))}
    for target in (COMPUTE, *situation.reported.targets):
        if (overlay := stored.get(name_of(target, situation.config))) and overlay.ours:
            current.pop(target_of(overlay) or target, None)  # its labels may have been edited
            current[target] = overlay
    return current


class Discounts:
    def __init__(self, current: Mapping[Target, Overlay], memory: Memory, situation: Situation) -> None:
        self._current, self._wanted, self._situation = current, memory.wanted, situation
        self._waiting_since = memory.compute_eligible_since
        self._eligible_since: float | None = None
        self._loops = {
            t: each for t, each in memory.loops.items() if situation.now - each.last < settling.REMEMBERED
        }
        stored = situation.observed.overlays.values()
        recorded = {target for o in stored if is_record(o) and (target := target_of(o, records=True))}
        self.targets = sorted({*current, *recorded, *situation.reported.targets})
        self.decisions: dict[Target, Decision] = {}

    def decide(self, target: Target, standing: Standing, leftover: Leftover) -> None:
        situation = self._situation
        shape = shape_of(self._current[target]) if target in self._current else None
        if not settings_for(target.kind, situation.config.overlays).enabled:
            decision = Decision(target, False, "disabled", "this kind of commitment is switched off")
        elif standing.status is Status.LIVE:
            decision = self._live(target, shape is not None or target in self._wanted, leftover)
        else:
            decision = _not_live(target, standing, shape, situation)
        if target.family:  # the Compute discount makes no type cheaper than another, so it starts no loop
            decision = self._settled(decision, leftover.pools)
        self.decisions[target] = decision

    def remembered(self, memory: Memory) -> Memory:
        wanted = frozenset(target for target, decision in self.decisions.items() if decision.exists)
        return memory._replace(wanted=wanted, compute_eligible_since=self._eligible_since, loops=self._loops)

    def _live(self, target: Target, has_overlay: bool, leftover: Leftover) -> Decision:
        situation, settings = self._situation, self._situation.config.overlays
        decision = by_figures(target, situation.usage, has_overlay, settings)
        if decision.exists and situation.share < 1:
            decision = _within_our_share(decision, has_overlay, situation)
        if leftover.promised and decision.code in (*HAS_ROOM, "below_floor"):
            decision = _beside_cover(target, has_overlay, leftover, situation)
        if decision.exists and situation.observed.no_overlays:
            return Decision(
                target, False, "no_overlays", f"{decision.reason}, but the cluster has no NodeOverlays"
            )
        if target == COMPUTE and decision.exists and not has_overlay:
            self._eligible_since = situation.now if self._waiting_since is None else self._waiting_since
            return after_waiting(decision, self._eligible_since, settings, situation.now)
        return decision

    def _settled(self, decision: Decision, pools: Sequence[NodePool]) -> Decision:
        situation, target = self._situation, decision.target
        record = situation.observed.overlays.get(record_name(target, situation.config))
        state = settled_in(self._current.get(target)) or settled_in(record)
        if decision.code in USED_UP and target in self._wanted and not state:
            first = self._loops[target].first if target in self._loops else situation.now
            self._loops[target] = Withdrawal(first, situation.now)
        return settling.settle(decision, state, self._loops.get(target), pools, situation)


def _not_live(target: Target, standing: Standing, current: Shape | None, situation: Situation) -> Decision:
    if standing.status is Status.PAUSED:
        return Decision(target, False, "paused", standing.reason)
    if standing.status is Status.ENDED and standing.since is None:
        code = "ri_not_found" if target.kind is Kind.RESERVED else "no_capacity"
        return Decision(target, False, code, standing.reason)
    code = "not_read" if situation.observed.usage is None else "data_unknown"
    if current is None:
        return Decision(target, False, code, standing.cause)
    held = standing.status is Status.IN_DOUBT and not standing.lapsed
    return Decision(target, held, code, standing.reason, current._replace(held_since=standing.since))


def _within_our_share(decision: Decision, has_overlay: bool, situation: Situation) -> Decision:
    """Room that is another cluster's is no reason for a discount."""
    target, balance = decision.target, situation.shared.balance(decision.target)
    node = situation.draws.of(target, Sku(target.instance_type or f"{target.family or 'm5'}.large"))
    ours = by_figures(target, situation.shared, has_overlay, situation.config.overlays)
    if ours.exists and balance and round(balance.remaining * situation.share / node, 6) >= 1:
        return ours
    reason = f"{decision.reason}, but this cluster's share is used, or buys less than a node"
    return Decision(target, False, "share_used", reason)


def _beside_cover(target: Target, has_overlay: bool, leftover: Leftover, situation: Situation) -> Decision:
    """Nor is room that cover pools have been granted."""
    usage = situation.shared
    rest = {
        scope: balance._replace(remaining=balance.remaining - leftover.promised[scope] / situation.share)
        for scope, balance in usage.balances.items()
        if balance and scope in leftover.promised
    }
    decision = by_figures(target, usage.with_balances(rest), has_overlay, situation.config.overlays)
    if decision.exists and leftover.pools:
        return decision
    return Decision(
        target, False, "promised", f"{figures(target, situation.usage)}, which is left to cover pools"
    )
