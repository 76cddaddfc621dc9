"""How much of an instance is left for pods."""

import math

from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodeclass import NodeClass, eni_limited_pods
from veneer.karpenter.quantities import CPU, GIB, MEMORY, MIB, ONE, PODS, STORAGE
from veneer.scheduling.pod_enis import POD_ENI, pod_enis

ACCELERATORS = ("nvidia.com/gpu", "amd.com/gpu", "habana.ai/gaudi", "aws.amazon.com/neuron")
MODELLED = (CPU, MEMORY, PODS, POD_ENI, *ACCELERATORS)
# Karpenter knows how many of these each type has, and Veneer's catalog doesn't.
UNCOUNTED = (
    "aws.amazon.com/neuroncore",
    "vpc.amazonaws.com/efa",
    "vpc.amazonaws.com/PrivateIPv4Address",
)

_VM_OVERHEAD = 0.075
_GRAVITON_RESERVED_MIB = 64
# Cores from and to, and the share of each that the kubelet keeps.
_CPU_RESERVED = ((0, 1, 0.06), (1, 2, 0.01), (2, 4, 0.005), (4, math.inf, 0.0025))


def capacity(instance: InstanceType, node_class: NodeClass) -> dict[str, int]:
    """What a node counts for against its pool's limits."""
    mib = instance.memory_mib - (_GRAVITON_RESERVED_MIB if instance.labels["arch"] == "arm64" else 0)
    return {
        CPU: instance.vcpus * ONE,
        MEMORY: (mib - math.ceil(mib * _VM_OVERHEAD)) * MIB,
        PODS: node_class.pods(instance) * ONE,
        POD_ENI: pod_enis(instance) * ONE,
        **({STORAGE: node_class.storage(instance)} if node_class.disk else {}),
        **{name: number * ONE for name, number in instance.accelerators.items()},
    }


def allocatable(instance: InstanceType, node_class: NodeClass) -> dict[str, int]:
    left = capacity(instance, node_class)
    # Amazon Linux reserves memory for as many pods as the ENIs could hold, whatever maxPods says.
    follows_max_pods = node_class.windows or node_class.ami_family == "bottlerocket"
    pods = left[PODS] // ONE if follows_max_pods else eni_limited_pods(instance)
    cores = instance.vcpus
    reserved = {
        CPU: sum(int(max(0, min(cores, high) - low) * ONE * share) for low, high, share in _CPU_RESERVED),
        MEMORY: (255 + 11 * pods) * MIB,
        STORAGE: GIB,
        **dict(node_class.kube_reserved),
    }
    left[MEMORY] -= math.ceil(left[MEMORY] * node_class.eviction_percent / 100) or node_class.eviction_memory
    if STORAGE in left:
        amount, percent = node_class.disk_eviction
        left[STORAGE] -= math.ceil(left[STORAGE] * percent / 100) or amount
    for name in left.keys() & {CPU, MEMORY, STORAGE}:
        left[name] -= reserved[name] + dict(node_class.system_reserved).get(name, 0)
    return left
