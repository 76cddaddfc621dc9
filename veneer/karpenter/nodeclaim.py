"""What Veneer reads from a NodeClaim."""

from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.labels import CAPACITY_TYPE, INSTANCE_TYPE, NODEPOOL, ZONE
from veneer.times import parse_timestamp


class NodeClaim(NamedTuple):
    uid: str
    instance_type: str  # empty until Karpenter has launched it, like the capacity type
    capacity_type: str
    zone: str
    launched: float
    terminated: float | None = None
    pool: str = ""
    instance_id: str = ""
    doomed: float | None = None  # when Karpenter decided to disrupt it, or it was deleted
    disruption: str = ""  # Karpenter's reason: Underutilized, Drifted or Empty
    node: str = ""

    @property
    def leaving(self) -> float | None:
        """Since when it is known that this node will go."""
        return self.doomed or self.terminated


def parse_nodeclaim(raw: Json) -> NodeClaim:
    metadata, labels = field(raw, "metadata", dict), field(raw, "metadata.labels", dict)
    holding = {c.get("type"): c for c in mappings(raw, "status.conditions") if c.get("status") == "True"}
    since = {
        kind: parse_timestamp(condition.get("lastTransitionTime")) for kind, condition in holding.items()
    }
    return NodeClaim(
        metadata.get("uid") or metadata.get("name", ""),
        labels.get(INSTANCE_TYPE, ""),
        labels.get(CAPACITY_TYPE, ""),
        labels.get(ZONE, ""),
        since.get("Launched") or parse_timestamp(metadata.get("creationTimestamp")) or 0,
        # Billing stops here, a minute or more before the NodeClaim goes.
        since.get("InstanceTerminating"),
        labels.get(NODEPOOL, ""),
        field(raw, "status.providerID", str).rpartition("/")[2],
        since.get("DisruptionReason") or parse_timestamp(metadata.get("deletionTimestamp")),
        str(holding.get("DisruptionReason", {}).get("reason", "")),
        field(raw, "status.nodeName", str),
    )
