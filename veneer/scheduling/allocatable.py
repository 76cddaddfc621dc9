"""How much of an instance is left for pods."""

import math
import re
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, field, mappings
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.quantities import CPU, MEMORY, MIB, ONE, PODS, parse_resources

ACCELERATORS = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron")
MODELLED = (CPU, MEMORY, PODS, *ACCELERATORS)

_VM_OVERHEAD = 0.075
_GRAVITON_RESERVED_MIB = 64
_WINDOWS_PODS = 110
# Cores from and to, and the share of each that the kubelet keeps.
_CPU_RESERVED = ((0, 1, 0.06), (1, 2, 0.01), (2, 4, 0.005), (4, math.inf, 0.0025))


class NodeClass(NamedTuple):
    """What an EC2NodeClass says about the size of its nodes."""

    name: str = ""
    ami_family: str = ""  # in lower case
    max_pods: int = 0
    pods_per_core: int = 0
    kube_reserved: tuple[tuple[str, int], ...] = ()
    system_reserved: tuple[tuple[str, int], ...] = ()
    eviction_memory: int = 100 * MIB
    eviction_percent: float = 0  # of memory; if set, it replaces the amount

    @property
    def windows(self) -> bool:
        return self.ami_family.startswith("windows")


def parse_node_class(raw: Json) -> NodeClass:
    aliases = (field(term, "alias", str) for term in mappings(raw, "spec.amiSelectorTerms"))
    family = field(raw, "spec.amiFamily", str) or next(filter(None, aliases), "").partition("@")[0]
    kubelet = field(raw, "spec.kubelet", dict)
    node_class = NodeClass(
        field(raw, "metadata.name", str),
        family.lower(),
        _count(raw, "spec.kubelet.maxPods"),
        _count(raw, "spec.kubelet.podsPerCore"),
        tuple(parse_resources(kubelet.get("kubeReserved"), "spec.kubelet.kubeReserved").items()),
        tuple(parse_resources(kubelet.get("systemReserved"), "spec.kubelet.systemReserved").items()),
    )
    path, signal = "spec.kubelet.evictionHard", "memory.available"
    if (threshold := field(raw, path, dict).get(signal)) is None:
        return node_class
    if percent := re.fullmatch(r"([0-9]{1,3}(?:\.[0-9]+)?)%", str(threshold)):
        # 100% is how a threshold is switched off.
        return node_class._replace(eviction_memory=0, eviction_percent=float(percent[1]) % 100)
    return node_class._replace(eviction_memory=parse_resources({signal: threshold}, path)[signal])


def _count(raw: Json, path: str) -> int:
    if (number := field(raw, path, int)) < 0:
        raise SchemaError(path, "must not be negative")
    return number


def capacity(instance: InstanceType, node_class: NodeClass) -> dict[str, int]:
    """What a node counts for against its pool's limits."""
    mib = instance.memory_mib - (_GRAVITON_RESERVED_MIB if instance.labels["arch"] == "arm64" else 0)
    pods = node_class.max_pods or (_WINDOWS_PODS if node_class.windows else _eni_limited_pods(instance))
    if node_class.pods_per_core and node_class.ami_family != "bottlerocket":
        pods = min(pods, node_class.pods_per_core * instance.vcpus)
    return {
        CPU: instance.vcpus * ONE,
        MEMORY: (mib - math.ceil(mib * _VM_OVERHEAD)) * MIB,
        PODS: pods * ONE,
        **{name: number * ONE for name, number in instance.accelerators.items()},
    }


def allocatable(instance: InstanceType, node_class: NodeClass) -> dict[str, int]:
    left = capacity(instance, node_class)
    # Amazon Linux reserves memory for as many pods as the ENIs could hold, whatever maxPods says.
    follows_max_pods = node_class.windows or node_class.ami_family == "bottlerocket"
    pods = left[PODS] // ONE if follows_max_pods else _eni_limited_pods(instance)
    cores = instance.vcpus
    reserved = {
        CPU: sum(int(max(0, min(cores, high) - low) * ONE * share) for low, high, share in _CPU_RESERVED),
        MEMORY: (255 + 11 * pods) * MIB,
        **dict(node_class.kube_reserved),
    }
    left[MEMORY] -= math.ceil(left[MEMORY] * node_class.eviction_percent / 100) or node_class.eviction_memory
    for name in (CPU, MEMORY):
        left[name] -= reserved[name] + dict(node_class.system_reserved).get(name, 0)
    return left


def _eni_limited_pods(instance: InstanceType) -> int:
    return instance.enis * (instance.ipv4_per_eni - 1) + 2
