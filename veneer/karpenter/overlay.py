"""A NodeOverlay, and the offerings that it covers."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json, SchemaError, field, mappings, string_map, typed
from veneer.karpenter.labels import CAPACITY_TYPE, MANAGED_BY, NODEPOOL, OS, OUR_DOMAIN, ZONE
from veneer.karpenter.nodepool import API_VERSION as NODEPOOL_API_VERSION
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.quantities import parse_resources
from veneer.karpenter.requirements import (
    Requirement,
    allowed,
    capacity_types,
    parse_requirements,
    satisfiable,
)
from veneer.karpenter.typeset import TypeSet
from veneer.times import parse_timestamp

API_VERSION = "karpenter.sh/v1alpha1"


class Owner(NamedTuple):
    name: str
    uid: str


class Status(NamedTuple):
    """What only a stored overlay has."""

    uid: str = ""
    version: str = ""
    created: float = 0
    deleting: bool = False
    valid: bool | None = None  # Karpenter's verdict on the current spec; None until it gives one
    message: str = ""
    evaluated: bool = False  # Karpenter has set some condition, so the feature gate was on
    unreadable: str = ""  # why its spec is left out


class Coverage(NamedTuple):
    """The offerings of one pool that an overlay reprices."""

    types: TypeSet
    capacity_types: tuple[str, ...]
    zones: tuple[Requirement, ...]

    def __bool__(self) -> bool:
        return bool(self.types and self.capacity_types)

    def overlaps(self, other: "Coverage") -> bool:
        shared = self.types & other.types and set(self.capacity_types) & set(other.capacity_types)
        return bool(shared) and satisfiable(self.zones + other.zones)


class Overlay(NamedTuple):
    name: str
    weight: int = 0
    requirements: tuple[Requirement, ...] = ()
    price_adjustment: str = ""
    price: str = ""
    capacity: tuple[str, ...] = ()  # the extended resources that it adds
    labels: Mapping[str, str] = {}  # only Veneer's, as with annotations
    annotations: Mapping[str, str] = {}
    owner: Owner | None = None
    status: Status = Status()
    amounts: tuple[int, ...] = ()  # of each resource in `capacity`

    @property
    def ours(self) -> bool:
        return self.labels.get(MANAGED_BY) == "veneer"

    @property
    def sets_price(self) -> bool:
        return bool(self.price or self.price_adjustment)

    @property
    def pool_names(self) -> tuple[str, ...]:
        """The pools that it is limited to, if it names any."""
        return next((r.values for r in self.requirements if r.key == NODEPOOL and r.operator == "In"), ())

    def apply(self, list_price: float) -> float:
        change = self.price_adjustment
        if not change:
            return float(self.price or list_price)
        if change.endswith("%"):
            return max(0.0, list_price * (1 + float(change[:-1]) / 100))
        return max(0.0, list_price + float(change))

    def coverage(self, pool: NodePool, catalog: Catalog) -> Coverage:
        """Like Karpenter, this looks at every type, whether or not the pool can launch it."""
        provider = pool.provider
        # The node class decides the OS. A pool for Windows says so in its requirements.
        os = next(iter(allowed(pool.requirements, OS, ("linux", "windows"))), "linux")
        node = {**dict(pool.labels), OS: os, NODEPOOL: pool.name}
        for requirement in self.requirements:
            key = requirement.key
            if (key in node or key not in provider.labels) and not requirement.allows(node.get(key)):
                return Coverage(0, (), ())
        return Coverage(
            catalog.select(provider, self.requirements),
            capacity_types(r for r in self.requirements if r.key == CAPACITY_TYPE),
            tuple(r for r in self.requirements if r.key == ZONE),
        )

    def manifest(self) -> Json:
        metadata: Json = {
            "name": self.name,
            "labels": dict(self.labels),
            "annotations": dict(self.annotations),
        }
        if self.owner and self.owner.uid:
            metadata["ownerReferences"] = [
                {"apiVersion": NODEPOOL_API_VERSION, "kind": "NodePool", **self.owner._asdict()}
            ]
        spec = {
            "weight": self.weight,
            "requirements": [requirement.manifest() for requirement in self.requirements],
            "priceAdjustment": self.price_adjustment,
            "price": self.price,
        }
        spec = {key: value for key, value in spec.items() if value or key == "requirements"}
        return {"apiVersion": API_VERSION, "kind": "NodeOverlay", "metadata": metadata, "spec": spec}


def parse_overlay(raw: Json) -> Overlay:
    metadata, spec = field(raw, "metadata", dict), field(raw, "spec", dict)
    labels = string_map(metadata.get("labels"), "metadata.labels")
    annotations = string_map(metadata.get("annotations"), "metadata.annotations")
    owners = [ref for ref in mappings(raw, "metadata.ownerReferences") if ref.get("kind") == "NodePool"]
    return Overlay(
        typed(metadata.get("name"), str, "metadata.name"),
        typed(spec.get("weight"), int, "spec.weight"),
        parse_requirements(spec.get("requirements"), "spec.requirements"),
        _amount(spec, "priceAdjustment", r"[+-][0-9]*\.?[0-9]+%?", "-20%"),
        _amount(spec, "price", r"[0-9]+(\.[0-9]+)?", "0.25"),
        tuple(typed(spec.get("capacity"), dict, "spec.capacity")),
        {key: value for key, value in labels.items() if key == MANAGED_BY or str(key).startswith(OUR_DOMAIN)},
        {key: value for key, value in annotations.items() if str(key).startswith(OUR_DOMAIN)},
        Owner(str(owners[0].get("name")), str(owners[0].get("uid"))) if owners else None,
        _status(metadata, mappings(raw, "status.conditions")),
        tuple(parse_resources(spec.get("capacity"), "spec.capacity").values()),
    )


def _amount(spec: Json, key: str, pattern: str, example: str) -> str:
    amount = typed(spec.get(key), str, f"spec.{key}")
    if amount and not re.fullmatch(pattern, amount):
        raise SchemaError(f"spec.{key}", f'must be written like "{example}"')
    return amount


def _status(metadata: Json, conditions: list[Json]) -> Status:
    generation = metadata.get("generation")
    verdict = next((c for c in conditions if c.get("type") == "ValidationSucceeded"), {})
    current = verdict.get("observedGeneration", generation) == generation
    return Status(
        str(metadata.get("uid", "")),
        str(metadata.get("resourceVersion", "")),
        parse_timestamp(metadata.get("creationTimestamp")) or 0,
        metadata.get("deletionTimestamp") is not None,
        {"True": True, "False": False}.get(str(verdict.get("status"))) if current else None,
        str(verdict.get("message") or verdict.get("reason") or ""),
        bool(conditions),
    )
