"""What a cover pool's vCPUs use of its commitment. Amounts are in the commitment's unit: $/h, or RIs."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.typeset import TypeSet
from veneer.savings.commitments.room import EMPTY
from veneer.savings.commitments.usage import Sku, Target
from veneer.savings.steering.situation import Situation

_MEMORY_OPTIMIZED = 8 * 1024  # MiB for each vCPU


class Tariff(NamedTuple):
    smallest: int  # vCPUs of a node
    largest: int
    usual: float  # for each vCPU of the nodes that we expect Karpenter to launch
    dearest: float  # for each vCPU of the dearest node that it could launch
    dearest_node: float

    def buys(self, amount: float) -> int:
        """The vCPUs that the amount usually buys, in whole nodes."""
        return self.whole(amount / self.usual)

    def surely_buys(self, amount: float) -> int:
        """The vCPUs that cost no more than the amount, whatever is launched."""
        return self.whole(amount / self.dearest)

    def whole(self, vcpus: float) -> int:
        return max(0, math.floor(vcpus / self.smallest + EMPTY)) * self.smallest


def cold_tariff(target: Target, types: TypeSet, billed_as: Sku, situation: Situation) -> Tariff:
    """For a pool with no nodes to go by."""
    members = list(situation.catalog.members(types))
    draws = {t.name: situation.draws.of(target, billed_as._replace(instance_type=t.name)) for t in members}
    # We don't know which pods will come. For each memory-to-CPU ratio Karpenter picks the cheapest type, so
    # assume the dearest of those. It launches the exotic types only for pods that nothing else can hold.
    ordinary = [t for t in members if t.memory_mib <= _MEMORY_OPTIMIZED * t.vcpus and not t.accelerators]
    by_shape = defaultdict(list)
    for each in ordinary or members:
        shape = each.labels["arch"], round(math.log2(each.memory_mib / each.vcpus))
        by_shape[shape].append(draws[each.name] / each.vcpus)
    return Tariff(
        smallest=min(each.vcpus for each in members),
        largest=max(each.vcpus for each in members),
        usual=max(map(min, by_shape.values())),
        dearest=max(draws[each.name] / each.vcpus for each in members),
        dearest_node=max(draws.values()),
    )


def use_of(nodes: Sequence[NodeClaim], target: Target, billed_as: Sku, situation: Situation) -> float:
    return sum(situation.draws.of(target, billed_as._replace(instance_type=n.instance_type)) for n in nodes)
