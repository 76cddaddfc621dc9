"""What Veneer reads from an EC2NodeClass."""

import re
from contextlib import suppress
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, field, mappings
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool, Spec
from veneer.karpenter.quantities import MIB, parse_quantity, parse_resources

API_VERSION, KIND = "karpenter.k8s.aws/v1", "EC2NodeClass"

_WINDOWS_PODS = 110
_SETS_MAX_PODS = re.compile(r"^[^#\n]*?max[-_]?pods", re.IGNORECASE | re.MULTILINE)

Amounts = tuple[tuple[str, int], ...]


class NodeClass(NamedTuple):
    name: str = ""
    ami_family: str = ""  # in lower case
    max_pods: int = 0
    pods_per_core: int = 0
    kube_reserved: Amounts = ()
    system_reserved: Amounts = ()
    eviction_memory: int = 100 * MIB
    eviction_percent: float = 0  # of memory; if set, it replaces the amount
    hides_max_pods: str = ""  # the field that sets maxPods in a way that can't be followed from here
    reserves_capacity: bool = False  # it selects capacity reservations
    spec: Spec = Spec()

    @property
    def windows(self) -> bool:
        return self.ami_family.startswith("windows")

    def pods(self, instance: InstanceType, reserved_enis: int = 0) -> int:
        """How many pods Karpenter lets a node take."""
        pods = self.max_pods or (_WINDOWS_PODS if self.windows else eni_limited_pods(instance, reserved_enis))
        if self.pods_per_core and self.ami_family != "bottlerocket":
            return min(pods, self.pods_per_core * instance.vcpus)
        return pods


def eni_limited_pods(instance: InstanceType, reserved_enis: int = 0) -> int:
    """Each ENI keeps an address for itself, and two pods are on the host's network."""
    enis = instance.enis - reserved_enis
    return enis * (instance.ipv4_per_eni - 1) + 2 if enis > 0 else 0


def class_ref(pool: NodePool) -> Json:
    """The pool's `nodeClassRef`, which parsing has found to be a mapping."""
    return (pool.spec["template"]["spec"].get("nodeClassRef") or {}) if pool.spec else {}


def parse_node_class(raw: Json) -> NodeClass:
    aliases = (field(term, "alias", str) for term in mappings(raw, "spec.amiSelectorTerms"))
    family = field(raw, "spec.amiFamily", str) or next(filter(None, aliases), "").partition("@")[0]
    # Karpenter evaluates a string as a CEL expression, for each instance type.
    computed = isinstance(field(raw, "spec.kubelet", dict).get("maxPods"), str)
    max_pods = 0 if computed else _count(raw, "spec.kubelet.maxPods")
    scripted = not max_pods and _SETS_MAX_PODS.search(field(raw, "spec.userData", str))
    return NodeClass(
        field(raw, "metadata.name", str),
        family.lower(),
        max_pods,
        _count(raw, "spec.kubelet.podsPerCore"),
        _reserved(raw, "spec.kubelet.kubeReserved"),
        _reserved(raw, "spec.kubelet.systemReserved"),
        *_eviction(raw),
        "kubelet.maxPods" if computed else "userData" if scripted else "",
        bool(mappings(raw, "spec.capacityReservationSelectorTerms")),
        Spec(field(raw, "spec", dict)),
    )


def _count(raw: Json, path: str) -> int:
    if (number := field(raw, path, int)) < 0:
        raise SchemaError(path, "must not be negative")
    return number


def _reserved(raw: Json, path: str) -> Amounts:
    amounts = []
    for name, amount in field(raw, path, dict).items():
        with suppress(ValueError):  # a CEL expression, for which Karpenter's default stands in
            amounts.append((str(name), parse_quantity(str(amount))))
    return tuple(amounts)


def _eviction(raw: Json) -> tuple[int, float]:
    path, signal = "spec.kubelet.evictionHard", "memory.available"
    if (threshold := field(raw, path, dict).get(signal)) is None:
        return NodeClass().eviction_memory, 0
    if percent := re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?)%", str(threshold)):
        return 0, float(percent[1]) % 100  # 100% is how a threshold is switched off
    return parse_resources({signal: threshold}, path)[signal], 0
