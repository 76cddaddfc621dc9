"""Which of a pool's nodes a commitment would pay for."""

from collections.abc import Sequence

from veneer.config import Config
from veneer.karpenter import labels
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import allowed, capacity_types
from veneer.karpenter.typeset import TypeSet
from veneer.savings.commitments.billing import in_local_zone
from veneer.savings.commitments.flexibility import DEDICATED, LINUX, SHARED, WINDOWS, exchangeable
from veneer.savings.commitments.usage import Kind, Scope, Sku
from veneer.savings.steering.discount.thresholds import settings_for
from veneer.savings.steering.situation import Situation

NOTHING_COVERED = "its requirements allow no type that the commitment covers"


def billed_as(pool: NodePool, situation: Situation) -> Sku:
    """The platform and tenancy of the pool's nodes. Only its class may say Windows, so look at them too."""
    windows = not allowed(pool.requirements, labels.OS, ["linux"]) or any(
        claim.windows for claim in situation.claims[pool.name]
    )
    shared = allowed(pool.requirements, labels.TENANCY, [SHARED])
    return Sku("", WINDOWS if windows else LINUX, SHARED if shared else DEDICATED)


def unfit_for_ris(pool: NodePool, situation: Situation) -> str:
    nodes = billed_as(pool, situation)
    if nodes.platform != LINUX:
        return "its nodes run Windows, and the RIs are for Linux"
    if (zones := named_zones(pool)) and all(map(in_local_zone, zones)):
        return "it launches only in Local Zones, where RIs don't apply"
    return "" if nodes.tenancy == SHARED else "its nodes have dedicated tenancy, and the RIs are for shared"


def named_zones(pool: NodePool) -> Sequence[str]:
    """Empty if its requirements leave the zones to its node class."""
    named = {
        zone for r in pool.requirements if (r.key, r.operator) == (labels.ZONE, "In") for zone in r.values
    }
    return allowed(pool.requirements, labels.ZONE, sorted(named))


def out_of_reach(pool: NodePool, scope: Scope, situation: Situation) -> str:
    """Why neither a cover pool nor an overlay can steer this pool to this commitment."""
    if reason := _ruled_out(pool, scope, situation.config):
        return reason
    if labels.ON_DEMAND not in capacity_types(pool.requirements):
        return "it can't launch on-demand, and commitments never cover spot"
    if scope.target.kind is Kind.RESERVED and (reason := unfit_for_ris(pool, situation)):
        return reason
    if scope.zone and not allowed(pool.requirements, labels.ZONE, [scope.zone]):
        return f"it launches nothing in {scope.zone}"
    return "" if covered_types(pool, scope, situation) else NOTHING_COVERED


def covered_types(pool: NodePool, scope: Scope, situation: Situation) -> TypeSet:
    """Those of the pool's types that the commitment pays for. Most regional RIs pay for any size."""
    catalog, target = situation.catalog, scope.target
    if pool.provider is labels.OTHER_CLOUD:
        return 0
    types = catalog.select(pool.provider, pool.requirements)
    if target.instance_type and (
        scope.zone or exchangeable(target.instance_type, LINUX, SHARED) != target.family
    ):
        return types & catalog.having(labels.TYPE, [target.instance_type])
    return types & catalog.having(labels.FAMILY, [target.family]) if target.family else types


def _ruled_out(pool: NodePool, scope: Scope, config: Config) -> str:
    settings = config.overlays
    selected = settings.compute_savings_plan.node_pool_selector.names
    if not settings_for(scope.target.kind, settings).enabled:
        return "this kind of commitment is switched off"
    if pool.name in settings.exclude_node_pools:
        return "it is in overlays.excludeNodePools"
    if scope.target.kind is Kind.COMPUTE and selected and pool.name not in selected:
        return "it is not in overlays.computeSavingsPlan.nodePoolSelector"
    return ""
