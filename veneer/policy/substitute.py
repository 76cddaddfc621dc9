"""A type to suggest in place of an offender: one that passes every guardrail, and is of the same kind."""

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import CATEGORY, CPU, FAMILY, HYPERVISOR, MEMORY, SIZE, TYPE
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet, union
from veneer.policy.breaches import Binding

_KIND = ("arch", "instance-gpu-manufacturer", "instance-accelerator-manufacturer")


def substitute(offender: InstanceType, reach: Reach, guardrails: Binding) -> InstanceType | None:
    catalog = reach.catalog
    if offender.name not in catalog.by_name:
        return None
    offending = union(guardrail.offending(catalog) for guardrail, _ in guardrails)
    types = catalog.known & ~offending & ~catalog.metal
    for label in _KIND:
        types &= _alike(offender, label, catalog)
    # Each wish is dropped if nothing would be left. The earlier ones count for more.
    wishes = (
        reach.without(TYPE, FAMILY, SIZE, HYPERVISOR),
        catalog.ladder(CPU).between(offender.vcpus, float("inf")),
        catalog.ladder(MEMORY).between(offender.memory_mib, float("inf")),
        _alike(offender, FAMILY, catalog),
        reach.without(TYPE, SIZE),
        catalog.all if offender.accelerators else _alike(offender, CATEGORY, catalog),
    )
    for wish in wishes:
        types = types & wish or types
    return min(catalog.members(types), key=lambda each: (each.vcpus, each.memory_mib), default=None)


def _alike(instance: InstanceType, label: str, catalog: Catalog) -> TypeSet:
    if label in instance.labels:
        return catalog.values(label)[instance.labels[label]]
    return catalog.meeting(label, Requirement(label, "DoesNotExist"))
