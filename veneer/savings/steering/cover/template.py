"""What a cover pool may launch: its parent's nodes, narrowed to one commitment."""

from typing import NamedTuple

from veneer.karpenter import labels, stamps
from veneer.karpenter.fields import Json
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet, union
from veneer.savings.commitments.billing import in_local_zone
from veneer.savings.commitments.usage import Kind, Scope
from veneer.savings.steering.reach import covered_types, named_zones
from veneer.savings.steering.situation import Situation
from veneer.scheduling.allocatable import ACCELERATORS

# A limit on one of these, and the accelerator whose nodes it limits.
_SCARCE = {**{name: name for name in ACCELERATORS}, "aws.amazon.com/neuroncore": "aws.amazon.com/neuron"}


class Narrowed(NamedTuple):
    requirements: tuple[Requirement, ...]  # beyond the parent's
    types: TypeSet
    excluded: tuple[str, ...]  # the accelerators that it may have none of


def narrow(parent: NodePool, scope: Scope, stored: NodePool | None, situation: Situation) -> Narrowed:
    catalog, target, keys = situation.catalog, scope.target, parent.provider.keys
    excluded = limited_accelerators(parent)
    types = covered_types(parent, scope, situation) & ~_having_any(excluded, situation)
    own_type = types & catalog.having(labels.TYPE, [target.instance_type])
    types = own_type or types
    largest = _largest(scope, types, stored, situation)
    wanted = (
        (keys[labels.CPU], "Lt", str(largest + 1)),
        (labels.INSTANCE_TYPE, "In", target.instance_type if own_type else ""),
        (keys[labels.FAMILY], "In", "" if own_type else target.family),
        (labels.ZONE, "In", scope.zone),
    )
    requirements = [Requirement(key, operator, (value,)) for key, operator, value in wanted if value]
    if target.kind is Kind.RESERVED and not scope.zone and (zones := _local_zones(parent, stored, situation)):
        requirements.append(Requirement(labels.ZONE, "NotIn", zones))
    small_enough = catalog.ladder(labels.CPU).between(0, largest)
    return Narrowed((stamps.ON_DEMAND_ONLY, *requirements), types & small_enough, excluded)


def _local_zones(parent: NodePool, stored: NodePool | None, situation: Situation) -> tuple[str, ...]:
    """Those that we have seen it use. A node there would run at list price, and never fill the RIs."""
    zones = {*named_zones(parent), *(claim.zone for claim in situation.claims[parent.name])}
    for each in stored.listed if stored else ():
        zones.update(each.values if (each.key, each.operator) == (labels.ZONE, "NotIn") else ())
    return tuple(sorted(filter(in_local_zone, zones)))


def limited_accelerators(parent: NodePool) -> tuple[str, ...]:
    """Karpenter counts limits for each pool, so the two stay within one only if the cover pool has none."""
    limits = parent.spec.get("limits")
    return tuple(name for name in _SCARCE if isinstance(limits, dict) and name in limits)


def has_any(instance: InstanceType, accelerators: tuple[str, ...]) -> bool:
    return any(_SCARCE[name] in instance.accelerators for name in accelerators)


def _having_any(accelerators: tuple[str, ...], situation: Situation) -> TypeSet:
    catalog = situation.catalog
    exotic = catalog.members(catalog.exotic) if accelerators else ()
    return union(catalog.having(labels.TYPE, [each.name]) for each in exotic if has_any(each, accelerators))


def _largest(scope: Scope, types: TypeSet, stored: NodePool | None, situation: Situation) -> int:
    """The most vCPUs that one node may have."""
    largest = situation.config.cover.max_node_cpu
    if scope.target.kind is Kind.RESERVED and types:  # an RI is filled by its own size, however large
        largest = max(largest, min(each.vcpus for each in situation.catalog.members(types)))
    claims = situation.claims[stored.name] if stored else []
    sizes = [situation.vcpus([claim]) for claim in claims if claim.instance_type]
    all_known = len(sizes) == len(claims) and not situation.observed.blind
    if stored is None or (all_known and all(size <= largest for size in sizes)):
        return largest
    # A lower cap would drift the larger nodes, so the stored one stays until they have gone.
    key = stored.provider.keys.get(labels.CPU)
    caps = [each.bounds[1] for each in stored.listed if each.key == key and each.operator == "Lt"]
    return max([largest, *caps[-1:], *sizes])


def template_for(parent: NodePool, narrower: tuple[Requirement, ...], stored: Json | None) -> Json:
    template = parent.spec["template"]
    inherited = [
        {key: value for key, value in item.items() if key != "minValues"}
        for item in template["spec"].get("requirements") or ()
    ]
    requirements = [*inherited, *(requirement.manifest() for requirement in narrower)]
    if stored and (had := stored["spec"].get("requirements") or [])[: len(requirements)] == requirements:
        requirements = had  # what follows ours is the webhook's guardrails
    return {**template, "spec": {**template["spec"], "requirements": requirements}}
