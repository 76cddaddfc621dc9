"""Keeps dear families, which its parent doesn't run, out of the cover pool of a Compute plan.

A limit has to allow for the dearest vCPU that its pool could launch. With GPUs among them, it could open only
a quarter of the room at a time, and a large node would take several moves to get in.
"""

from veneer.karpenter import labels, stamps
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.typeset import TypeSet
from veneer.savings.commitments.usage import COMPUTE, Sku
from veneer.savings.steering.cover.tariff import cold_tariff
from veneer.savings.steering.cover.template import Narrowed
from veneer.savings.steering.situation import Situation

_DEAR = 1.2  # times the usual rate. It lets in Intel's memory-optimized families


def cheap_families(types: TypeSet, billed_as: Sku, situation: Situation) -> frozenset[str]:
    most = _DEAR * cold_tariff(COMPUTE, types, billed_as, situation).usual
    members = list(situation.catalog.members(types))
    dear = {
        each.family
        for each in members
        if situation.draws.of(COMPUTE, billed_as._replace(instance_type=each.name)) > most * each.vcpus
    }
    return frozenset({each.family for each in members} - dear)


def keep_to(
    cheap: frozenset[str], narrowed: Narrowed, parent: NodePool, stored: NodePool | None, situation: Situation
) -> Narrowed:
    """A pool that may have nodes never loses a family, as that would drift them."""
    before = _listed_in(stored) if stored else ()
    if stored and not before and (situation.claims[stored.name] or situation.observed.blind):
        return narrowed
    running = (family_of(node.instance_type) for node in situation.nodes(parent.name))
    families = sorted({*cheap, *before, *running})
    types = narrowed.types & situation.catalog.having(labels.FAMILY, families)
    if not types or (types == narrowed.types and not before):
        return narrowed
    requirement = Requirement(parent.provider.keys[labels.FAMILY], "In", tuple(families))
    return narrowed._replace(requirements=(*narrowed.requirements, requirement), types=types)


def _listed_in(stored: NodePool) -> tuple[str, ...]:
    """Our requirements follow the parent's: on-demand only, the largest size, and then any families."""
    listed, key = stored.listed, stored.provider.keys.get(labels.FAMILY)
    ours = listed[listed.index(stamps.ON_DEMAND_ONLY) :] if stamps.ON_DEMAND_ONLY in listed else ()
    return next((each.values for each in ours if (each.key, each.operator) == (key, "In")), ())
