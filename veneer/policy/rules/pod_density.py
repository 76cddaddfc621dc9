"""A node with fewer pod addresses than `maxPods` takes pods that then hang in ContainerCreating."""

from collections.abc import Iterator

from veneer.config import Config
from veneer.karpenter import nodeclass
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType, size_rank
from veneer.karpenter.labels import AUTO_MODE, CATEGORY, FAMILY, SIZE, TYPE
from veneer.karpenter.nodeclass import NodeClass, parse_node_class
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet, positions, union
from veneer.policy.density import SETTING, Density
from veneer.policy.findings import Finding
from veneer.policy.guardrail import Guardrail
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Other, exemptions
from veneer.text import count, quote

ID = "pod-density"
_FEW_NAMES = 6


def guardrail(config: Config, node_class: NodeClass | None) -> Guardrail:
    return PodDensity(Density.of(config, node_class))


class PodDensity(Guardrail):
    id = ID
    fault = "short of pod addresses"

    def __init__(self, max_pods: Density | int) -> None:
        self._density = Density(stand_in=max_pods) if isinstance(max_pods, int) else max_pods
        self._short: TypeSet | None = None

    def offending(self, catalog: Catalog) -> TypeSet:
        """Worked out once: guesses widen a catalog, but never offend."""
        if self._short is None:
            self._short = union(
                1 << i for i in positions(catalog.known) if self._density.short(catalog.types[i])
            )
        return self._short

    def offenders(self, reach: Reach) -> TypeSet:
        catalog = reach.catalog
        if reach.pool.provider is AUTO_MODE:  # it has a network and limits of its own
            return 0
        short = self.offending(catalog)
        # Beside ordinary types, accelerator, metal and HPC types are all but never launched unasked.
        special = catalog.exotic | catalog.values(CATEGORY).get("hpc", 0)
        if not short & special & reach.types or not reach.types & ~special:
            return short
        requested = union(types for _, _, types in reach.named(TYPE, FAMILY))
        return short & (requested | ~special)

    def fixes(self, reach: Reach, offenders: TypeSet) -> list[Requirement]:
        """By size where names would be too many to read, unless that loses more good types than bad."""
        catalog, keys, many = reach.catalog, reach.pool.provider.keys, offenders.bit_count()
        sizes = sorted(
            (size for size, types in catalog.values(SIZE).items() if types & offenders), key=size_rank
        )
        lost = catalog.having(SIZE, sizes) & reach.types & ~offenders
        if many > _FEW_NAMES and lost.bit_count() <= many and reach.types & ~offenders & ~lost:
            return [Requirement(keys[SIZE], "NotIn", tuple(sizes))]
        return [Requirement(keys[TYPE], "NotIn", tuple(each.name for each in catalog.members(offenders)))]

    def consequence(self, example: InstanceType) -> str:
        density = self._density
        addresses, pods = density.addresses(example), density.pods(example)
        return f"{addresses} addresses for {pods} pods, by {density.source(example)}"

    def instead(self, substitute: InstanceType | None) -> str:
        return f"Use a bigger type{f', such as {substitute.name}' if substitute else ''}."

    def other_cure(self, catalog: Catalog, offenders: TypeSet) -> str:
        density = self._density
        if not (fewest := min(map(density.addresses, catalog.members(offenders)))):
            return ""
        if density.assumed or not density.node_class:
            return f"lower maxPods to {fewest}, on its nodes and in {SETTING}"
        return f"set kubelet: {{maxPods: {fewest}}} in EC2NodeClass {quote(density.node_class.name)}"


def _check_class(other: Other) -> Iterator[Finding]:
    """Only what a change makes worse is an error, so that no class is trapped."""
    node_class, catalog = parse_node_class(other.raw), other.catalog
    rule = guardrail(other.config, node_class)
    before = other.stored and guardrail(other.config, parse_node_class(other.stored))
    pools = [p for p in other.known.pools_of(node_class.name) if not p.managed and not p.deleting]
    reaches = [Reach(pool, catalog) for pool in pools if ID not in exemptions(pool.name, other.config)]
    short = [(reach, offenders) for reach in reaches if (offenders := rule.offenders(reach) & reach.types)]
    cure = short and rule.other_cure(catalog, union(offenders for _, offenders in short))
    for reach, offenders in short[:MAX_FINDINGS]:
        new = offenders & ~(before.offending(catalog) if before else 0)
        example = catalog.examples(new or offenders, 1)[0]
        message = (
            f"NodePool {quote(reach.pool.name)} allows {count(offenders.bit_count(), 'type')} {rule.fault}, "
            f"such as {example.name} ({rule.consequence(example)}). "
            f"Narrow it{f', or {cure}' if cure else ''}."
        )
        yield Finding(ID, "error" if new else "warning", "spec.kubelet.maxPods", message)


OTHER_KINDS = {nodeclass.KIND: _check_class}
