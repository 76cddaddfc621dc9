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
from veneer.karpenter.requirements import Requirement
from veneer.savings.commitments.usage import Kind, Scope, Target
from veneer.times import format_timestamp, parse_timestamp

COMMITMENT = "veneer.io/commitment"
SHEDDING_SINCE = "veneer.io/shedding-since"

_HOLD, _SHED = "WhenEmpty", "WhenEmptyOrUnderutilized"
_ONE_AT_A_TIME = {"nodes": "1"}


class State(StrEnum):
    ACTIVE = "active"
    HELD = "held"  # its figures are in doubt
    PAUSED = "paused"
    SHEDDING = "shedding"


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
    since: float | None = None  # when it began to be held, or to shed
    reason: str = ""  # for people, with the figures
    holds: int = 0  # vCPUs

    @property
    def discounted(self) -> bool:
        return self.state in (State.ACTIVE, State.HELD)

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
            (COMMITMENT, json.dumps([*self.scope.target, self.scope.zone]) if self.scope else ""),
            (SHEDDING_SINCE if self.state is State.SHEDDING else stamps.HELD_SINCE, since),
        )
        spec = {"template": self.template, "limits": {CPU: str(self.limit)}, "disruption": self._disruption()}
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
        given = {
            "consolidateAfter": "0s",
            "budgets": [{"nodes": "10%"}],
        } | self.disruption  # the CRD's defaults
        if self.state is not State.SHEDDING:
            return given | {"consolidationPolicy": _HOLD}
        budgets = given["budgets"] or []
        return given | {
            "consolidationPolicy": _SHED,
            "budgets": budgets if _ONE_AT_A_TIME in budgets else [*budgets, _ONE_AT_A_TIME],
        }


def read_cover(pool: NodePool) -> Cover:
    assert pool.managed
    notes, disruption = dict(pool.annotations), pool.spec.get("disruption") or {}
    state = State.HELD if stamps.HELD_SINCE in notes else State.ACTIVE
    return Cover(
        pool.name,
        pool.managed.parent,
        _scope(notes.get(COMMITMENT, "")),
        pool.spec["template"],
        disruption,
        pool.spec.get("weight"),
        _limit(pool),
        State.SHEDDING if SHEDDING_SINCE in notes else state,
        parse_timestamp(notes.get(SHEDDING_SINCE) or notes.get(stamps.HELD_SINCE)),
        holds=pool.managed.cpu,
    )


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


def narrowing(parent: NodePool, scope: Scope, largest: int) -> tuple[Requirement, ...]:
    """What a cover pool requires beyond its parent."""
    keys, target = parent.provider.keys, scope.target
    wanted = (
        (keys[labels.CPU], "Lt", str(largest + 1)),
        (labels.INSTANCE_TYPE, "In", target.instance_type),
        (keys[labels.FAMILY], "In", "" if target.instance_type else target.family),
        (labels.ZONE, "In", scope.zone),
    )
    return stamps.ON_DEMAND_ONLY, *(Requirement(key, op, (value,)) for key, op, value in wanted if value)


def template_for(parent: NodePool, narrower: tuple[Requirement, ...], stored: Json | None) -> Json:
    template = parent.spec["template"]
    inherited = [
        {key: value for key, value in item.items() if key != "minValues"}
        for item in template["spec"].get("requirements") or ()
    ]
    requirements = [*inherited, *(requirement.manifest() for requirement in narrower)]
    if stored and (had := stored["spec"].get("requirements") or [])[: len(requirements)] == requirements:
        requirements = had  # what follows ours is the webhook's guardrails
    return {**template, "spec": {**template["spec"], "requirements": requirements}}
