"""Keeps a family's discount from driving consolidation round in a loop.

In an on-demand-only pool the discount pulls nodes onto the family, its withdrawal pushes them off, and
that frees the commitment again. Karpenter replaces a node only by a type that is cheaper *in its dearest
zone*, but launches new nodes in the cheapest. So a discount that leaves one zone out still attracts new
nodes and keeps those it has, and pulls none. After a withdrawal, a nearly full commitment gets that form.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.usage import Usage
from veneer.savings.steering.decisions import Decision, Shape
from veneer.times import format_duration

CALM = 6 * 3600  # a family that has lost no overlay for this long may pull nodes again
ROUNDS_BEFORE_REST = 3
PULL_ABOVE, PULL_UNTIL = 10, 3  # percentage points of room


class Loop(NamedTuple):
    """A family's recent withdrawals."""

    last: float
    rounds: int = 1
    left_out: str = ""


def note_withdrawal(loop: Loop | None, now: float) -> Loop:
    return Loop(now, loop.rounds + 1, loop.left_out) if loop else Loop(now)


def choose_zone(family: str, loop: Loop, nodes: Mapping[tuple[str, str], int], usage: Usage) -> Loop:
    """The zone to leave out: one without zonal RIs if possible, and with the fewest nodes to lose."""
    zones = {zone for zone, _ in nodes if zone}
    if loop.left_out or len(zones) < 2:
        return loop
    reserved = Counter(
        z for name, some in usage.reserved_zones.items() if family_of(name) == family for z in some
    )
    return loop._replace(left_out=min(zones, key=lambda z: (reserved[z], nodes.get((z, family), 0), z)))


def damp(decision: Decision, loop: Loop, current: Shape | None, room: float, now: float) -> Decision:
    """`room` is the percentage points of the commitment that may still be used."""
    if decision.shape.zones:  # already limited to some zones
        return decision
    if loop.left_out:
        # With much room, pulling nodes is what fills the commitment. Only the last few are left to chance.
        pulling = current is not None and not current.left_out
        if room > (PULL_UNTIL if pulling else PULL_ABOVE):
            return decision
        reason = f"{decision.reason}; not in {loop.left_out}, so that consolidation doesn't loop"
        return decision._replace(reason=reason, shape=decision.shape._replace(left_out=loop.left_out))
    if current is not None or loop.rounds < ROUNDS_BEFORE_REST:
        return decision
    # With a single zone there is none to leave out, and staying away is the only way to stop the loop.
    rest = format_duration(loop.last + CALM - now)
    reason = f"{decision.reason}: resting for {rest}, because consolidation was looping in a single zone"
    return decision._replace(exists=False, code="resting", reason=reason)
