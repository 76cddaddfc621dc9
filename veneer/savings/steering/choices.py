"""The decision for every commitment, with what must be remembered from one pass to the next."""

from collections.abc import Mapping
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.overlay import Overlay
from veneer.savings.commitments.ledger import Activity
from veneer.savings.commitments.usage import COMPUTE, Kind, Target, Usage
from veneer.savings.steering import damping
from veneer.savings.steering.damping import Loop
from veneer.savings.steering.decisions import Decision, Shape, after_waiting, decide
from veneer.savings.steering.overlays import name_of, shape_of, target_of


class Memory(NamedTuple):
    """Losing this to a restart can delay an overlay, but never removes one."""

    wanted: frozenset[Target] = frozenset()  # so that one deleted by hand comes straight back
    compute_eligible_since: float | None = None
    loops: Mapping[str, Loop] = {}  # by family


# For a command that runs once: whatever Lumina shows counts as having held.
ALREADY_WAITED = Memory(compute_eligible_since=float("-inf"))

_HAS_ROOM = ("capacity_available", "ri_available")
_USED_UP = ("utilization_above_threshold", "no_capacity")


def decide_all(
    config: Config,
    usage: Usage | None,
    stored: Mapping[str, Overlay],
    activity: Activity | None,
    memory: Memory,
    now: float,
) -> tuple[list[Decision], Memory]:
    """`activity` is None where no pool is open to the consolidation loop."""
    settings = config.overlays
    current = _current(config, usage, stored)
    shapes = {target: shape_of(overlay) for target, overlay in current.items()}
    decisions, eligible_since = [], None
    for target in sorted({*current, *(usage.targets if usage else ())}):
        shape = shapes.get(target)
        if shape is None and target in memory.wanted and usage and not usage.doubt(target.kind, now):
            shape = Shape() if usage.balance(target) else None
        decision = decide(target, usage, shape, settings, now)
        if target == COMPUTE and decision.exists and shape is None:
            eligible_since = now if memory.compute_eligible_since is None else memory.compute_eligible_since
            decision = after_waiting(decision, eligible_since, settings, now)
        decisions.append(decision)
    loops: dict[str, Loop] = {}
    if usage and activity and activity.nodes:
        loops = _loops(decisions, current, memory, now)
        loops = {f: damping.choose_zone(f, loop, activity.nodes, usage) for f, loop in loops.items()}
        for index, decision in enumerate(decisions):
            target, balance = decision.target, usage.balance(decision.target)
            if decision.code in _HAS_ROOM and balance and target.family in loops:
                full = 100 if target.kind is Kind.RESERVED else settings.utilization_threshold
                room = full - balance.utilization
                decisions[index] = damping.damp(decision, loops[target.family], shapes.get(target), room, now)
    return decisions, Memory(frozenset(d.target for d in decisions if d.exists), eligible_since, loops)


def _current(config: Config, usage: Usage | None, stored: Mapping[str, Overlay]) -> dict[Target, Overlay]:
    """Our stored overlays by commitment: known by their labels, or else by the name that we would give."""
    current = {target: o for o in stored.values() if o.owner is None and (target := target_of(o))}
    for target in (COMPUTE, *(usage.targets if usage else ())):
        if (overlay := stored.get(name_of(target, config))) and overlay.ours:
            current.pop(target_of(overlay) or target, None)  # its labels may have been edited
            current[target] = overlay
    return current


def _loops(
    decisions: list[Decision], current: Mapping[Target, Overlay], memory: Memory, now: float
) -> dict[str, Loop]:
    # A damped overlay is the record of its own loop, for a process that has just started.
    loops = {
        target.family: Loop(overlay.status.created, left_out=zone)
        for target, overlay in current.items()
        if (zone := shape_of(overlay).left_out)
    }
    loops |= memory.loops
    loops = {family: loop for family, loop in loops.items() if now - loop.last < damping.CALM}
    withdrawn = [d.target for d in decisions if d.code in _USED_UP and d.target in memory.wanted]
    for family in {target.family for target in withdrawn if target.family}:
        loops[family] = damping.note_withdrawal(loops.get(family), now)
    return loops
