"""Karpenter's running nodes, as its disruption controller sees them."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.labels import INSTANCE_TYPE, NODEPOOL
from veneer.karpenter.requirements import Requirement
from veneer.scheduling.drift import unmet

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"


class RunningNode(NamedTuple):
    claim: str
    node: str  # empty until it has registered
    labels: Mapping[str, str]  # the NodeClaim's, which are what drift goes by
    grace: str = ""  # the terminationGracePeriod that it was launched with
    drifted: str = ""  # Karpenter's reason, if it has drifted already
    counted: bool = True  # towards the size of which budgets are a percentage
    leaving: bool = False
    ready: bool = True
    do_not_disrupt: bool = False

    @property
    def name(self) -> str:
        return self.node or self.claim

    @property
    def pool(self) -> str:
        return self.labels.get(NODEPOOL, "")

    @property
    def instance_type(self) -> str:
        """Empty until it is launched."""
        return self.labels.get(INSTANCE_TYPE, "")

    def joined(self, node: Json) -> "RunningNode":
        """With what its Node says. Once there is one, the NodeClaim's annotations no longer count."""
        return self._replace(
            ready=_conditions(node).get("Ready", {}).get("status", "True") == "True",
            leaving=self.leaving or bool(field(node, "metadata.deletionTimestamp", str)),
            do_not_disrupt=_protected(node),
        )


def parse_running(claim: Json) -> RunningNode:
    conditions, node = _conditions(claim), field(claim, "status.nodeName", str)
    true = {kind: each for kind, each in conditions.items() if each.get("status") == "True"}
    starting = not node or ("Initialized" in conditions and "Initialized" not in true)
    return RunningNode(
        field(claim, "metadata.name", str),
        node,
        field(claim, "metadata.labels", dict),
        field(claim, "spec.terminationGracePeriod", str),
        str(true["Drifted"].get("reason") or "Drifted") if "Drifted" in true else "",
        counted=not starting and "InstanceTerminating" not in true,
        leaving="DisruptionReason" in true or bool(field(claim, "metadata.deletionTimestamp", str)),
        do_not_disrupt=_protected(claim),
    )


def ruled_out(nodes: Iterable[RunningNode], added: Iterable[Requirement]) -> list[RunningNode]:
    """The nodes that Karpenter replaces when their pool gains these requirements."""
    requirements = tuple(added)
    staying = (node for node in nodes if node.instance_type and not node.leaving)
    return [node for node in staying if unmet(requirements, node.labels)]


def _conditions(raw: Json) -> dict[object, Json]:
    return {condition.get("type"): condition for condition in mappings(raw, "status.conditions")}


def _protected(raw: Json) -> bool:
    return field(raw, "metadata.annotations", dict).get(DO_NOT_DISRUPT) == "true"
