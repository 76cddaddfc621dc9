"""What Karpenter would launch for pending pods: packing first, then prices."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import CAPACITY_TYPE, TYPE, ZONE
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import PriceList
from veneer.karpenter.requirements import Requirement, allowed, label_requirement
from veneer.karpenter.typeset import TypeSet
from veneer.scheduling.fit import Fit
from veneer.scheduling.neighbours import Neighbours
from veneer.scheduling.packing import Node, Packing
from veneer.scheduling.provisioning import PoolSpec
from veneer.scheduling.repricing import Offering, Repricing
from veneer.scheduling.selection import Selection, select
from veneer.scheduling.workload import Term, Workload


class Launch(NamedTuple):
    selection: Selection
    unmet_min_values: Requirement | None  # the cut to the cheapest types broke it, so the launch fails


class Model(NamedTuple):
    pools: Sequence[PoolSpec]
    catalog: Catalog
    prices: PriceList
    daemons: Sequence[Workload] = ()
    overlays: Sequence[Overlay] = ()  # only the capacity that they add counts in packing
    neighbours: Neighbours | None = None
    zones: Sequence[str] = ()  # the region's

    def fits(self) -> list[Fit]:
        return [
            Fit(spec, self.catalog, self.prices, self.daemons, self.overlays, self.zones)
            for spec in self.pools
        ]

    def pack(self, workloads: Sequence[Workload]) -> Packing:
        return Packing(self.fits(), workloads, self.neighbours, self.landings())

    def landings(self) -> Callable[[Node], Term]:
        """Takes it that EC2 grants each node its first choice."""
        choose = self.first_choices()

        def landing(node: Node) -> Term:
            choice, labels = choose(node), node.fit.pool.provider.in_catalog
            zones = [choice.zone] if choice.zone else allowed(node.requirements, ZONE, node.fit.domains(ZONE))
            of_type = {key: choice.instance.labels.get(name) for key, name in labels.items()}
            known = {**of_type, ZONE: next(iter(zones), None), CAPACITY_TYPE: choice.capacity_type}
            return tuple(label_requirement(key, value) for key, value in known.items() if value)

        return landing

    def first_choices(self) -> Callable[[Node], Offering]:
        """For many nodes, of which most are alike."""
        known: dict[tuple[Fit, TypeSet, Term], Offering] = {}

        def choose(node: Node) -> Offering:
            if (key := (node.fit, node.types, node.requirements)) not in known:
                known[key] = self.launch(node, self.overlays).selection.candidates[0]
            return known[key]

        return choose

    def offerings(self, node: Node, overlays: Iterable[Overlay]) -> list[Offering]:
        """The overlays are those that Karpenter has accepted: see `repricing.conflicts`."""
        repricing = Repricing(node.fit.pool, self.catalog, overlays)
        zones = [Requirement(ZONE, "In", node.fit.spec.zones)] if node.fit.spec.zones else []
        return repricing.offerings(self.prices, (*node.requirements, *zones), node.types)

    def launch(self, node: Node, overlays: Iterable[Overlay]) -> Launch:
        selection = select(self.offerings(node, overlays), node.fit.has_min_values)
        sent = self.catalog.having(TYPE, selection.left["fleet"])
        return Launch(selection, node.fit.reach.unmet_min_values(sent))
