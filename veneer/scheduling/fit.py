"""Which of a pool's instance types can take a pod, and why none can."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import CAPACITY_TYPE, NODEPOOL, ON_DEMAND, OS, OTHER_CLOUD, RESERVED, SPOT, ZONE
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import PriceList
from veneer.karpenter.quantities import NODES, ONE, PODS, STORAGE, Resources, format_amount
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import Requirement, allowed, capacity_types, label_requirement, satisfiable
from veneer.karpenter.typeset import TypeSet, union
from veneer.scheduling.allocatable import UNCOUNTED
from veneer.scheduling.pod_rules import HOSTNAME, Port
from veneer.scheduling.provisioning import PoolSpec
from veneer.scheduling.repricing import by_precedence
from veneer.scheduling.shortage import shortage
from veneer.scheduling.sizes import Share, sizes
from veneer.scheduling.taints import Toleration, untolerated
from veneer.scheduling.workload import Attempt, Term, Workload


class Obstacle(StrEnum):
    """In the order in which they are met. The pool with the latest came closest to taking the pod."""

    POOL = "no-pool"
    TAINT = "taint"
    SELECTOR = "selector"
    VOLUME = "volume"
    SIZE = "too-large"
    PORT = "host-port"
    TOPOLOGY = "topology"
    MIN_VALUES = "min-values"
    LIMITS = "limits"
    UNREADY = "pool-not-ready"


class Objection(NamedTuple):
    obstacle: Obstacle
    text: str


def demand(workload: Workload) -> Resources:
    """What one pod takes of the resources that the model knows."""
    return {name: amount for name, amount in workload.requests.items() if name not in UNCOUNTED} | {PODS: ONE}


class Fit:
    def __init__(
        self,
        spec: PoolSpec,
        catalog: Catalog,
        prices: PriceList,
        daemons: Sequence[Workload],
        overlays: Sequence[Overlay] = (),
        zones: Sequence[str] = (),
    ) -> None:
        """`zones` are the region's, for a pool whose subnets aren't known."""
        self._zones = spec.zones or zones
        self.spec, self.pool, self.prices = spec, spec.pool, prices
        self.reach = Reach(spec.pool, catalog)
        self.requirements = (*spec.pool.requirements, *_implied(spec))
        self.has_min_values = any(requirement.min_values for requirement in spec.pool.requirements)
        self._matching: dict[Term, TypeSet] = {}
        self._unbootable = list(spec.node_class.unbootable(catalog))
        self._bootable = self.reach.types & ~union(types for types, _ in self._unbootable)
        taken = (Share(each.name, tuple(demand(each).items()), self._running(each)) for each in daemons)
        added = (
            Share(
                o.name, tuple(zip(o.capacity, o.amounts, strict=False)), o.coverage(spec.pool, catalog).types
            )
            for o in reversed(by_precedence(o for o in overlays if o.capacity))
        )
        self._ports = [(port, each.name, self._running(each)) for each in daemons for port in each.ports]
        self.sizes = sizes(catalog, spec.node_class, tuple(taken), tuple(added))

    def matching(self, requirements: Term) -> TypeSet:
        """The pool's types that meet a pod's requirements and are on offer."""
        if requirements not in self._matching:
            types = self.selected(requirements) & self.prices.offered(self.requirements + requirements)
            self._matching[requirements] = 0 if self._clash(requirements) else types
        return self._matching[requirements]

    def selected(self, requirements: Term) -> TypeSet:
        return self._bootable & self.reach.catalog.select(self.pool.provider, requirements)

    def holding(self, requests: Resources, types: TypeSet) -> TypeSet:
        for name, amount in self._known(requests).items():
            types &= self.sizes.free(name).between(amount, math.inf)
        return types & self.sizes.sound

    def with_free_ports(self, ports: Sequence[Port], types: TypeSet) -> TypeSet:
        """The types on which no DaemonSet has taken one of these host ports."""
        for port in ports:
            types &= ~union(running for taken, _, running in self._ports if taken.clashes(port))
        return types

    def domains(self, key: str) -> tuple[str, ...]:
        """The values of a label that its nodes can have, as far as they can be listed."""
        if label := self.pool.provider.in_catalog.get(key):
            return allowed(self.requirements, key, self.reach.catalog.values(label))
        listed = [
            value for r in self.requirements if r.key == key and r.operator == "In" for value in r.values
        ]
        usual = {ZONE: self._zones, CAPACITY_TYPE: (SPOT, ON_DEMAND)}.get(key, ())
        return allowed(self.requirements, key, dict.fromkeys(listed or usual))

    def within(self, room: Resources, types: TypeSet) -> TypeSet:
        """The types of which one more would not pass the pool's limits."""
        for name in room.keys() - {NODES}:
            types &= self.sizes.whole(name).between(0, room[name])
        return types if room.get(NODES, ONE) >= ONE else 0

    def room_after(self, room: Resources, types: TypeSet) -> Resources:
        """Karpenter doesn't know yet which type it will get, so it counts the largest."""
        taken = {name: int(self.sizes.whole(name).highest(types)) for name in room}
        return {name: left - (ONE if name == NODES else taken[name]) for name, left in room.items()}

    def barrier(self, attempt: Attempt) -> str | None:
        """What keeps a pod out of the pool, whatever its size."""
        if self.pool.deleting:
            return "it is being deleted"
        if self.spec.static:
            return "it is static: spec.replicas sets its size, not pending pods"
        if self.pool.provider is OTHER_CLOUD:
            return "its node class is not AWS's, so Veneer can't tell what it would launch"
        node_class = self.spec.node_class
        system = "windows" if node_class.windows else "linux"
        if node_class.name and not allowed(self.pool.requirements, OS, (system,)):
            return f"EC2NodeClass {node_class.name} boots {system}, which the pool's requirements rule out"
        if taint := untolerated(self.spec.taints, attempt.tolerations):
            return f"the pod doesn't tolerate its taint {taint}"
        return None

    def refusal(self, attempt: Attempt, requests: Resources, room: Resources) -> str | None:
        objection = self.objection(attempt, requests, room)
        return objection.text if objection else None

    def objection(self, attempt: Attempt, requests: Resources, room: Resources) -> Objection | None:
        """Why the pool would not start a node for the pod."""
        if reason := self.barrier(attempt):
            tainted = reason != self.barrier(attempt._replace(tolerations=(Toleration(),)))
            return Objection(Obstacle.TAINT if tainted else Obstacle.POOL, reason)
        if not (types := self.matching(attempt.requirements)):
            return self._mismatch(attempt)
        if not (roomy := self.holding(requests, types)):
            catalog, node_class = self.reach.catalog, self.spec.node_class
            return Objection(
                Obstacle.SIZE, shortage(self._known(requests), types, self.sizes, catalog, node_class)
            )
        if not (free := self.with_free_ports(attempt.ports, roomy)):
            port, daemon = next(
                (p, d) for p, d, on in self._ports if on & roomy and any(map(p.clashes, attempt.ports))
            )
            return Objection(Obstacle.PORT, f"DaemonSet {daemon} takes host port {port} on each of its nodes")
        if not (types := self.within(room, free)):
            left = ", ".join(format_amount(name, max(0, amount)) for name, amount in room.items())
            return Objection(Obstacle.LIMITS, f"its limits leave {left}, too little for another node")
        if unmet := self.reach.unmet_min_values(types):
            few = f"the types that fit have fewer than {unmet.min_values} values of {unmet.key} (minValues)"
            return Objection(Obstacle.MIN_VALUES, few)
        if self.spec.unready:
            return Objection(Obstacle.UNREADY, f"it is not Ready: {self.spec.unready}")
        return None

    def _mismatch(self, attempt: Attempt) -> Objection:
        clash = self._clash(attempt.requirements)
        if not (clash or self.reach.types):
            return Objection(Obstacle.POOL, "no instance type that Veneer knows meets its requirements")
        text = clash or self._why_none_matches(attempt.requirements)
        if attempt.volumes and self.matching(attempt.insisted):
            return Objection(Obstacle.VOLUME, f"for its volume, {text}")
        return Objection(Obstacle.SELECTOR, text)

    def _why_none_matches(self, requirements: Term) -> str:
        if self.selected(requirements):
            if capacity_types(self.requirements + requirements) == (RESERVED,):
                return "it would launch into a capacity reservation, and those can't be seen from here"
            return "none of its instance types has a price in a capacity type and zone that are allowed"
        wanted = self.reach.types & self.reach.catalog.select(self.pool.provider, requirements)
        if why := next((why for types, why in self._unbootable if types & wanted), None):
            return f"EC2NodeClass {self.spec.node_class.name} {why}"
        about_types = (r for r in requirements if r.key in self.pool.provider.in_catalog)
        return f"none of its instance types meets {' and '.join(map(str, about_types))}"

    def _known(self, requests: Resources) -> Resources:
        """Without its class, a node's disk could have any size."""
        if STORAGE not in requests or self.spec.node_class.disk:
            return requests
        return {name: amount for name, amount in requests.items() if name != STORAGE}

    def _clash(self, requirements: Term) -> str | None:
        """A requirement, other than on the instance type, that no node of the pool meets."""
        provider = self.pool.provider
        for key in dict.fromkeys(r.key for r in requirements if r.key not in provider.in_catalog):
            ours, theirs = ([r for r in each if r.key == key] for each in (self.requirements, requirements))
            wanted = " and ".join(map(str, theirs))
            well_known = key in provider.labels or key.startswith(f"{provider.domain}/")
            if not (ours or well_known or all(r.allows(None) for r in theirs)):
                return f"the pod needs {wanted}, and its nodes lack that label"
            if not satisfiable(ours + theirs):
                has = " and ".join(str(r).removeprefix(f"{key} ") for r in ours)
                return f"the pod needs {wanted}, and " + (
                    f"the pool has {has}" if ours else "no node can meet that"
                )
        return None

    def _running(self, daemon: Workload) -> TypeSet:
        return union(
            self.reach.catalog.select(self.pool.provider, attempt.requirements)
            for attempt in daemon.daemon_attempts()
            if not (self.barrier(attempt) or self._clash(attempt.requirements))
        )


def _implied(spec: PoolSpec) -> list[Requirement]:
    """The labels that a pool's nodes have without its asking."""
    implied = [
        label_requirement(NODEPOOL, spec.pool.name),
        label_requirement(HOSTNAME, "(new)"),
    ]
    if spec.node_class.name or not any(r.key == OS for r in spec.pool.requirements):
        implied.append(label_requirement(OS, "windows" if spec.node_class.windows else "linux"))
    if spec.zones:
        implied.append(Requirement(ZONE, "In", spec.zones))
    return implied
