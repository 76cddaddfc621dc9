"""Whether a pool could use an idle commitment, what that would take, and why not."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from veneer.karpenter import labels
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import allowed, capacity_types
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle
from veneer.savings.accounting.fleet import Member, Owned
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.commitments.flexibility import LINUX, SHARED, exchangeable
from veneer.savings.commitments.usage import Kind, Scope
from veneer.savings.steering.records import paused_until
from veneer.text import some

_SWITCHES = {
    Kind.RESERVED: "reservedInstance",
    Kind.EC2_INSTANCE: "ec2InstanceSavingsPlan",
    Kind.COMPUTE: "computeSavingsPlan",
}
_BUY_LESS = "Buy less when it ends: `veneer advise` says how much."


def own_pools(member: Member) -> list[NodePool]:
    return [pool for pool in member.observed.pools if not (pool.deleting or pool.managed)]


def is_spot_only(pool: NodePool) -> bool:
    return capacity_types(pool.requirements) == (labels.SPOT,)


def covered_types(pool: NodePool, scope: Scope, member: Member) -> list[InstanceType]:
    """Those that the pool allows, and that a family plan or an RI pays for."""
    target, catalog = scope.target, member.catalog
    if scope.zone and not allowed(pool.requirements, labels.ZONE, [scope.zone]):
        return []
    types = catalog.select(pool.provider, pool.requirements) & catalog.having(labels.FAMILY, [target.family])
    name = target.instance_type
    any_size = not name or (not scope.zone and exchangeable(name, LINUX, SHARED) == target.family)
    return [each for each in catalog.members(types) if any_size or each.name == name]


def obstacle_to(pool: NodePool, scope: Scope, member: Member) -> str:
    """What rules the pair out, short of changing what the pool is for."""
    if is_spot_only(pool):
        pool = pool._replace(
            requirements=tuple(r for r in pool.requirements if r.key != labels.CAPACITY_TYPE)
        )
    if scope.target.kind is not Kind.COMPUTE and not covered_types(pool, scope, member):
        wanted = " in ".join(filter(None, [scope.target.instance_type or scope.target.family, scope.zone]))
        return f"spec.template.spec.requirements allows no {wanted}"
    return obstacle(pool)


def to_do(pool: NodePool, scopes: Sequence[Scope], vcpus: int, largest: int, member: Member) -> list[str]:
    """What it takes to move `vcpus` more of the pool, whose nodes have up to `largest`, onto commitments."""
    config, observed = member.config, member.observed
    covers = {each.name for each in observed.pools if each.managed and each.managed.parent == pool.name}
    held = [c for c in observed.activity.claims if c.pool in covers and c.instance_type and not c.leaving]
    needed = vcpus + sum(known_or_twin(claim.instance_type, member.catalog).vcpus for claim in held)
    overlays, kinds = config.overlays, {scope.target.kind for scope in scopes}
    switched_on = {
        Kind.RESERVED: overlays.reserved_instance.enabled,
        Kind.EC2_INSTANCE: overlays.ec2_instance_savings_plan.enabled,
        Kind.COMPUTE: overlays.compute_savings_plan.enabled,
    }
    # A cover pool for RIs may launch their own type, however large.
    reserved = (
        known_or_twin(s.target.instance_type, member.catalog) for s in scopes if s.target.instance_type
    )
    fits = largest <= max([config.cover.max_node_cpu, *(each.vcpus for each in reserved)])
    selected = overlays.compute_savings_plan.node_pool_selector.names
    steps = {
        f"allow on-demand in {labels.CAPACITY_TYPE}": is_spot_only(pool),
        f'annotate it {COVER_CPU}: "{needed}"': _asked(pool) < needed,
        "set cover.enabled": not config.cover.enabled,
        "set cover.move, as its large nodes leave the commitment idle otherwise": (
            pool.consolidates and not (fits or config.cover.move)
        ),
        "unset overlays.disabled": overlays.disabled,
        "take it out of overlays.excludeNodePools": pool.name in overlays.exclude_node_pools,
        **{f"set overlays.{_SWITCHES[kind]}.enabled": not switched_on[kind] for kind in sorted(kinds)},
        "add it to overlays.computeSavingsPlan.nodePoolSelector.names": (
            Kind.COMPUTE in kinds and selected and pool.name not in selected
        ),
        "run `veneer resume`": paused_until(observed.overlays) > observed.now,
        "wait for its nodes to be replaced, as its disruption policy keeps them": not pool.consolidates,
    }
    return [step for step, due in steps.items() if due]


def _asked(pool: NodePool) -> int:
    try:
        return cover_cpu(pool) or 0
    except ValueError:
        return 0


def why_stranded(owned: Owned, users: Sequence[Member]) -> str:
    """Why some of a commitment stays idle, when every node that could move onto it has."""
    if not users:
        place = ", ".join(filter(None, [owned.account and f"account {owned.account}", owned.region]))
        return (
            f"No cluster here can use those of {place or 'this scope'}. Add one that can with --context, "
            "or set commitments.sharing if the accounts share their discounts."
        )
    pools = defaultdict(list)
    for member in users:
        for name, why in _reasons(owned.scope, member):
            pools[why].append(f"{member.context}/{name}" if len(users) > 1 else name)
    if not pools:
        return f"There is no NodePool. {_BUY_LESS}"
    return " ".join([*(f"{some(names)}: {why.rstrip('.')}." for why, names in pools.items()), _BUY_LESS])


def _reasons(scope: Scope, member: Member) -> Iterator[tuple[str, str]]:
    for pool in own_pools(member):
        grant, why = member.grants.get((scope, pool.name)), obstacle_to(pool, scope, member)
        if not why and grant and not grant.means and _asked(pool):
            why = grant.reason
        yield pool.name, why or "no more spot or uncovered nodes could move onto it"
