"""Applies commitments to instances as AWS bills them, for an hour in which nothing changes."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.flexibility import LINUX, SHARED, exchangeable, units
from veneer.savings.commitments.usage import Kind, Scope

NOTHING = 1e-9
_LOCAL_ZONE = re.compile(r"-[0-9]+-[a-z]")  # as in us-west-2-lax-1a. Wavelength Zones look the same

Together = Callable[[str], Hashable]  # equal for the accounts whose commitments may serve each other


class Product(NamedTuple):
    """Everything about an instance that decides its price."""

    instance_type: str
    region: str = ""
    platform: str = LINUX
    tenancy: str = SHARED


class Demand(NamedTuple):
    """On-demand instances that are billed alike. Mappings give their number, which may be a fraction."""

    product: Product
    zone: str = ""
    account: str = ""


class Commitment(NamedTuple):
    scope: Scope
    amount: float  # $/h, or a number of RIs
    rates: Mapping[Product, float] = {}  # $/h for one instance. Only plans have rates
    account: str = ""
    region: str = ""  # a Compute plan applies in every region, so it ignores this
    platform: str = LINUX  # only RIs are tied to a platform and a tenancy
    tenancy: str = SHARED

    @property
    def kind(self) -> Kind:
        return self.scope.target.kind

    @property
    def product(self) -> Product:
        return Product(self.scope.target.instance_type, self.region, self.platform, self.tenancy)


class Bill(NamedTuple):
    used: list[float]  # how much of each commitment, in the order in which they were given
    covered: dict[Kind, dict[Demand, float]]
    uncovered: dict[Demand, float]
    unpriced: set[int]  # the plans that met a product with neither a rate nor a list price


@cache
def in_local_zone(zone: str) -> bool:
    """Savings Plans apply in Local Zones, but RIs don't."""
    return bool(_LOCAL_ZONE.search(zone))


def reaches(commitment: Commitment, demand: Demand) -> bool:
    """Whether the commitment could pay for these instances, provided that their accounts share."""
    product, scope = demand.product, commitment.scope
    if commitment.kind is Kind.COMPUTE:
        return True
    if commitment.kind is Kind.EC2_INSTANCE:
        return (family_of(product.instance_type), product.region) == (scope.target.family, commitment.region)
    if scope.zone:
        return (product, demand.zone) == (commitment.product, scope.zone)
    return _flexibly(product) == _flexibly(commitment.product) and not in_local_zone(demand.zone)


@cache
def _flexibly(product: Product) -> Product:
    """A key that is the same for all the products that one regional RI can cover."""
    name, region, platform, tenancy = product
    return Product(exchangeable(name, platform, tenancy), region, platform, tenancy)


def bill(
    commitments: Sequence[Commitment],
    running: Mapping[Demand, float],
    list_prices: Mapping[Product, float],
    group_of: Together = lambda _: "",
) -> Bill:
    """Applies zonal RIs first, then regional RIs, then family plans, and last Compute plans.

    In each step a commitment serves its owner first, and then the other accounts of the owner's group.
    """
    books = _Books(commitments, running, list_prices)
    several_accounts = len({c.account for c in commitments} | {d.account for d in running}) > 1
    steps: list[tuple[Callable[[list[int], Together], None], Kind, bool]] = [
        (books.apply_zonal, Kind.RESERVED, True),
        (books.apply_regional, Kind.RESERVED, False),
        (books.apply_plans, Kind.EC2_INSTANCE, False),
        (books.apply_plans, Kind.COMPUTE, False),
    ]
    for apply, kind, zonal in steps:
        chosen = [i for i, c in enumerate(commitments) if c.kind is kind and bool(c.scope.zone) == zonal]
        if any(commitments[i].amount > 0 for i in chosen):
            apply(chosen, lambda account: account)
            if several_accounts:
                apply(chosen, group_of)
    return books.result


class _Books:
    def __init__(
        self,
        commitments: Sequence[Commitment],
        running: Mapping[Demand, float],
        list_prices: Mapping[Product, float],
    ) -> None:
        uncovered = {demand: count for demand, count in running.items() if count > NOTHING}
        self.result = Bill([0.0] * len(commitments), {kind: {} for kind in Kind}, uncovered, set())
        self._commitments = commitments
        self._list_prices = list_prices

    def apply_zonal(self, chosen: list[int], together: Together) -> None:
        self._apply_reserved(chosen, lambda d: (d.product, d.zone, together(d.account)))

    def apply_regional(self, chosen: list[int], together: Together) -> None:
        self._apply_reserved(
            chosen, lambda d: (_flexibly(d.product), in_local_zone(d.zone), together(d.account))
        )

    def apply_plans(self, chosen: list[int], together: Together) -> None:
        by_family = self._commitments[chosen[0]].kind is Kind.EC2_INSTANCE

        def match(family: str, region: str, account: str) -> Hashable:
            return by_family and (family, region), together(account)

        waiting: dict[Hashable, dict[Product, deque[Demand]]] = defaultdict(lambda: defaultdict(deque))
        for demand in self.result.uncovered:
            product = demand.product
            waiting[match(family_of(product.instance_type), product.region, demand.account)][product].append(
                demand
            )
        # AWS doesn't say which of two plans goes first. Here the one with the lower rates does.
        for index in sorted(chosen, key=lambda i: fmean(self._commitments[i].rates.values() or [0])):
            plan = self._commitments[index]
            if self._left(index) > NOTHING:
                self._spend(index, waiting[match(plan.scope.target.family, plan.region, plan.account)])

    def _apply_reserved(self, chosen: list[int], match: Callable[[Demand], Hashable]) -> None:
        pools: dict[Hashable, list[int]] = defaultdict(list)
        for index in chosen:
            ri = self._commitments[index]
            pools[match(Demand(ri.product, ri.scope.zone, ri.account))].append(index)
        waiting: dict[Hashable, list[Demand]] = defaultdict(list)
        for demand in self.result.uncovered:
            waiting[match(demand)].append(demand)
        for key, pool in pools.items():
            spare = sum(self._left(index) * units(self._type(index)) for index in pool)
            taken: dict[str, float] = defaultdict(float)
            for demand in sorted(waiting[key], key=lambda each: units(each.product.instance_type)):
                size = units(demand.product.instance_type)
                amount = size * self._cover(demand, Kind.RESERVED, spare / size)
                taken[demand.product.instance_type] += amount
                spare -= amount
            self._attribute(taken, pool)

    def _attribute(self, taken: dict[str, float], pool: list[int]) -> None:
        """Decides which RIs of a family count as used.

        Instances use RIs of their own type first. The rest use the largest RIs, which keeps small ones whole.
        """
        for index in pool:
            taken[self._type(index)] -= self._use(index, taken[self._type(index)])
        rest = sum(taken.values())
        for index in sorted(pool, key=lambda each: -units(self._type(each))):
            rest -= self._use(index, rest)

    def _use(self, index: int, wanted: float) -> float:
        size = units(self._type(index))
        amount = max(0.0, min(wanted, self._left(index) * size))
        self.result.used[index] += amount / size
        return amount

    def _spend(self, index: int, waiting: dict[Product, deque[Demand]]) -> None:
        plan = self._commitments[index]
        for rate, product in self._ranked(index, waiting):
            queue = waiting[product]
            while queue:
                if self._left(index) <= NOTHING:
                    return
                self.result.used[index] += rate * self._cover(queue[0], plan.kind, self._left(index) / rate)
                if queue[0] in self.result.uncovered:
                    return
                queue.popleft()
            del waiting[product]

    def _ranked(self, index: int, products: Iterable[Product]) -> list[tuple[float, Product]]:
        """A plan pays first for the product with the greatest discount, and on a tie for the cheapest.

        A product for which the plan has no rate is charged at its list price.
        """
        rates, ranked = self._commitments[index].rates, []
        for product in products:
            price = self._list_prices.get(product)
            if rate := rates.get(product) or price:
                ranked.append((round(rate / price, 9) if price else 1, rate, product))
            else:
                self.result.unpriced.add(index)
        return [entry[1:] for entry in sorted(ranked)]

    def _cover(self, demand: Demand, kind: Kind, at_most: float) -> float:
        uncovered, covered = self.result.uncovered, self.result.covered[kind]
        if (count := min(uncovered[demand], at_most)) <= 0:
            return 0
        covered[demand] = covered.get(demand, 0) + count
        uncovered[demand] -= count
        if uncovered[demand] <= NOTHING:
            del uncovered[demand]
        return count

    def _left(self, index: int) -> float:
        return self._commitments[index].amount - self.result.used[index]

    def _type(self, index: int) -> str:
        return self._commitments[index].scope.target.instance_type


def summed(*parts: Mapping[Demand, float]) -> dict[Demand, float]:
    counts: Counter[Demand] = Counter()
    for part in parts:
        counts.update(part)
    return dict(counts)
