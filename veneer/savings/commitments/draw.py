"""How much of a commitment one node uses: $/h of a Savings Plan, or a number of RIs."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import median

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import InstanceType, family_of, size_rank
from veneer.karpenter.pricing import closer_estimate
from veneer.savings.commitments.flexibility import LINUX, SHARED, WINDOWS, units
from veneer.savings.commitments.usage import COMPUTE, Kind, Sku, Target, Usage

PLAN_SHARE_OF_LIST = 0.72  # as Lumina assumes where it has no better rate
WINDOWS_LICENCE = 0.046  # $/h for each vCPU. No plan discounts it
_DEDICATED_PREMIUM = 1.1


class Draws:
    """A commitment's own rate for a node where the source has one, and an estimate where it hasn't."""

    def __init__(self, usage: Usage, catalog: Catalog) -> None:
        self._usage, self._catalog = usage, catalog
        self._by_plan: dict[Target, _PlanRates] = {}

    def of(self, target: Target, sku: Sku) -> float:
        if target.kind is Kind.RESERVED:
            return units(sku.instance_type) / units(target.instance_type)
        if target not in self._by_plan:
            self._by_plan[target] = _PlanRates(self._known(target), self._usage.list_prices, self._catalog)
        return self._by_plan[target].of(sku)

    def _known(self, target: Target) -> Mapping[Sku, float]:
        """A family plan with no known rates borrows the Compute plan's, which are higher and so are safe."""
        rates = self._usage.rates
        if not rates:
            return {Sku(name): rate for name, rate in self._usage.plan_rates.items()}
        return rates.get(target) or rates.get(COMPUTE, {})


class _PlanRates:
    def __init__(
        self, known: Mapping[Sku, float], list_prices: Mapping[str, float], catalog: Catalog
    ) -> None:
        self._known, self._list_prices, self._catalog = known, list_prices, catalog
        self._estimates: dict[Sku, float] = {}
        self._by_family: dict[Sku, list[Sku]] = defaultdict(list)
        for sku in known:
            if sku.instance_type in catalog.by_name:
                self._by_family[_family(sku)].append(sku)

    def of(self, sku: Sku) -> float:
        if sku not in self._known and sku not in self._estimates:
            self._estimates[sku] = self._estimate(sku)
        return self._known.get(sku) or self._estimates[sku]

    def _estimate(self, sku: Sku) -> float:
        vcpus = self._vcpus(sku)
        if siblings := self._by_family.get(_family(sku)):
            return vcpus * median(self._known[each] / self._vcpus(each) for each in siblings)
        if sku.platform != LINUX:
            licence = WINDOWS_LICENCE * vcpus if sku.platform == WINDOWS else 0
            return self.of(sku._replace(platform=LINUX)) + licence
        if sku.tenancy != SHARED:
            return self.of(sku._replace(tenancy=SHARED)) * _DEDICATED_PREMIUM
        # One plain Linux type of each family shows what share of the list price this plan charges.
        plain = [first for first, *_ in self._by_family.values() if first == Sku(first.instance_type)]
        shares = [self._known[each] / self._list_price(each) for each in plain]
        return self._list_price(sku) * (median(shares) if shares else PLAN_SHARE_OF_LIST)

    def _vcpus(self, sku: Sku) -> int:
        return known_or_twin(sku.instance_type, self._catalog).vcpus

    def _list_price(self, sku: Sku) -> float:
        name = sku.instance_type
        return self._list_prices.get(name) or closer_estimate(known_or_twin(name, self._catalog))


def _family(sku: Sku) -> Sku:
    return sku._replace(instance_type=family_of(sku.instance_type))


def hourly_draw(type_name: str, usage: Usage, catalog: Catalog) -> float:
    """The $/h that a Linux node draws of whichever plan pays for it first."""
    return Draws(usage._replace(rates={}), catalog).of(COMPUTE, Sku(type_name))


def known_or_twin(type_name: str, catalog: Catalog) -> InstanceType:
    """For a type that the catalog lacks, the smallest m7i of at least its size stands in."""
    if type_name in catalog.by_name:
        return catalog.by_name[type_name]
    rank = size_rank(type_name.partition(".")[2])
    twins = sorted((t for t in catalog.types if t.family == "m7i" and not t.metal), key=lambda t: t.vcpus)
    return next((t for t in twins if size_rank(t.name.partition(".")[2]) >= rank), twins[-1])
