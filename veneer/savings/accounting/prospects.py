"""Whether a pool could use an idle commitment, what that would take, and why not."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from veneer.config.steering import Overlays
from veneer.karpenter import labels
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import allowed, capacity_types
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle
from veneer.savings.accounting.fleet import Member, Owned
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.commitments.flexibility import LINUX, SHARED, exchangeable
from veneer.savings.commitments.usage import Balance, Kind, Scope
from veneer.savings.planner import Grant, Means, Memory, plan
from veneer.savings.steering.records import paused_until
from veneer.text import some

_SWITCHES = {
    Kind.RESERVED: "reservedInstance",
    Kind.EC2_INSTANCE: "ec2InstanceSavingsPlan",
    Kind.COMPUTE: "computeSavingsPlan",
}
_AMPLE_ROOM, _AMPLE_CAP = Balance(10_000, 10_000), "999999999"
_NO_MORE = "no more spot or uncovered nodes could move onto it"
_BUY_LESS = "Buy less when it ends: `veneer advise` says how much."


class Prospects:
    """Answers those questions for the pools of one cluster."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self.context = member.context
        self.pools = {p.name: p for p in member.observed.pools if not (p.deleting or p.managed)}

    def covered_types(self, pool: NodePool, scope: Scope) -> list[InstanceType]:
        """The types that the pool allows, and that this family plan or these RIs pay for."""
        target, catalog = scope.target, self._member.catalog
        if scope.zone and not allowed(pool.requirements, labels.ZONE, [scope.zone]):
            return []
        types = catalog.select(pool.provider, pool.requirements) & catalog.having(
            labels.FAMILY, [target.family]
        )
        name = target.instance_type
        any_size = not name or (not scope.zone and exchangeable(name, LINUX, SHARED) == target.family)
        return [each for each in catalog.members(types) if any_size or each.name == name]

    def obstacle(self, pool: NodePool, scope: Scope) -> str:
        """Why the pool couldn't use the commitment even if the user did all of `to_do`. Empty if it could."""
        target = scope.target
        if target.kind is not Kind.COMPUTE and not self.covered_types(pool, scope):
            wanted = " in ".join(filter(None, [target.instance_type or target.family, scope.zone]))
            return f"spec.template.spec.requirements allows no {wanted}"
        if target.kind is Kind.COMPUTE and labels.SPOT not in capacity_types(pool.requirements):
            return "it is on-demand only, so the plans pay for its nodes already"
        grant = self._at_best.get((scope, pool.name))
        return obstacle(_asking(pool)) or (grant.reason if grant and grant.means is not Means.COVER else "")

    def steering(self, pool: NodePool, scopes: Sequence[Scope]) -> list[str]:
        """What the allocator gives the pool today, in its own words."""
        return [f"{s}: {grant.reason}" for s in scopes if (grant := self._today.get((s, pool.name)))]

    def to_do(self, pool: NodePool, scopes: Sequence[Scope], vcpus: int, largest: int) -> list[str]:
        """What the user must change so that `vcpus` more of the pool move. `largest` is its largest node."""
        config, observed = self._member.config, self._member.observed
        covers = {each.name for each in observed.pools if each.managed and each.managed.parent == pool.name}
        held = [c for c in observed.activity.claims if c.pool in covers and c.instance_type and not c.leaving]
        needed = vcpus + sum(self._vcpus(claim.instance_type) for claim in held)
        # A cover pool for RIs may launch their own type, however large.
        reserved = [self._vcpus(s.target.instance_type) for s in scopes if s.target.instance_type]
        fits = largest <= max([config.cover.max_node_cpu, *reserved])
        overlays, kinds = config.overlays, {scope.target.kind for scope in scopes}
        switched_on = {
            Kind.RESERVED: overlays.reserved_instance.enabled,
            Kind.EC2_INSTANCE: overlays.ec2_instance_savings_plan.enabled,
            Kind.COMPUTE: overlays.compute_savings_plan.enabled,
        }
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

    @cached_property
    def _today(self) -> dict[tuple[Scope, str], Grant]:
        return {(grant.scope, grant.pool): grant for grant in self._member.plan.grants}

    @cached_property
    def _at_best(self) -> dict[tuple[Scope, str], Grant]:
        """The grants if every pool asked for cover, every setting allowed it, and room were ample."""
        member = self._member
        cover = member.config.cover.model_copy(update={"enabled": True, "move": False})
        config = member.config.model_copy(update={"cover": cover, "overlays": Overlays()})
        usage = member.usage._replace(peers=())
        observed = member.observed._replace(
            pools=list(map(_asking, self.pools.values())),
            overlays={},
            usage=usage.with_balances({s: _AMPLE_ROOM for s, balance in usage.balances.items() if balance}),
        )
        return {(g.scope, g.pool): g for g in plan(config, member.catalog, observed, Memory()).grants}

    def _vcpus(self, name: str) -> int:
        return known_or_twin(name, self._member.catalog).vcpus


def is_spot_only(pool: NodePool) -> bool:
    return capacity_types(pool.requirements) == (labels.SPOT,)


def why_stranded(owned: Owned, users: Sequence[Prospects]) -> str:
    """Why some of a commitment stays idle, when every node that could move onto it has."""
    if not users:
        place = ", ".join(filter(None, [owned.account and f"account {owned.account}", owned.region]))
        return (
            f"No cluster here can use those of {place or 'this scope'}. Add one that can with --context. "
            "Another account's need commitments.sharing, and RIs must be for Linux on shared hardware."
        )
    pools = defaultdict(list)
    for user in users:
        for name, pool in user.pools.items():
            why = user.obstacle(pool, owned.scope) or _NO_MORE
            pools[why].append(f"{user.context}/{name}" if len(users) > 1 else name)
    reasons = [f"{some(names)}: {why.rstrip('.')}." for why, names in pools.items()]
    return " ".join([*(reasons or ["There is no NodePool."]), _BUY_LESS])


def _asking(pool: NodePool) -> NodePool:
    """The pool as it would be if it asked for cover, and allowed on-demand."""
    dropped = labels.CAPACITY_TYPE if is_spot_only(pool) else None
    return pool._replace(
        requirements=tuple(each for each in pool.requirements if each.key != dropped),
        annotations=((COVER_CPU, _AMPLE_CAP),),
    )


def _asked(pool: NodePool) -> int:
    try:
        return cover_cpu(pool) or 0
    except ValueError:
        return 0
