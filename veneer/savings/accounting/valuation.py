"""What a node costs an hour, from the prices that a source has and from estimates scaled to them."""

from collections import defaultdict
from functools import cached_property
from statistics import median

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType, family_of
from veneer.karpenter.pricing import SPOT_SHARE, closer_estimate
from veneer.savings.commitments.draw import WINDOWS_LICENCE, known_or_twin
from veneer.savings.commitments.flexibility import WINDOWS
from veneer.savings.commitments.usage import Sku, Usage


class Valuation:
    def __init__(self, usage: Usage, catalog: Catalog) -> None:
        self._usage, self._catalog = usage, catalog
        self._listed = dict(usage.list_prices)

    def listed(self, name: str) -> float:
        """The on-demand price for Linux. If the source lacks it, estimate it from prices that it has."""
        if name not in self._listed:
            scale = self._scales.get(family_of(name), self._usual_scale)
            self._listed[name] = scale * self._estimate(name)
        return self._listed[name]

    def spot(self, name: str) -> float:
        return self._usage.spot_prices.get(name) or self.listed(name) * (self.spot_share or SPOT_SHARE)

    def of(self, sku: Sku, spot: bool) -> float:
        name = sku.instance_type
        licence = WINDOWS_LICENCE * known_or_twin(name, self._catalog).vcpus if sku.platform == WINDOWS else 0
        return (self.spot(name) if spot else self.listed(name)) + licence

    @cached_property
    def spot_share(self) -> float | None:
        """What spot usually costs here, as a share of list price."""
        shares = [dollars / self.listed(name) for name, dollars in self._usage.spot_prices.items()]
        return median(shares) if shares else None

    @cached_property
    def _scales(self) -> dict[str, float]:
        """For each family, the factor that turns an estimate into a real price, where both are known."""
        ratios = defaultdict(list)
        for name, dollars in self._usage.list_prices.items():
            ratios[family_of(name)].append(dollars / self._estimate(name))
        return {family: median(some) for family, some in ratios.items()}

    @cached_property
    def _usual_scale(self) -> float:
        return median(self._scales.values() or [1.0])

    def _estimate(self, name: str) -> float:
        return closer_estimate(known_or_twin(name, self._catalog))


def needed(host: InstanceType, node: InstanceType) -> float | None:
    """How many instances of `host` it takes to replace a full `node`, such as 2 m5.large for an m5.xlarge.

    None if the node's pods may not run there, because the architecture or the accelerators differ.
    """
    wanted, offered = node.accelerators, host.accelerators
    if host.labels["arch"] != node.labels["arch"] or not wanted.keys() <= offered.keys():
        return None
    chips = (number / offered[resource] for resource, number in wanted.items())
    return max(node.vcpus / host.vcpus, node.memory_mib / host.memory_mib, *chips)
