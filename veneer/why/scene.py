"""All that `why` knows about a cluster at one moment."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from veneer.karpenter import fields
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclass import NodeClass, parse_node_class
from veneer.scheduling.budgets import Budgets, parse_budgets
from veneer.scheduling.fit import Fit
from veneer.scheduling.launch import Model
from veneer.scheduling.provisioning import PoolSpec, parse_pool_spec, subnet_zones, unready
from veneer.scheduling.volumes import Storage
from veneer.why.machines import Joined, Machine
from veneer.why.occupancy import Occupancy
from veneer.why.testimony import Statement, Testimony, conditions


class ClassRecord(NamedTuple):
    parsed: NodeClass
    raw: Json


def parse_class_record(raw: Json) -> ClassRecord:
    return ClassRecord(parse_node_class(raw), raw)


class PoolRecord(NamedTuple):
    spec: PoolSpec
    budgets: Budgets
    conditions: Mapping[str, Statement]
    raw: Json

    @property
    def name(self) -> str:
        return self.spec.pool.name

    @property
    def source(self) -> str:
        """The pool to edit: Veneer copies a cover pool's settings from its parent."""
        managed = self.spec.pool.managed
        return f"NodePool {managed.parent if managed else self.name}"

    def disruption(self, name: str) -> str:
        return str(fields.field(self.raw, "spec.disruption", dict).get(name) or "")


def parse_pool_record(raw: Json, classes: Mapping[str, ClassRecord]) -> PoolRecord:
    spec = parse_pool_spec(raw, {name: each.parsed for name, each in classes.items()})
    if known := classes.get(spec.node_class.name):
        spec = spec._replace(zones=subnet_zones(known.raw), unready=unready(known.raw) or spec.unready)
    return PoolRecord(spec, parse_budgets(raw["spec"]), conditions(raw), raw)


class Headcount(NamedTuple):
    """A pool's nodes, as its budgets count them."""

    total: int
    disrupted: int  # leaving, or not Ready


@dataclass
class Scene:
    now: float
    pools: Mapping[str, PoolRecord]
    classes: Mapping[str, ClassRecord]
    machines: Sequence[Machine]
    nodes: Mapping[str, Joined]
    pods: Occupancy
    model: Model
    testimony: Testimony = field(default_factory=Testimony)
    storage: Storage = field(default_factory=Storage)
    spot_to_spot: bool | None = None  # Karpenter's feature gate, if its Deployment was found
    knows_pdbs: bool = True

    @cached_property
    def fits(self) -> dict[str, Fit]:
        return {fit.pool.name: fit for fit in self.model.fits()}

    @cached_property
    def by_name(self) -> dict[str, Machine]:
        """By the name of its NodeClaim, of its Node, and of its instance."""
        names = ((each, (each.claim.instance_id, each.claim.node, each.claim.name)) for each in self.machines)
        return {name: machine for machine, own in names for name in own if name}

    @cached_property
    def headcounts(self) -> dict[str, Headcount]:
        counted = [each for each in self.machines if each.started and not each.claim.terminated]
        out = (each for each in counted if each.claim.doomed or (each.node and not each.node.ready.holds))
        total, disrupted = (Counter(each.claim.pool for each in those) for those in (counted, out))
        return {pool: Headcount(total[pool], disrupted[pool]) for pool in self.pools}
