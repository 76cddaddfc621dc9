"""What is known besides the object under judgement. Any of it may be missing."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from veneer.karpenter import fields, nodeclass, nodepool, overlay
from veneer.karpenter.fields import Json, SchemaError
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodeclass import NodeClass, class_ref, parse_node_class
from veneer.karpenter.nodepool import REQUIREMENTS_PATH, NodePool, parse_nodepool
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.karpenter.quantities import NODES, ONE, parse_resources
from veneer.karpenter.requirements import parse_requirements
from veneer.karpenter.unreadable import read_all
from veneer.policy.cilium import Settings, settings_in
from veneer.scheduling.pdbs import REPLICATED_KINDS, SCALER_KINDS, Replicas, declared_replicas

_WORKLOADS = (*REPLICATED_KINDS, *SCALER_KINDS)
KINDS = ("NodePool", nodeclass.KIND, *_WORKLOADS)


@dataclass(frozen=True)
class Known:
    classes: Mapping[str, NodeClass | None] = field(default_factory=dict)  # None where two differ
    pools: Mapping[str, NodePool] = field(default_factory=dict)  # those that are stored
    nodes: Mapping[str, int] = field(default_factory=dict)  # how many each stored pool has
    workloads: tuple[Json, ...] = ()
    every_class: bool = False  # a class that is missing here doesn't exist
    beside: tuple[Json, ...] = ()  # the pools and overlays that are applied with it
    cilium: Settings = field(default_factory=dict)

    @classmethod
    def of(cls, manifests: Iterable[Json], stored: Iterable[Json] = ()) -> Self:
        """From objects of any kind. What can't be read is left out, and manifests win over what is stored."""
        manifests, stored = list(manifests), list(stored)
        # A cover pool in a file comes from a dump of a cluster, so its parent there is a stored one.
        given = _pools(manifests)
        parents = {pool.managed.parent for pool, _ in given.values() if pool.managed}
        pools = {name: given[name] for name in parents & given.keys()} | _pools(stored)
        return cls(
            _classes(stored) | _classes(manifests),
            {name: pool for name, (pool, _) in pools.items()},
            {name: nodes for name, (_, nodes) in pools.items()},
            tuple(raw for raw in manifests if raw.get("kind") in _WORKLOADS),
            beside=tuple(raw for raw in manifests if raw.get("kind") in ("NodePool", "NodeOverlay")),
            cilium=next(filter(None, map(settings_in, manifests + stored)), {}),
        )

    def over(self, wider: "Known") -> "Known":
        """This, and from a wider scope whatever this lacks."""
        return Known(
            {**wider.classes, **self.classes},
            {**wider.pools, **self.pools},
            {**wider.nodes, **self.nodes},
            _joined(self.workloads, wider.workloads),
            beside=_joined(self.beside, wider.beside),
            cilium=self.cilium or wider.cilium,
        )

    def class_of(self, pool: NodePool) -> NodeClass | None:
        return self.classes.get(class_name(pool)) if self.classes else None

    def pools_of(self, node_class: str) -> list[NodePool]:
        return [pool for _, pool in sorted(self.pools.items()) if class_name(pool) == node_class]

    @cached_property
    def every_pool(self) -> list[NodePool]:
        """As they would stand afterwards. A repository may have several of one name."""
        given, _ = read_all(_only(self.beside, nodepool.API_VERSION, "NodePool"), parse_nodepool)
        names = {pool.name for pool in given}
        return [*given, *(pool for name, pool in self.pools.items() if name not in names)]

    @cached_property
    def overlays(self) -> list[Overlay]:
        return read_all(_only(self.beside, overlay.API_VERSION, "NodeOverlay"), parse_overlay)[0]

    @cached_property
    def replicas(self) -> list[Replicas]:
        try:
            return declared_replicas(self.workloads)
        except SchemaError:  # any count could then be too low
            return []


NOTHING = Known()


def class_name(pool: NodePool) -> str:
    """Of the pool's EC2NodeClass. Empty for any other kind of node."""
    return str(class_ref(pool).get("name") or "") if pool.provider is EC2 else ""


def nodes_of(raw: Json) -> int:
    """Karpenter's own count, from a stored pool's status."""
    if not raw.get("status"):
        return 0
    with suppress(SchemaError):
        counted = fields.field(raw, "status.resources", dict).get(NODES)
        return fields.field(raw, "status.nodes", int) or parse_resources({NODES: counted}, "")[NODES] // ONE
    return 0


def salvage(raw: Json) -> NodePool | None:
    """A stored pool, less whatever can't be read of it. It can launch at least what the real one can."""
    with suppress(SchemaError):
        return parse_nodepool(raw)
    with suppress(SchemaError):
        listed = [item | {"minValues": None} for item in fields.mappings(raw, REQUIREMENTS_PATH)]
        spec = {
            "nodeClassRef": fields.field(raw, "spec.template.spec.nodeClassRef", dict),
            "requirements": [item for item in listed if _readable(item)],
        }
        metadata = fields.field(raw, "metadata", dict) | {"labels": None}
        if listed:
            pool = parse_nodepool({"metadata": metadata, "spec": {"template": {"spec": spec}}})
            return pool._replace(spec=nodepool.Spec(raw["spec"]))
    return None


def _readable(requirement: Json) -> bool:
    with suppress(SchemaError):
        return bool(parse_requirements([requirement], ""))
    return False


def _joined(these: tuple[Json, ...], those: tuple[Json, ...]) -> tuple[Json, ...]:
    return tuple({id(raw): raw for raw in these + those}.values()) if these else those


def _only(objects: Iterable[Json], api_version: str, kind: str) -> list[Json]:
    return [raw for raw in objects if raw.get("kind") == kind and raw.get("apiVersion") == api_version]


def _pools(objects: list[Json]) -> dict[str, tuple[NodePool, int]]:
    raws = _only(objects, nodepool.API_VERSION, "NodePool")
    return {pool.name: (pool, nodes_of(raw)) for raw in raws if (pool := salvage(raw))}


def _classes(objects: list[Json]) -> dict[str, NodeClass | None]:
    readable, unreadable = read_all(_only(objects, nodeclass.API_VERSION, nodeclass.KIND), parse_node_class)
    found: dict[str, NodeClass | None] = {each.name: None for each in unreadable}
    for each in readable:
        if found.setdefault(each.name, each) != each:
            found[each.name] = None
    return found
