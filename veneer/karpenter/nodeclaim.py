"""What Veneer reads from a NodeClaim."""

from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.labels import CAPACITY_TYPE, INSTANCE_TYPE, NODEPOOL, OS, TENANCY, ZONE
from veneer.karpenter.template_hash import HASH, TRUE_HASH, TemplateHash, template_hash
from veneer.times import parse_duration, parse_timestamp

MARKED_AT = "moved-by-veneer-at-"  # and a timestamp: the false hash that makes a NodeClaim drift


class Mark(NamedTuple):
    """What Veneer leaves on a NodeClaim that it is moving."""

    true_hash: str
    since: float  # 0 if someone else has replaced the false hash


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
    name: str = ""
    windows: bool = False
    dedicated: bool = False
    initialized: bool = True
    consolidatable: float | None = None  # since when its pods have been quiet for consolidateAfter
    last_pod_event: float = 0
    drift: str = ""  # Karpenter's reason, if it has drifted
    template_hash: TemplateHash = TemplateHash()
    mark: Mark | None = None
    expires: float | None = None
    deleted: bool = False  # until then, Karpenter can take a disruption back

    @property
    def leaving(self) -> float | None:
        """Since when it is known that this node will go."""
        return self.doomed or self.terminated


def parse_nodeclaim(raw: Json) -> NodeClaim:
    metadata, labels = field(raw, "metadata", dict), field(raw, "metadata.labels", dict)
    annotations = field(raw, "metadata.annotations", dict)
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
        name=metadata.get("name", ""),
        windows=labels.get(OS) == "windows",
        dedicated=labels.get(TENANCY) == "dedicated",
        initialized="Initialized" in holding,
        consolidatable=since.get("Consolidatable"),
        last_pod_event=parse_timestamp(field(raw, "status", dict).get("lastPodEventTime")) or 0,
        drift=str(holding["Drifted"].get("reason") or "Drifted") if "Drifted" in holding else "",
        template_hash=template_hash(annotations),
        mark=_mark(annotations),
        expires=_expiry(raw),
        deleted="deletionTimestamp" in metadata,
    )


def _expiry(raw: Json) -> float | None:
    created = parse_timestamp(field(raw, "metadata", dict).get("creationTimestamp"))
    try:
        return created and created + parse_duration(field(raw, "spec.expireAfter", str))
    except ValueError:  # Never
        return None


def _mark(annotations: Json) -> Mark | None:
    if TRUE_HASH not in annotations:
        return None
    since = parse_timestamp(str(annotations.get(HASH)).removeprefix(MARKED_AT))
    return Mark(str(annotations[TRUE_HASH]), since or 0)
