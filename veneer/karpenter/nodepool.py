"""What Veneer reads from a NodePool."""

import re
from typing import Any, NamedTuple

from veneer.karpenter.fields import Json, SchemaError, string_map, typed
from veneer.karpenter.labels import MANAGED_BY, OUR_DOMAIN, SOURCE_POOL, Provider, provider_of
from veneer.karpenter.quantities import CPU, ONE, parse_resources
from veneer.karpenter.requirements import Requirement, label_requirement, parse_requirements
from veneer.karpenter.template_hash import TemplateHash, template_hash
from veneer.times import parse_timestamp

API_VERSION = "karpenter.sh/v1"
REQUIREMENTS_PATH = "spec.template.spec.requirements"

Pairs = tuple[tuple[str, str], ...]


class Spec(dict[str, Any]):
    """A pool's `spec` as it was given. Nothing changes it, so a pool can be a cache's key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return 0


class Managed(NamedTuple):
    """What only a cover pool, which Veneer writes, has."""

    parent: str
    version: str = ""
    cpu: int = 0  # the vCPUs that Karpenter counts against its limit
    created: float = 0
    ready: bool = True  # after each change to its spec, Karpenter passes it over for a moment


class NodePool(NamedTuple):
    name: str
    uid: str
    provider: Provider
    listed: tuple[Requirement, ...]
    labels: Pairs  # of the template
    requirements: tuple[Requirement, ...]  # the listed ones, then the labels, which act as In
    annotations: Pairs  # only those in Veneer's domain
    template_annotations: Pairs  # likewise
    deleting: bool
    static: bool = False  # it keeps a fixed number of nodes
    consolidates: bool = True  # Karpenter may replace its nodes with cheaper ones
    spec: Spec = Spec()
    managed: Managed | None = None
    template_hash: TemplateHash = TemplateHash()
    borrowed_labels: bool = False  # it is labelled as a cover pool is, and is someone else's

    def path(self, index: int) -> str:
        """The field that `requirements[index]` came from."""
        if index < len(self.listed):
            return f"{REQUIREMENTS_PATH}[{index}]"
        return f"spec.template.metadata.labels[{self.labels[index - len(self.listed)][0]}]"

    def with_requirements(self, added: tuple[Requirement, ...]) -> "NodePool":
        listed = self.listed + added
        pool = self._replace(listed=listed, requirements=listed + self.requirements[len(self.listed) :])
        if not (added and self.spec):
            return pool
        template = self.spec["template"]
        raw = [*(template["spec"].get("requirements") or ()), *(each.manifest() for each in added)]
        template = {**template, "spec": {**template["spec"], "requirements": raw}}
        return pool._replace(spec=Spec(self.spec, template=template))


def parse_nodepool(raw: Json) -> NodePool:
    metadata = typed(raw.get("metadata"), dict, "metadata")
    outer = typed(raw.get("spec"), dict, "spec")
    template = typed(outer.get("template"), dict, "spec.template")
    if template.get("spec") is None:
        raise SchemaError("spec.template.spec", "is required")
    spec = typed(template["spec"], dict, "spec.template.spec")
    node = typed(template.get("metadata"), dict, "spec.template.metadata")
    node_class = typed(spec.get("nodeClassRef"), dict, "spec.template.spec.nodeClassRef")
    listed = parse_requirements(spec.get("requirements"), REQUIREMENTS_PATH)
    labels = tuple(string_map(node.get("labels"), "spec.template.metadata.labels").items())
    disruption = typed(outer.get("disruption"), dict, "spec.disruption")
    static = outer.get("replicas") is not None
    holds = (
        disruption.get("consolidationPolicy") == "WhenEmpty" or disruption.get("consolidateAfter") == "Never"
    )
    name = typed(metadata.get("name") or metadata.get("generateName"), str, "metadata.name")
    parent = _source_pool(metadata)
    # Labels get copied from one manifest to another. Only Veneer gives a pool such a name as well.
    ours = bool(parent and re.match(rf"{re.escape(parent)}--[123]-", name))
    return NodePool(
        name,
        typed(metadata.get("uid"), str, "metadata.uid"),
        provider_of(typed(node_class.get("group"), str, "spec.template.spec.nodeClassRef.group")),
        listed,
        labels,
        listed + tuple([label_requirement(key, value) for key, value in labels]),
        _ours(metadata.get("annotations"), "metadata.annotations"),
        _ours(node.get("annotations"), "spec.template.metadata.annotations"),
        metadata.get("deletionTimestamp") is not None,
        static,
        not (static or holds),
        Spec(outer),
        _managed(raw, metadata, parent) if ours else None,
        template_hash(typed(metadata.get("annotations"), dict, "metadata.annotations")),
        bool(parent) and not ours,
    )


def _source_pool(metadata: Json) -> str:
    labels = typed(metadata.get("labels"), dict, "metadata.labels")
    return str(labels.get(SOURCE_POOL) or "") if labels.get(MANAGED_BY) == "veneer" else ""


def _managed(raw: Json, metadata: Json, parent: str) -> Managed:
    status = typed(raw.get("status"), dict, "status")
    in_use = parse_resources(status.get("resources"), "status.resources")
    created = parse_timestamp(metadata.get("creationTimestamp")) or 0
    generation = metadata.get("generation")
    ready = all(
        each.get("status") == "True" and each.get("observedGeneration", generation) == generation
        for each in typed(status.get("conditions"), list, "status.conditions")
        if isinstance(each, dict) and each.get("type") == "Ready"
    )
    version = str(metadata.get("resourceVersion", ""))
    return Managed(parent, version, in_use.get(CPU, 0) // ONE, created, ready)


def _ours(annotations: object, path: str) -> Pairs:
    if annotations is None:
        return ()
    pairs = string_map(annotations, path).items()
    return tuple([pair for pair in pairs if pair[0].lower().startswith(OUR_DOMAIN)])
