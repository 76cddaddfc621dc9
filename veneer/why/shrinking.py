"""What could take a running node's place, and what that would save."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from veneer.karpenter.labels import ARCH, CAPACITY_TYPE, SPOT
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.quantities import CPU, MEMORY, NODES, ONE, PODS
from veneer.karpenter.requirements import capacity_types, label_requirement
from veneer.karpenter.typeset import TypeSet
from veneer.scheduling.allocatable import capacity
from veneer.scheduling.fit import Fit
from veneer.scheduling.packing import Packing, Vacated
from veneer.scheduling.pod_rules import meets
from veneer.scheduling.workload import Term
from veneer.why.machines import Machine
from veneer.why.occupancy import Shape
from veneer.why.scene import Scene
from veneer.why.tariff import Option, PriceOrder, Tariff, list_price
from veneer.why.vacancies import dispensable


class Candidate(NamedTuple):
    """One new node that would hold all of a running node's pods."""

    fit: Fit
    types: TypeSet
    requirements: Term

    def kinds(self, machine: Machine) -> tuple[str, ...]:
        """Karpenter never replaces spot with on-demand where it could have spot."""
        allowed = capacity_types(self.fit.requirements + self.requirements)
        return (SPOT,) if machine.claim.capacity_type == SPOT and SPOT in allowed else allowed


class Waste(NamedTuple):
    price: float  # dollars an hour, at list price
    share: float  # of its CPU, its memory or its accelerators, whichever its pods request most of
    empty: bool
    elsewhere: bool  # its pods fit on other running nodes
    own: Candidate  # in its own pool
    cheaper: Option | None  # the cheapest type of that

    @property
    def mostly_idle(self) -> bool:
        return self.share < 0.5

    @property
    def saving(self) -> float:
        if self.empty or self.elsewhere:
            return self.price
        return self.price - self.cheaper.dollars if self.cheaper else 0


class Shrinking:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._tariffs: dict[Fit, Tariff] = {}

    def waste(self, machine: Machine, fit: Fit) -> Waste:
        scene, node = self._scene, machine.claim.node
        movers, price = scene.pods.movers(node), list_price(machine.claim, scene.model.prices)
        requirements = self._insisted(machine, movers)
        # If the pool no longer has what they select, their size still shows what is wasted.
        selected = fit.matching(requirements) or fit.matching(())
        types = fit.holding(scene.pods.requested(node, daemons=False), selected)
        own = Candidate(fit, types, requirements)
        cheapest = self._listed.cheapest(own.kinds(machine), types)
        cheaper = cheapest if cheapest and cheapest.dollars < price else None
        return Waste(price, self._shares.get(node, 0), not movers, node in self._dispensable, own, cheaper)

    def beyond_the_pool(self, machine: Machine, waste: Waste) -> Option | None:
        """A cheaper type for its pods that the pool doesn't allow. It has the same architecture."""
        fit, catalog = waste.own.fit, self._scene.model.catalog
        same = [label_requirement(ARCH, machine.labels[ARCH])] if ARCH in machine.labels else []
        types = catalog.select(fit.pool.provider, (*waste.own.requirements, *same)) & ~fit.reach.types
        # Burstable, Xen and the smallest types are cheap for reasons that few would accept.
        types &= ~catalog.having("instance-size", ["nano", "micro", "small", "medium"])
        types &= catalog.having("instance-hypervisor", ["nitro"]) & ~catalog.having(
            "instance-category", ["t"]
        )
        types = fit.holding(self._scene.pods.requested(machine.claim.node, daemons=False), types)
        cheapest = self._listed.cheapest([machine.labels.get(CAPACITY_TYPE, "")], types)
        return cheapest if cheapest and cheapest.dollars < waste.price else None

    def repack(self, machine: Machine, covers: bool = True) -> Packing:
        """Its pods on new nodes, as Karpenter's simulation would place them."""
        scene, claim = self._scene, machine.claim
        movers = (shape.workload._replace(replicas=n) for shape, n in scene.pods.movers(claim.node).items())
        workloads = [part for each in movers for part in scene.storage.attach(each)]
        instance, own = scene.model.catalog.by_name.get(claim.instance_type), scene.fits[claim.pool]
        freed = {NODES: ONE, **(capacity(instance, own.spec.node_class) if instance else {})}
        fits = [fit for fit in scene.fits.values() if covers or not fit.pool.managed]
        return Packing(fits, workloads, scene.pods.neighbours, vacated=Vacated(claim.node, claim.pool, freed))

    def seeming_cheaper(self, machine: Machine, waste: Waste, candidate: Candidate) -> TypeSet:
        """The candidate's types that Karpenter takes to be cheaper than the node."""
        overlay = self.overlay_on(machine, waste)
        price = overlay.apply(waste.price) if overlay else waste.price
        return self._tariff(candidate.fit).order.below(price, candidate.kinds(machine), candidate.types)

    def overlay_on(self, machine: Machine, waste: Waste) -> Overlay | None:
        return self._tariff(waste.own.fit).overlay_on(machine.claim)

    def _insisted(self, machine: Machine, movers: Mapping[Shape, int]) -> Term:
        """Of the terms that a pod can choose from, the one that it runs under now."""
        labels = machine.node.host.labels if machine.node else machine.labels
        terms: list[Term] = []
        for shape in movers:
            if shape.workload.selector or shape.workload.required:
                choices: Sequence[Term] = shape.workload.terms
                terms.append(next((term for term in choices if meets(labels, term)), choices[0]))
        return tuple(sorted({requirement for term in terms for requirement in term}))

    def _tariff(self, fit: Fit) -> Tariff:
        if fit not in self._tariffs:
            self._tariffs[fit] = Tariff(fit, self._scene.model.overlays, self._listed)
        return self._tariffs[fit]

    @cached_property
    def _listed(self) -> PriceOrder:
        model = self._scene.model
        prices = (price for each in model.prices.by_type.values() for price in each)
        return PriceOrder(model.catalog, [(p.instance_type, p.capacity_type, p.dollars) for p in prices])

    @cached_property
    def _shares(self) -> dict[str, float]:
        shares = {}
        for name, node in self._scene.nodes.items():
            requested, whole = self._scene.pods.requested(name), node.allocatable
            counted = {CPU, MEMORY, *(each for each in requested if "/" in each)} - {PODS}
            shares[name] = max(
                (requested[each] / whole[each] for each in counted if whole.get(each)), default=0
            )
        return shares

    @cached_property
    def _dispensable(self) -> set[str]:
        scene = self._scene
        ours = (
            m.claim.node
            for m in scene.machines
            if m.node and (fit := scene.fits.get(m.claim.pool)) and not fit.pool.managed
        )
        return dispensable(sorted(ours, key=self._shares.__getitem__), scene)
