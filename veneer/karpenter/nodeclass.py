"""What Veneer reads from an EC2NodeClass."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json, SchemaError, field, mappings
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import FAMILY, HYPERVISOR
from veneer.karpenter.nodepool import NodePool, Spec
from veneer.karpenter.quantities import GIB, MIB, ONE, parse_quantity, parse_resources
from veneer.karpenter.typeset import TypeSet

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
    disk: int = 0  # the volume that pods write to; 0 if the class isn't known
    disk_eviction: tuple[int, float] = (0, 10)  # an amount, or a percentage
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

    def storage(self, instance: InstanceType) -> int:
        local = int(instance.labels.get("instance-local-nvme", 0)) * 10**9 * ONE
        return local if local and self.spec.get("instanceStorePolicy") == "RAID0" else self.disk

    def unbootable(self, catalog: Catalog) -> Iterator[tuple[TypeSet, str]]:
        """Types that Karpenter won't launch with this class, and why. Each reason follows its name."""
        if self.windows:
            yield catalog.having("arch", ["arm64"]), "boots Windows, which needs amd64"
        if self.ami_family == "al2023":
            yield catalog.having(FAMILY, ["a1"]), "boots AL2023, which doesn't run on a1"
        if self.spec.get("connectionTracking") is not None:
            not_nitro = catalog.all & ~catalog.having(HYPERVISOR, ["nitro"])
            yield not_nitro, "sets connectionTracking, which needs Nitro"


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
    memory_amount, memory_percent = _eviction(raw, "memory.available") or (NodeClass().eviction_memory, 0)
    return NodeClass(
        field(raw, "metadata.name", str),
        family.lower(),
        max_pods,
        _count(raw, "spec.kubelet.podsPerCore"),
        _reserved(raw, "spec.kubelet.kubeReserved"),
        _reserved(raw, "spec.kubelet.systemReserved"),
        memory_amount,
        memory_percent,
        "kubelet.maxPods" if computed else "userData" if scripted else "",
        bool(mappings(raw, "spec.capacityReservationSelectorTerms")),
        _disk(raw, family.lower()),
        _eviction(raw, "nodefs.available") or NodeClass().disk_eviction,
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


def _disk(raw: Json, family: str) -> int:
    windows, volumes = family.startswith("windows"), mappings(raw, "spec.blockDeviceMappings")
    device = "/dev/sda1" if windows else "/dev/xvdb" if family == "bottlerocket" else "/dev/xvda"
    usual = volumes[-1:] if family == "custom" else [v for v in volumes if v.get("deviceName") == device]
    for volume in (*(v for v in volumes if v.get("rootVolume")), *usual):
        with suppress(ValueError, SchemaError):  # no size, so the next in line counts
            return parse_quantity(field(volume, "ebs.volumeSize", str))
    return (50 if windows else 20) * GIB


def _eviction(raw: Json, signal: str) -> tuple[int, float] | None:
    path = "spec.kubelet.evictionHard"
    if (threshold := field(raw, path, dict).get(signal)) is None:
        return None
    if percent := re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?)%", str(threshold)):
        return 0, float(percent[1]) % 100  # 100% is how a threshold is switched off
    return parse_resources({signal: threshold}, path)[signal], 0
