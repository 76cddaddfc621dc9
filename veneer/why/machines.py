"""A NodeClaim, and the Node that it became."""

from collections.abc import Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, field
from veneer.karpenter.nodeclaim import NodeClaim, parse_nodeclaim
from veneer.karpenter.quantities import Resources, parse_resources
from veneer.scheduling.neighbours import Host, parse_host
from veneer.scheduling.running import DO_NOT_DISRUPT
from veneer.times import parse_timestamp
from veneer.why.testimony import Statement, conditions

_UNSAID = Statement()


class Joined(NamedTuple):
    """A Node, whether or not it is Karpenter's."""

    host: Host
    allocatable: Resources
    ready: Statement
    protected: bool
    cordoned: bool


def parse_joined(raw: Json) -> Joined:
    return Joined(
        parse_host(raw),
        parse_resources(field(raw, "status", dict).get("allocatable"), "status.allocatable"),
        conditions(raw).get("Ready", Statement(status="True")),
        field(raw, "metadata.annotations", dict).get(DO_NOT_DISRUPT) == "true",
        bool(field(raw, "spec", dict).get("unschedulable")),
    )


class Machine(NamedTuple):
    claim: NodeClaim
    conditions: Mapping[str, Statement]
    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    spec: Json  # without its requirements, which may list 600 types
    image: str
    created: float
    deleted: float | None
    node: Joined | None = None

    @property
    def about(self) -> str:
        return f"NodeClaim/{self.claim.name}"

    @property
    def subjects(self) -> tuple[str, str]:
        """Karpenter's Events are about either."""
        return self.about, f"Node/{self.claim.node}"

    @property
    def class_name(self) -> str:
        return field(self.spec, "nodeClassRef.name", str)

    @property
    def started(self) -> bool:
        if "Initialized" in self.conditions or self.node is None:
            return self.condition("Initialized").holds
        return self.node.ready.holds

    def condition(self, kind: str) -> Statement:
        return self.conditions.get(kind, _UNSAID)


def parse_machine(raw: Json) -> Machine:
    metadata, said = field(raw, "metadata", dict), conditions(raw)
    # A restore from a backup gives an object a new creation time, and keeps its conditions.
    times = (parse_timestamp(metadata.get("creationTimestamp")), *(each.time for each in said.values()))
    return Machine(
        parse_nodeclaim(raw),
        said,
        field(metadata, "labels", dict),
        field(metadata, "annotations", dict),
        {key: value for key, value in field(raw, "spec", dict).items() if key != "requirements"},
        field(raw, "status.imageID", str),
        min(filter(None, times), default=0),
        parse_timestamp(metadata.get("deletionTimestamp")),
    )
