"""PodDisruptionBudgets: which pods they select, and when they let none be evicted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, field
from veneer.karpenter.requirements import Requirement
from veneer.scheduling.pod_rules import parse_selector_field

KIND = "PodDisruptionBudget"
REPLICATED_KINDS = ("Deployment", "StatefulSet", "ReplicaSet")
SCALER_KINDS = ("HorizontalPodAutoscaler", "ScaledObject")


class Amount(NamedTuple):
    number: int
    percent: bool = False

    def of(self, pods: int) -> int:
        return -(-pods * self.number // 100) if self.percent else self.number

    def __str__(self) -> str:
        return f"{self.number}{'%' * self.percent}"


class Pdb(NamedTuple):
    namespace: str  # empty in a file that leaves it to kubectl
    name: str
    selector: tuple[Requirement, ...] | None  # None selects no pod, and an empty one all
    min_available: Amount | None = None
    max_unavailable: Amount | None = None
    evicts_unhealthy: bool = False
    allowed_now: int = 0  # from its status, like the next
    expected_pods: int | None = None

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def selects(self, namespace: str, labels: Mapping[str, str]) -> bool:
        if self.selector is None or namespace != self.namespace:
            return False
        return all(requirement.allows(labels.get(requirement.key)) for requirement in self.selector)

    def blocks_for_ever(self, pods: int | None = None) -> str | None:
        """Why it allows no eviction even when all of that many pods are healthy; None if unknown."""
        if self.selector is None or pods == 0:
            return None
        if self.max_unavailable is not None:
            return None if self.max_unavailable.number else f"maxUnavailable is {self.max_unavailable}"
        if self.min_available is None:
            return "it sets neither minAvailable nor maxUnavailable"
        if self.min_available == Amount(100, percent=True):
            return "minAvailable is 100%"
        if pods and self.min_available.of(pods) >= pods:
            return f"minAvailable is {self.min_available}, of {pods} pod{'s' * (pods != 1)}"
        return None


class PdbIndex:
    """Finds a pod's PDBs by one label that each insists on, without trying all in its namespace."""

    def __init__(self, pdbs: Iterable[Pdb]) -> None:
        self._by_label: dict[tuple[str, ...], list[Pdb]] = defaultdict(list)
        for pdb in pdbs:
            listing = (each for each in pdb.selector or () if each.operator == "In")
            # The label that the fewest others have taken: many share, say, `component: server`.
            choices = [[(pdb.namespace, each.key, value) for value in set(each.values)] for each in listing]
            anywhere: list[tuple[str, ...]] = [(pdb.namespace,)]
            for key in min(choices, key=self._taken) if choices else anywhere:
                self._by_label[key].append(pdb)

    def _taken(self, keys: Iterable[tuple[str, ...]]) -> int:
        return sum(len(self._by_label.get(key, ())) for key in keys)

    def selecting(self, namespace: str, labels: Mapping[str, str]) -> list[Pdb]:
        keys = ((namespace,), *((namespace, *label) for label in labels.items()))
        return [pdb for key in keys for pdb in self._by_label.get(key, ()) if pdb.selects(namespace, labels)]


def parse_pdb(raw: Json) -> Pdb:
    spec, expected = field(raw, "spec", dict), field(raw, "status.expectedPods", int)
    return Pdb(
        field(raw, "metadata.namespace", str),
        field(raw, "metadata.name", str),
        _selector(spec),
        _amount(spec, "minAvailable"),
        _amount(spec, "maxUnavailable"),
        spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
        field(raw, "status.disruptionsAllowed", int),
        expected if field(raw, "status.observedGeneration", int) else None,
    )


def _selector(spec: Json) -> tuple[Requirement, ...] | None:
    try:
        return parse_selector_field(spec, "selector")
    except SchemaError as error:
        raise error.under("spec.") from None


def _amount(spec: Json, name: str) -> Amount | None:
    if (value := spec.get(name)) is None:
        return None
    if not (match := re.fullmatch(r"([0-9]{1,10})(?:(%)|\.0)?", str(value))):
        raise SchemaError(f"spec.{name}", "must be a whole number or a percentage")
    return Amount(int(match[1]), bool(match[2]))


class Replicas(NamedTuple):
    """The pods that a manifest asks for."""

    namespace: str
    labels: Mapping[str, str]
    pods: int | None  # None if an autoscaler decides


def declared_replicas(manifests: Iterable[Json]) -> list[Replicas]:
    """Of the workloads among any manifests. A ReplicaSet with an owner is counted by its Deployment."""
    objects = list(manifests)
    scaled = {
        (field(raw, "metadata.namespace", str), field(raw, "spec.scaleTargetRef.name", str))
        for raw in objects
        if raw.get("kind") in SCALER_KINDS
    }
    found = []
    for raw in objects:
        if raw.get("kind") in REPLICATED_KINDS and not field(raw, "metadata.ownerReferences", list):
            namespace, count = field(raw, "metadata.namespace", str), field(raw, "spec", dict).get("replicas")
            # Leaving `replicas` out is how a manifest makes way for an autoscaler.
            fixed = type(count) is int and (namespace, field(raw, "metadata.name", str)) not in scaled
            labels = field(raw, "spec.template.metadata.labels", dict)
            found.append(Replicas(namespace, labels, count if fixed else None))
    return found


def selected_pods(pdb: Pdb, declared: Iterable[Replicas]) -> int | None:
    """How many of the declared pods it selects, if that can be told."""
    counts = [each.pods for each in declared if pdb.selects(each.namespace, each.labels)]
    return None if not counts or None in counts else sum(filter(None, counts))
