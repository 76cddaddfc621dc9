"""What instances cost per hour before any overlay."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.labels import GENERATION, ON_DEMAND, SPOT, TYPE, ZONE
from veneer.karpenter.requirements import Requirement, capacity_types, satisfiable
from veneer.karpenter.typeset import TypeSet, union

ANY_ZONE = ""

# Round figures near AWS's rates for current general-purpose types. They rank sizes; they are not a quote.
_PER_VCPU = 0.035
_PER_GIB = 0.004
_PER_ACCELERATOR = 1.0
_ARM64_SHARE = 0.8
SPOT_SHARE = 0.35
# Against Intel's sixth generation: the sixth and older, the seventh, and newer.
_BY_PROCESSOR = {"intel": (1, 1.05, 1.1), "amd": (0.9, 1.2, 1.27), "aws": (0.8, 0.85, 0.94)}
_WITH_LOCAL_DISKS = 1.2


class Price(NamedTuple):
    instance_type: str
    capacity_type: str
    zone: str  # ANY_ZONE stands for each zone that has no price of its own
    dollars: float
    estimated: bool = False


class PriceList:
    """What is on offer: a type without a price can't be launched."""

    def __init__(self, prices: Iterable[Price], catalog: Catalog) -> None:
        self.by_type: dict[str, list[Price]] = {}
        self._offered: dict[tuple[str, str], TypeSet] = {}
        types = catalog.values(TYPE)
        for price in prices:
            self.by_type.setdefault(price.instance_type, []).append(price)
            place = price.capacity_type, price.zone
            self._offered[place] = self._offered.get(place, 0) | types.get(price.instance_type, 0)

    def offered(self, requirements: Sequence[Requirement]) -> TypeSet:
        """The types on offer in a capacity type and a zone that the requirements allow."""
        kinds, zonal = capacity_types(requirements), [r for r in requirements if r.key == ZONE]
        return union(
            types
            for (kind, zone), types in self._offered.items()
            if kind in kinds and (all(r.allows(zone) for r in zonal) if zone else satisfiable(zonal))
        )


def estimate(instance: InstanceType) -> float:
    """Dollars per hour on demand, from the type's size alone."""
    dollars = instance.vcpus * _PER_VCPU + instance.memory_mib / 1024 * _PER_GIB
    dollars *= _ARM64_SHARE if instance.labels["arch"] == "arm64" else 1
    return dollars + sum(instance.accelerators.values()) * _PER_ACCELERATOR


def closer_estimate(instance: InstanceType) -> float:
    """For sizing a purchase, where a tenth matters: it follows the processor, and local disks."""
    labels = instance.labels
    shares = _BY_PROCESSOR.get(labels.get("instance-cpu-manufacturer", ""), _BY_PROCESSOR["intel"])
    share = shares[min(max(int(labels.get(GENERATION) or 0) - 6, 0), len(shares) - 1)]
    dollars = share * (instance.vcpus * 0.034 + instance.memory_mib / 1024 * 0.0035)
    dollars *= _WITH_LOCAL_DISKS if labels.get("instance-local-nvme") else 1
    return dollars + sum(instance.accelerators.values()) * _PER_ACCELERATOR


def estimate_prices(catalog: Catalog) -> Iterator[Price]:
    for instance in catalog.types:
        dollars = estimate(instance)
        yield Price(instance.name, ON_DEMAND, ANY_ZONE, dollars, estimated=True)
        yield Price(instance.name, SPOT, ANY_ZONE, dollars * SPOT_SHARE, estimated=True)
