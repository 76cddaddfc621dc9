"""A node that has gone: the record that the reconciler keeps of it, and that record in words."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.scheduling.budgets import DRIFTED, EMPTY, UNDERUTILIZED
from veneer.text import some
from veneer.times import format_timestamp
from veneer.why.attribution import MOVE, NONE, Part
from veneer.why.causes import UNKNOWN, Cause, Finding, State
from veneer.why.testimony import Testimony

CONFIGMAP, KEY = "veneer-replacements", "replacements.jsonl"
# Karpenter gives no reason for these, so they are read off the NodeClaim and its pool.
EXPIRED, NEVER_JOINED, POOL_DELETED, DELETED = "Expired", "NeverJoined", "PoolDeleted", "Deleted"
_TIME_TO_JOIN = 15 * 60  # seconds
# The reasons of Karpenter's Events about an instance that AWS takes away.
INTERRUPTIONS = {
    "SpotInterrupted": "EC2 took the spot instance back.",
    "CapacityReservationInstanceInterrupted": "EC2 took its capacity reservation back.",
    "InstanceUnhealthy": "AWS reported the instance unhealthy, or due for maintenance.",
    "InstanceStopping": "The instance was stopped outside Karpenter.",
    "InstanceTerminating": "The instance was terminated outside Karpenter.",
}

_PACE = "To choose when that happens, give the pool a budget with a schedule for the reason {}."
_LET_IT = "None is needed, if the change was meant. " + _PACE.format(DRIFTED)
_MOVED = Cause(
    "veneer-move",
    "This is Veneer's move. Karpenter calls the node Drifted, though nothing in its pool has changed.",
    "None is needed. To stop such moves, switch cover.move off or run `veneer pause`.",
)
_DRIFTS = {
    "AMIDrift": Cause(
        "ami",
        "It drifted when its node class came to select another AMI.",
        "To choose when that happens, pin the AMI in amiSelectorTerms, as in the alias al2023@v20260115.",
    ),
    "NodePoolDrifted": Cause("pool-template", "It drifted when its pool's template changed.", _LET_IT),
    "RequirementsDrifted": Cause(
        "requirements", "It drifted when its pool's requirements narrowed.", _LET_IT
    ),
    "NodeClassDrift": Cause("node-class", "It drifted when its node class changed.", _LET_IT),
    "SubnetDrift": Cause("subnet", "It drifted when its class stopped selecting its subnet.", _LET_IT),
    "SecurityGroupDrift": Cause(
        "security-groups",
        "It drifted when its security groups ceased to be those that its class selects.",
        _LET_IT,
    ),
    "CapacityReservationDrift": Cause(
        "reservation", "It drifted when its class stopped selecting its capacity reservation.", _LET_IT
    ),
    "PlacementGroupDrift": Cause("placement-group", "It drifted when its placement group changed.", _LET_IT),
    "InstanceTypeNotFound": Cause(
        "type-not-offered", "It drifted when its type ceased to be on offer in its zone.", "None is needed."
    ),
}
_OTHERS = {
    UNDERUTILIZED: Cause(
        "underutilized",
        "Karpenter consolidated it: its pods could run more cheaply elsewhere.",
        _PACE.format(UNDERUTILIZED),
    ),
    EMPTY: Cause(
        "empty", "Karpenter removed it, as it was empty.", "Raise consolidateAfter to keep such nodes longer."
    ),
    EXPIRED: Cause(
        "expired",
        "It reached its pool's expireAfter. Expiry keeps to no budget.",
        "Raise expireAfter, or set it to Never. That change itself replaces the pool's nodes.",
    ),
    NEVER_JOINED: Cause(
        "not-registered",
        "It never registered with the cluster, and Karpenter gives up on that after 15 minutes.",
        "Karpenter tries again with another. Ask `veneer why` about that one while it exists.",
    ),
    POOL_DELETED: Cause(
        "pool-deleted",
        "Its NodePool was deleted, which drains all of its nodes with no budget.",
        "To retire a pool gently, set its limits to 0, and drain its nodes before you delete it.",
    ),
}
_DELETED = Cause(
    UNKNOWN,
    "It was deleted with no reason from Karpenter, as by a person, an interruption or node repair.",
    "The API server's audit log and Karpenter's log name who deleted it.",
)


class Departure(NamedTuple):
    """Stored as a line of JSON, under these names. Add fields at the end, with defaults."""

    claim: str
    time: str  # when its going was decided
    reason: str  # Karpenter's, or one of those above
    uid: str = ""
    node: str = ""
    instance: str = ""
    pool: str = ""
    type: str = ""
    capacity: str = ""
    drift: str = ""
    successors: str = ""
    part: str = NONE
    veneer: str = ""

    def line(self) -> str:
        return json.dumps(
            {name: value for name, value in self._asdict().items() if value}, separators=(",", ":")
        )

    def interrupted(self, testimony: Testimony) -> "Departure":
        """With the reason that only an Event gives."""
        about = (f"NodeClaim/{self.claim}", f"Node/{self.node}")
        # Whatever took the instance away, EC2 also reports in the end that it is terminating.
        said = (testimony.latest(about, reason) for reason in INTERRUPTIONS if self.reason == DELETED)
        return next((self._replace(reason=each.reason) for each in said if each), self)

    def cause(self) -> Cause:
        if self.reason == DRIFTED:
            cause = drift_cause(self.drift, self.part == MOVE)
        elif self.reason in INTERRUPTIONS:
            cure = (
                "Run pods that can't bear this on on-demand nodes."
                if "Spot" in self.reason
                else "None is needed."
            )
            cause = Cause("interrupted", INTERRUPTIONS[self.reason], cure)
        else:
            cause = _OTHERS.get(self.reason, _DELETED)
        what = " ".join(filter(None, (self.capacity, self.type))) or "node"
        words = (
            f"This {what} began to go at {self.time}.",
            cause.message,
            self.successors and f"Karpenter launched {self.successors} just then.",
            self.veneer or ("No write of Veneer's led to it." if self.part == NONE else ""),
        )
        return cause._replace(message=" ".join(filter(None, words)))

    def finding(self) -> Finding:
        about = f"NodeClaim/{self.claim}" if self.claim else f"Node/{self.node}"
        return Finding(
            about, State.REPLACED, self.cause(), 0, False, self.node, self.pool, veneer=self.veneer
        )


def drift_cause(reason: str, moved: bool) -> Cause:
    unknown = Cause(UNKNOWN, f"It drifted{f', for the reason {reason}' if reason else ''}.", _LET_IT)
    return _MOVED if moved else _DRIFTS.get(reason, unknown)


def departure_of(
    claim: NodeClaim, pool: NodePool | None, now: float, part: Part, successors: Sequence[NodeClaim]
) -> Departure:
    when = claim.leaving or now
    return Departure(
        claim.name,
        format_timestamp(when),
        claim.disruption or _evident_reason(claim, pool, when),
        claim.uid,
        claim.node,
        claim.instance_id,
        claim.pool,
        claim.instance_type,
        claim.capacity_type,
        claim.drift if claim.disruption == DRIFTED else "",
        some([f"{each.name} ({each.instance_type})" for each in successors], 2),
        part.kind,
        part.text,
    )


def _evident_reason(claim: NodeClaim, pool: NodePool | None, when: float) -> str:
    if claim.expires is not None and claim.expires <= when + 1:  # timestamps have whole seconds
        return EXPIRED
    if claim.pool and (pool is None or pool.deleting):
        return POOL_DELETED
    # Karpenter's wait begins a few seconds before the launch.
    return NEVER_JOINED if not claim.node and when - claim.launched > _TIME_TO_JOIN - 60 else DELETED


def read_departures(lines: Iterable[str]) -> list[Departure]:
    """A line that can't be read is passed over, and a field from a later release is ignored."""
    departures = []
    for line in lines:
        with suppress(ValueError, TypeError, AttributeError):
            known = {
                name: str(value) for name, value in json.loads(line).items() if name in Departure._fields
            }
            departures.append(Departure(**known))
    return departures
