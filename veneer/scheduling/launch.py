"""What Karpenter would launch for pending pods: packing first, then prices."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import TYPE
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import PriceList
from veneer.karpenter.requirements import Requirement
from veneer.scheduling.fit import Fit
from veneer.scheduling.packing import Node, Packing
from veneer.scheduling.provisioning import PoolSpec
from veneer.scheduling.repricing import Offering, Repricing
from veneer.scheduling.selection import Selection, select
from veneer.scheduling.workload import Workload


class Launch(NamedTuple):
    selection: Selection
    unmet_min_values: Requirement | None  # the cut to the cheapest types broke it, so the launch fails


class Model(NamedTuple):
    pools: Sequence[PoolSpec]
    catalog: Catalog
    prices: PriceList
    daemons: Sequence[Workload] = ()
    overlays: Sequence[Overlay] = ()  # only the capacity that they add counts in packing

    def pack(self, workloads: Sequence[Workload]) -> Packing:
        fits = (Fit(spec, self.catalog, self.prices, self.daemons, self.overlays) for spec in self.pools)
        return Packing(fits, workloads)

    def offerings(self, node: Node, overlays: Iterable[Overlay]) -> list[Offering]:
        """The overlays are those that Karpenter has accepted: see `repricing.conflicts`."""
        repricing = Repricing(node.fit.pool, self.catalog, overlays)
        return repricing.offerings(self.prices, node.requirements, node.types)

    def launch(self, node: Node, overlays: Iterable[Overlay]) -> Launch:
        selection = select(self.offerings(node, overlays), node.fit.has_min_values)
        sent = self.catalog.having(TYPE, selection.left["fleet"])
        return Launch(selection, node.fit.reach.unmet_min_values(sent))
