"""Types below large have two or three ENIs, too few for a full node of pods."""

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType, size_rank
from veneer.karpenter.labels import SIZE
from veneer.karpenter.nodeclass import NodeClass
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet
from veneer.policy.density import Density
from veneer.policy.guardrail import Guardrail

_FEW_PODS = 20


def guardrail(config: Config, node_class: NodeClass | None) -> Guardrail:
    return MinSize(config.guardrails.min_size.size, Density.of(config, node_class))


class MinSize(Guardrail):
    id = "min-size"

    def __init__(self, size: str, max_pods: Density | int) -> None:
        self._size = size
        self._rank = size_rank(size)
        self._density = Density(stand_in=max_pods) if isinstance(max_pods, int) else max_pods
        self.fault = f'below the minimum size "{size}"'

    def offending(self, catalog: Catalog) -> TypeSet:
        return catalog.having(SIZE, catalog.sizes_below(self._rank))

    def fixes(self, reach: Reach, offenders: TypeSet) -> list[Requirement]:
        return [Requirement(reach.pool.provider.keys[SIZE], "NotIn", reach.catalog.sizes_below(self._rank))]

    def consequence(self, example: InstanceType) -> str:
        density = self._density
        if density.short(example):
            source = f", by {density.source(example)}" if density.node_class else ""
            return f"{density.addresses(example)} pod addresses; nodes need {density.pods(example)}{source}"
        if example.enis and not density.assumed and (pods := density.pods(example)) < _FEW_PODS:
            return f"a node takes only {pods} pods, DaemonSets included"
        return "guardrails.minSize.size sets that floor"

    def instead(self, substitute: InstanceType | None) -> str:
        return f"Use {substitute.name if substitute else f'size {self._size}'} or bigger."
