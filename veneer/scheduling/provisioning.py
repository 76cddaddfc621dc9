"""The fields of a NodePool that decide whether it takes a pod."""

from collections.abc import Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.quantities import NOTHING, Resources, parse_resources
from veneer.scheduling.taints import Taint, parse_taints


class PoolSpec(NamedTuple):
    pool: NodePool
    weight: int = 0
    taints: tuple[Taint, ...] = ()
    room: Resources = NOTHING  # its limits, less what its nodes already use
    static: bool = False
    node_class: NodeClass = NodeClass()
    zones: tuple[str, ...] = ()  # those of its class's subnets, if they are known
    unready: str = ""  # why Karpenter passes it over, by its status
    written: NodePool | None = None  # as its author wrote it, if the webhook's fix changes that


def parse_pool_spec(raw: Json, node_classes: Mapping[str, NodeClass]) -> PoolSpec:
    pool, spec = parse_nodepool(raw), field(raw, "spec", dict)
    limits = parse_resources(spec.get("limits"), "spec.limits")
    used = parse_resources(field(raw, "status", dict).get("resources"), "status.resources")
    return PoolSpec(
        pool,
        field(raw, "spec.weight", int),
        parse_taints(raw, "spec.template.spec.taints"),
        {name: limit - used.get(name, 0) for name, limit in limits.items()},
        spec.get("replicas") is not None,
        node_classes.get(field(raw, "spec.template.spec.nodeClassRef.name", str), NodeClass()),
        unready=unready(raw),
    )


def unready(raw: Json) -> str:
    """Why a pool or a class isn't Ready. The conditions that it depends on say more than Ready itself."""
    failing = {c.get("type"): c for c in mappings(raw, "status.conditions") if c.get("status") == "False"}
    if not (ready := failing.pop("Ready", None)):
        return ""
    return "; ".join(str(c.get("message") or c.get("reason")) for c in failing.values() or [ready])


def subnet_zones(node_class: Json) -> tuple[str, ...]:
    return tuple(sorted({field(subnet, "zone", str) for subnet in mappings(node_class, "status.subnets")}))
