"""How many addresses a node has for pods on the cluster's network, and how many pods it will take."""

import math
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.instance_type import ADDRESSES_PER_PREFIX, InstanceType
from veneer.karpenter.labels import HYPERVISOR
from veneer.karpenter.nodeclass import NodeClass, eni_limited_pods
from veneer.text import quote

SETTING = "guardrails.podDensity.maxPods"


class Density(NamedTuple):
    mode: str = "cilium-prefix"
    reserved_enis: int = 0
    stand_in: int = 110  # for a maxPods that isn't known
    node_class: NodeClass | None = None

    @classmethod
    def of(cls, config: Config, node_class: NodeClass | None) -> "Density":
        network = config.network
        return cls(network.mode, network.reserved_enis, config.guardrails.pod_density.max_pods, node_class)

    def addresses(self, instance: InstanceType) -> float:
        # Karpenter counts a Windows node's addresses itself, and gives it no more pods.
        if self.mode in ("ipv6", "overlay") or (self.node_class and self.node_class.windows):
            return math.inf
        if self.mode == "cilium-prefix":
            reserved = self.reserved_enis * (instance.ipv4_per_eni - 1) * ADDRESSES_PER_PREFIX
            return max(0, instance.pod_addresses - reserved)
        plain = eni_limited_pods(instance, self.reserved_enis)
        if self.mode == "vpc-cni" or instance.labels[HYPERVISOR] == "xen" or not plain:
            return plain
        return (plain - 2) * ADDRESSES_PER_PREFIX + 2  # the 2 are on the host's network

    def pods(self, instance: InstanceType) -> int:
        node_class = self.node_class or NodeClass()
        if self.assumed:
            node_class = node_class._replace(max_pods=self.stand_in)
        return node_class.pods(instance, self.reserved_enis)

    def short(self, instance: InstanceType) -> bool:
        """A type that the catalog lacks has no ENIs, and is given the benefit of the doubt."""
        return bool(instance.enis) and self.addresses(instance) < self.pods(instance)

    @property
    def assumed(self) -> bool:
        return self.node_class is None or bool(self.node_class.hides_max_pods)

    def source(self, instance: InstanceType) -> str:
        """Where `pods` has its figure from."""
        if not (node_class := self.node_class):
            return SETTING
        name = f"EC2NodeClass {quote(node_class.name)}"
        if self.pods(instance) == node_class.pods_per_core * instance.vcpus:
            return f"kubelet.podsPerCore of {name}"
        if node_class.hides_max_pods:
            return f"{SETTING}, standing in for the {node_class.hides_max_pods} of {name}"
        return f"kubelet.maxPods of {name}" if node_class.max_pods else "Karpenter's ENI-limited figure"
