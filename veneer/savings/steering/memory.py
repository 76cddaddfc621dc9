"""The decision for every commitment, with what must be remembered from one pass to the next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.savings.commitments.usage import COMPUTE, Kind, Scope, Target
from veneer.savings.steering.discount import settling
from veneer.savings.steering.discount.commitment_overlays import name_of, record_name, shape_of, target_of
from veneer.savings.steering.discount.settling import Withdrawal
from veneer.savings.steering.discount.thresholds import (
    HAS_ROOM,
    USED_UP,
    Decision,
    Shape,
    after_waiting,
    decide,
)
from veneer.savings.steering.records import is_record, settled_in
from veneer.savings.steering.situation import Situation


class Memory(NamedTuple):
    """Losing this to a restart can delay an overlay, but never removes one."""

    wanted: frozenset[Target] = frozenset()  # so that one deleted by hand comes straight back
    compute_eligible_since: float | None = None
    loops: Mapping[Target, Withdrawal] = {}  # each may be the start of one
    ends: Mapping[Target, float] = {}


# For a command that runs once: whatever the source shows counts as having held.
ALREADY_WAITED = Memory(compute_eligible_since=float("-inf"))


def decide_all(
    situation: Situation, pools: Sequence[NodePool], promised: Mapping[Scope, float], memory: Memory
) -> tuple[list[Decision], Memory]:
    """`pools` are those that the overlays reprice, and `promised` is the room that cover pools have."""
    config, now, stored = situation.config, situation.now, situation.observed.overlays
    current = _current(situation)
    recorded = {target for o in stored.values() if is_record(o) and (target := target_of(o, records=True))}
    withdrawals = {t: each for t, each in memory.loops.items() if now - each.last < settling.REMEMBERED}
    decisions, eligible_since = [], None
    for target in sorted({*current, *recorded, *situation.usage.targets}):
        shape = shape_of(current[target]) if target in current else None
        if shape is None and target in memory.wanted and not situation.usage.doubt_about(target, now):
            shape = Shape()
        decision = _within_our_part(target, shape, bool(pools), promised, situation)
        if target == COMPUTE and decision.exists and shape is None:
            eligible_since = now if memory.compute_eligible_since is None else memory.compute_eligible_since
            decision = after_waiting(decision, eligible_since, config.overlays, now)
        if target.family:  # the Compute discount makes no type cheaper than another
            state = settled_in(current.get(target)) or settled_in(stored.get(record_name(target, config)))
            if decision.code in USED_UP and target in memory.wanted and not state:
                withdrawals[target] = Withdrawal(withdrawals.get(target, Withdrawal(now, now)).first, now)
            decision = settling.settle(decision, state, withdrawals.get(target), pools, situation)
        if situation.paused and decision.exists:
            decision = decision._replace(exists=False, code="paused", reason=f"paused; {decision.reason}")
        decisions.append(decision)
    wanted = frozenset(decision.target for decision in decisions if decision.exists)
    return decisions, Memory(wanted, eligible_since, withdrawals, situation.ends)


def _within_our_part(
    target: Target,
    shape: Shape | None,
    has_pools: bool,
    promised: Mapping[Scope, float],
    situation: Situation,
) -> Decision:
    """Room that is another cluster's, or a cover pool's, is no reason for a discount."""
    settings, now = situation.config.overlays, situation.now
    decision = decide(target, situation.usage if situation.observed.usage else None, shape, settings, now)
    if decision.code not in HAS_ROOM:
        return decision
    shared = situation.shared
    if situation.share < 1:
        balance = shared.balance(target)
        node = 1 if target.kind is Kind.RESERVED else situation.draw(f"{target.family or 'm5'}.large")
        ours = decide(target, shared, shape, settings, now)
        if not ours.exists or (balance and round(balance.remaining * situation.share / node, 6) < 1):
            reason = f"{decision.reason}, but this cluster's share is used, or buys less than a node"
            return Decision(target, False, "share_used", reason)
        decision = ours
    if any(scope.target == target for scope in promised):
        rest = {
            scope: part._replace(remaining=part.remaining - promised[scope] / situation.share)
            for scope, part in shared.balances.items()
            if part and scope in promised
        }
        left = decide(target, shared.with_balances(rest), shape, settings, now)
        if not (left.exists and has_pools):
            return Decision(target, False, "promised", f"{decision.reason}, which is left to cover pools")
        return left
    return decision


def _current(situation: Situation) -> dict[Target, Overlay]:
    """Our stored overlays by commitment: known by their labels, or else by the name that we would give."""
    stored = situation.observed.overlays
    current = {target: o for o in stored.values() if o.owner is None and (target := target_of(o))}
    for target in (COMPUTE, *situation.usage.targets):
        if (overlay := stored.get(name_of(target, situation.config))) and overlay.ours:
            current.pop(target_of(overlay) or target, None)  # its labels may have been edited
            current[target] = overlay
    return current
