"""Closes room that nothing is using, now and then, so that the parent's nodes can shrink.

To see whether a node can be replaced by a smaller one, Karpenter places its pods afresh. It fills a cover
node first and puts the rest on a second node, and then gives up, as consolidation may launch only one.
"""

from typing import NamedTuple

from veneer.savings.steering.cover.pools import Cover, State
from veneer.savings.steering.situation import Situation
from veneer.times import MINUTE

_SOON, _AT_THE_LATEST = 2 * MINUTE, 8 * MINUTE  # how long unused room stays open
_SHORTEST, _LONGEST = 75, 10 * MINUTE  # Karpenter needs most of a minute to find and confirm a replacement


class OpenRoom(NamedTuple):
    holds: int  # the pool's vCPUs. A launch changes them, and starts the wait again
    since: float
    rested: float = 0  # when its last rest began


class Rest(NamedTuple):
    since: float | None = None  # set while the room is closed
    watched: OpenRoom | None = None
    due: float | None = None  # when to look again


def rest(cover: Cover, before: OpenRoom | None, situation: Situation) -> Rest:
    """Whether a pool with unused room should have it closed now. `cover` has the stored state."""
    now, parent = situation.now, situation.pools[cover.parent]
    nodes = [node for node in situation.nodes(parent.name) if node.consolidatable]
    if cover.state is State.RESTING and cover.since:
        shrinking = any(
            claim.disruption == "Underutilized" or claim.launched > max(cover.since, now - _SHORTEST)
            for claim in situation.claims[parent.name]
        )
        if now < (end := cover.since + (_LONGEST if shrinking else _SHORTEST)):
            return Rest(cover.since, due=min(end, now + _SHORTEST))
        before = OpenRoom(cover.holds, now, rested=cover.since)
    if not (parent.consolidates and situation.nodes(parent.name)):
        return Rest()
    if before is None or before.holds != cover.holds:
        before = OpenRoom(cover.holds, now, before.rested if before else 0)
    # Only a node whose pods have changed since the last rest is likely to have become too large.
    changed = any(max(node.last_pod_event, node.consolidatable or 0) > before.rested for node in nodes)
    due = before.since + (_SOON if changed else _AT_THE_LATEST)
    return Rest(now, due=now + _SHORTEST) if nodes and now >= due else Rest(watched=before, due=due)
