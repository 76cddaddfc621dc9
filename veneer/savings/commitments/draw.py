"""How much of a Savings Plan one node uses, in $/h."""

from collections.abc import Iterable
from statistics import median

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType, family_of, size_rank
from veneer.karpenter.pricing import closer_estimate
from veneer.savings.commitments.usage import Usage

PLAN_SHARE_OF_LIST = 0.72  # as Lumina assumes where it has no better rate


def hourly_draw(type_name: str, usage: Usage, catalog: Catalog) -> float:
    """From covered instances of the type, else of its family, else of the fleet, else from list price."""
    if type_name in usage.plan_rates:
        return usage.plan_rates[type_name]
    instance = known_or_twin(type_name, catalog)
    family = [name for name in usage.plan_rates if family_of(name) == family_of(type_name)]
    for peers in (family, usage.plan_rates):
        if rates := _per_vcpu(peers, usage, catalog):
            return median(rates) * instance.vcpus
    return PLAN_SHARE_OF_LIST * (usage.list_prices.get(type_name) or closer_estimate(instance))


def _per_vcpu(names: Iterable[str], usage: Usage, catalog: Catalog) -> list[float]:
    return [usage.plan_rates[name] / catalog.by_name[name].vcpus for name in names if name in catalog.by_name]


def known_or_twin(type_name: str, catalog: Catalog) -> InstanceType:
    """For a type that the catalog lacks, the smallest m7i of at least its size stands in."""
    if type_name in catalog.by_name:
        return catalog.by_name[type_name]
    rank = size_rank(type_name.partition(".")[2])
    twins = sorted((t for t in catalog.types if t.family == "m7i" and not t.metal), key=lambda t: t.vcpus)
    return next((t for t in twins if size_rank(t.name.partition(".")[2]) >= rank), twins[-1])
