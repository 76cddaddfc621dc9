"""What each instance type holds, for one node class, its DaemonSets and the overlays that add capacity."""

from functools import cache, lru_cache
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.nodeclass import Amounts, NodeClass
from veneer.karpenter.quantities import HUGE_PAGES, MEMORY
from veneer.karpenter.typeset import Ladder, TypeSet, union
from veneer.scheduling.allocatable import allocatable, capacity


class Share(NamedTuple):
    """What a DaemonSet takes of a node, or an overlay gives it."""

    name: str
    amounts: Amounts
    types: TypeSet


class Sizes:
    def __init__(
        self, catalog: Catalog, node_class: NodeClass, daemons: tuple[Share, ...], added: tuple[Share, ...]
    ) -> None:
        """Of two overlays that set one resource, the later in `added` counts."""
        self._daemons = daemons
        self._capacity: dict[TypeSet, dict[str, int]] = {}
        self.allocatable: dict[TypeSet, dict[str, int]] = {}
        for position, instance in enumerate(catalog.types):
            bit = 1 << position
            extra = dict(amount for share in added if share.types & bit for amount in share.amounts)
            self._capacity[bit] = capacity(instance, node_class) | extra
            self.allocatable[bit] = left = allocatable(instance, node_class) | extra
            left[MEMORY] -= sum(amount for name, amount in extra.items() if name.startswith(HUGE_PAGES))
        # Karpenter drops a type that has less than nothing of any resource, whatever the pod asks for.
        self.sound = union(bit for bit, left in self.allocatable.items() if min(left.values()) >= 0)
        self.whole, self.free = cache(self._whole), cache(self._free)

    def taken(self, name: str, instance: TypeSet) -> dict[str, int]:
        """Of one resource on one type, by each DaemonSet that asks for it, most first."""
        amounts = {d.name: dict(d.amounts).get(name, 0) for d in self._daemons if d.types & instance}
        return dict(sorted((pair for pair in amounts.items() if pair[1]), key=lambda pair: -pair[1]))

    def _whole(self, name: str) -> Ladder:
        """The types by what they count for against a limit."""
        return Ladder((amounts.get(name, 0), bit) for bit, amounts in self._capacity.items())

    def _free(self, name: str) -> Ladder:
        """The types by what DaemonSets leave for other pods."""
        return Ladder(
            (amounts.get(name, 0) - sum(self.taken(name, bit).values()), bit)
            for bit, amounts in self.allocatable.items()
        )


sizes = lru_cache(maxsize=64)(Sizes)  # most pools of a cluster share a node class and DaemonSets
