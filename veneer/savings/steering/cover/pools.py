"""How a cover pool is named and written, and how a stored one is read."""

import json
import math
from collections.abc import Container
from enum import StrEnum
from typing import NamedTuple

from veneer.karpenter import labels, stamps
from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import API_VERSION, NodePool
from veneer.karpenter.quantities import CPU, ONE, parse_quantity
from veneer.savings.commitments.usage import Kind, Scope, Target
from veneer.times import format_timestamp, parse_timestamp

COMMITMENT = "veneer.io/commitment"
ENDS = "veneer.io/commitment-ends"
SHEDDING_SINCE = "veneer.io/shedding-since"
RESTING_SINCE = "veneer.io/resting-since"

LAST_LAUNCH = 5  # seconds in which Karpenter may still act on the limit from before

POLICY = "consolidationPolicy"
HOLDS, CONSOLIDATES = "WhenEmpty", "WhenEmptyOrUnderutilized"
_DEFAULTS: Json = {POLICY: CONSOLIDATES, "consolidateAfter": "0s", "budgets": [{"nodes": "10%"}]}  # the CRD's
_ONE_AT_A_TIME = {"nodes": "1"}


class State(StrEnum):
    ACTIVE = "active"
    HELD = "held"  # its figures are in doubt
    PAUSED = "paused"
    SHEDDING = "shedding"
    FROZEN = "frozen"  # it keeps its nodes, but can't grow and has no discount
    RESTING = "resting"  # its unused room is closed for a moment


_SINCE = {State.SHEDDING: SHEDDING_SINCE, State.RESTING: RESTING_SINCE, State.HELD: stamps.HELD_SINCE}


class Cover(NamedTuple):
    """A cover pool as it should be."""

    name: str
    parent: str
    scope: Scope | None  # None if a stored pool's annotation is damaged
    template: Json
    disruption: Json  # the parent's
    weight: int | None
    limit: int = 0  # vCPUs
    state: State = State.ACTIVE
    since: float | None = None  # when it began to be held, to rest or to shed
    reason: str = ""  # for people, with the figures
    holds: int = 0  # vCPUs
    excluded: tuple[str, ...] = ()  # the accelerators that it may have none of
    ends: float | None = None  # when its commitment does, if that is known
    dollars_at_list: float = 0  # what its nodes cost an hour, as far as no commitment pays for them

    @property
    def discounted(self) -> bool:
        return self.state in (State.ACTIVE, State.HELD, State.RESTING)

    def shedding(self, reason: str, now: float) -> "Cover":
        since = self.since if self.state is State.SHEDDING and self.since else now
        return self._replace(limit=0, state=State.SHEDDING, since=since, reason=reason)

    def manifest(self) -> Json:
        """It has no owner reference: the owner's deletion would drain every node at once."""
        since = format_timestamp(math.floor(self.since)) if self.since else ""
        annotations = stamps.filled(
            (
                stamps.REASON,
                f"Holds the nodes of NodePool {self.parent} that {self.scope or 'commitments'} cover.",
            ),
            (COMMITMENT, _encoded(self.scope) if self.scope else ""),
            (ENDS, format_timestamp(self.ends) if self.ends else ""),
            (_SINCE.get(self.state, stamps.HELD_SINCE), since),
        )
        limits = {CPU: str(self.limit), **dict.fromkeys(self.excluded, "0")}
        spec = {"template": self.template, "limits": limits, "disruption": self._disruption()}
        return {
            "apiVersion": API_VERSION,
            "kind": "NodePool",
            "metadata": {
                "name": self.name,
                "labels": {labels.MANAGED_BY: "veneer", labels.SOURCE_POOL: self.parent},
                "annotations": annotations,
            },
            "spec": spec | ({"weight": self.weight} if self.weight else {}),
        }

    def _disruption(self) -> Json:
        """Karpenter deletes a node whose pods fit elsewhere, whatever its price. Only WhenEmpty holds it."""
        given = _DEFAULTS | self.disruption
        if self.state is not State.SHEDDING:
            return given | {POLICY: HOLDS}
        # It sheds by its parent's policy, so its pods are as safe from eviction as they would be there.
        budgets = given["budgets"] or []
        return given | {"budgets": budgets if _ONE_AT_A_TIME in budgets else [*budgets, _ONE_AT_A_TIME]}


def read_cover(pool: NodePool) -> Cover:
    assert pool.managed
    notes, disruption = dict(pool.annotations), pool.spec.get("disruption") or {}
    state = next((state for state, key in _SINCE.items() if key in notes), State.ACTIVE)
    return Cover(
        pool.name,
        pool.managed.parent,
        _scope(notes.get(COMMITMENT, "")),
        pool.spec["template"],
        disruption,
        pool.spec.get("weight"),
        _limit(pool),
        state,
        parse_timestamp(notes.get(_SINCE.get(state, ""))),
        holds=pool.managed.cpu,
        excluded=tuple(name for name in pool.spec.get("limits") or () if "/" in name),
        ends=parse_timestamp(notes.get(ENDS)),
    )


def _encoded(scope: Scope) -> str:
    return json.dumps([scope.target.kind, scope.target.family, scope.target.instance_type, scope.zone])


def _scope(text: str) -> Scope | None:
    try:
        kind, family, instance_type, zone = map(str, json.loads(text))
        return Scope(Target(Kind(kind), family, instance_type), zone)
    except (ValueError, TypeError):
        return None


def _limit(pool: NodePool) -> int:
    try:
        return parse_quantity(str(pool.spec["limits"][CPU])) // ONE
    except (LookupError, TypeError, ValueError):  # edited by hand, and about to be put back
        return 0


def name_for(parent: str, scope: Scope, taken: Container[str], alone: bool) -> str:
    """Karpenter tries pools by descending name, so these come just before their parent, in AWS's order."""
    target = scope.target
    name = {
        Kind.COMPUTE: f"{parent}--1-compute",
        Kind.EC2_INSTANCE: f"{parent}--2-{target.family}",
        Kind.RESERVED: f"{parent}--3-{target.instance_type.replace('.', '-')}",
    }[target.kind]
    return name if name not in taken and (alone or not scope.zone) else f"{name}-{scope.zone or 'regional'}"
