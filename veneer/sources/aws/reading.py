"""Bills all that was seen, which gives the organization's snapshot. It makes no call."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from veneer import moved
from veneer.config.sources import Sharing, group_of
from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill, reaches, summed
from veneer.savings.commitments.flexibility import LINUX, SHARED, units
from veneer.savings.commitments.usage import (
    COMPUTE,
    PAID_BY,
    PLANS,
    SPOT,
    UNCOVERED,
    EmptyCapacity,
    Kind,
    Target,
)
from veneer.sources.aws import snapshot
from veneer.sources.aws.fallback_prices import list_price
from veneer.sources.aws.inventory import Fleet, Purchase
from veneer.sources.aws.snapshot import Gap, Held, Running, Snapshot, Waiting
from veneer.sources.aws.unseen import Unseen
from veneer.text import some

__getattr__ = moved.names_of(__name__)


class Where(NamedTuple):
    account: str
    region: str


class Seen(NamedTuple):
    time: float
    refreshed: Mapping[str, float]
    accounts: Sequence[str]
    regions: Sequence[str]
    purchases: Sequence[Purchase]  # the plans with their rates
    fleets: Mapping[Where, Fleet]
    cluster_regions: Collection[str]
    list_prices: Mapping[str, Mapping[str, float]] = {}  # by region and type, like the next
    spot_prices: Mapping[str, Mapping[str, float]] = {}
    empty_places: Sequence[tuple[Demand, int]] = ()
    hosts: Sequence[Demand] = ()
    gaps: Sequence[Gap] = ()
    unrated: Mapping[str, str] = {}  # why a plan's rates could not be read, by its ARN
    unseen: Mapping[str, Unseen] = {}  # by sharing group
    notes: Sequence[str] = ()


def snapshot_of(seen: Seen, sharing: Sharing) -> Snapshot:
    billed = _Billed(seen, sharing)
    summary = snapshot.Summary(
        seen.time,
        seen.refreshed,
        sharing,
        seen.accounts,
        seen.regions,
        commitments=list(billed.commitments()),
        gaps=seen.gaps,
        groups=billed.groups(),
        clusters=[
            snapshot.Cluster(where.account, where.region, name, pools)
            for where, fleet in seen.fleets.items()
            for name, pools in fleet.pools.items()
        ],
        uncovered=None if seen.gaps else billed.uncovered_dollars(),
        empty_capacity=list(billed.empty_capacity()),
        notes=[*seen.notes, *_currency_notes(seen.purchases)],
    )
    return Snapshot(summary, [billed.market(each) for each in sorted(seen.cluster_regions)], billed.places())


class _Billed:
    def __init__(self, seen: Seen, sharing: Sharing) -> None:
        self._seen = seen
        self._group = cache(lambda account: group_of(account, sharing))
        self._active = [purchase for purchase in seen.purchases if purchase.holds(seen.time)]
        # Empty places are billed without their zone, as zonal RIs don't cover them.
        empty = ({demand._replace(zone=""): number} for demand, number in seen.empty_places)
        running = summed(*(fleet.on_demand for fleet in seen.fleets.values()), *empty, Counter(seen.hosts))
        self._prices = {p: list_price(p, seen.list_prices) for p in {demand.product for demand in running}}
        commitments = [purchase.commitment for purchase in self._active]
        self._bill = bill(commitments, running, self._prices, self._group)
        self._by_family: dict[tuple[str, str], list[Commitment]] = defaultdict(list)
        for each in {self._sort(each): each for each in commitments}.values():
            if (each.platform, each.tenancy) == (LINUX, SHARED):
                self._by_family[self._group(each.account), each.scope.target.family].append(each)
        self._used, self._crowded_out = self._with_unseen(commitments)

    def commitments(self) -> Iterator[Held]:
        used = iter(self._used)
        for purchase in self._seen.purchases:
            bought, active = purchase.commitment, purchase.holds(self._seen.time)
            yield Held(
                bought.scope,
                bought.account,
                bought.region,
                bought.platform,
                bought.tenancy,
                bought.amount,
                round(next(used), 9) if active else 0,
                purchase.ends,
                purchase.dollars,
                purchase.awaited,
                purchase.partial_cost,
                next(self._doubts(bought), "") if active else "",
            )

    def groups(self) -> dict[str, snapshot.SharingGroup]:
        uncovered: dict[str, dict[Demand, float]] = {self._group(each): {} for each in self._seen.accounts}
        for demand, number in self._bill.uncovered.items():
            uncovered[self._group(demand.account)][demand] = number
        unrated = self._unrated()
        return {
            group: snapshot.SharingGroup(
                self._waiting(demands, self._crowded_out.get(group, 0)),
                [note for note in (self._unseen(group).note, _unrated_note(unrated[group])) if note],
            )
            for group, demands in uncovered.items()
        }

    def places(self) -> list[snapshot.Place]:
        paid_by: dict[str, Mapping[Demand, float]] = {
            UNCOVERED: self._bill.uncovered,
            SPOT: summed(*(fleet.spot for fleet in self._seen.fleets.values())),
            **{PAID_BY[kind]: covered for kind, covered in self._bill.covered.items()},
        }
        running: dict[Where, list[Running]] = defaultdict(list)
        uncovered: dict[Where, dict[Demand, float]] = defaultdict(dict)
        for cost_type, demands in paid_by.items():
            for demand, number in demands.items():
                product = demand.product
                if demand.zone and (product.platform, product.tenancy) == (LINUX, SHARED):
                    where = Where(demand.account, product.region)
                    running[where].append(Running(product.instance_type, demand.zone, cost_type, number))
                    if cost_type == UNCOVERED:
                        uncovered[where][demand] = number
        return [
            snapshot.Place(*where, fleet.ids, running[where], self._waiting(uncovered[where]))
            for where, fleet in self._seen.fleets.items()
            if fleet.ids
        ]

    def market(self, region: str) -> snapshot.Market:
        tables: dict[tuple[str, Target, str, str], dict[str, float]] = defaultdict(dict)
        for plan in (purchase.commitment for purchase in self._active):
            group = self._group(plan.account)
            for product, rate in plan.rates.items():
                if product.region == region:
                    table = tables[group, plan.scope.target, product.platform, product.tenancy]
                    table[product.instance_type] = max(rate, table.get(product.instance_type, 0))
        return snapshot.Market(
            region,
            [snapshot.PlanRates(*key, dollars) for key, dollars in tables.items()],
            self._seen.list_prices.get(region, {}),
            self._seen.spot_prices.get(region, {}),
        )

    def uncovered_dollars(self) -> float:
        """Without the empty places, which are shown apart."""
        uncovered = self._bill.uncovered
        return round(
            sum(n * self._prices[demand.product] for demand, n in uncovered.items() if demand.zone), 6
        )

    def empty_capacity(self) -> Iterator[EmptyCapacity]:
        for demand, empty in self._seen.empty_places:
            if empty:
                dollars = round(empty * self._prices[demand.product], 6)
                yield EmptyCapacity(demand.product.instance_type, demand.zone, empty, dollars)

    def _sort(self, commitment: Commitment) -> object:
        """Equal for commitments that can stand in for each other."""
        return self._group(commitment.account), commitment.scope, commitment.product

    def _unseen(self, group: str) -> Unseen:
        return self._seen.unseen.get(group, Unseen())

    def _with_unseen(self, commitments: Sequence[Commitment]) -> tuple[list[float], dict[str, float]]:
        """Each one's use, and what is left of each group's unseen draw once its Compute plans are full."""
        used, left = list(self._bill.used), {group: each.dollars for group, each in self._seen.unseen.items()}
        for index, plan in enumerate(commitments):
            if plan.kind is Kind.COMPUTE and (group := self._group(plan.account)) in left:
                taken = min(left[group], max(0, plan.amount - used[index]))
                used[index] += taken
                left[group] -= taken
        return used, left

    def _doubts(self, bought: Commitment) -> Iterator[str]:
        """Whatever is billed before a commitment, or draws on it, must have been read."""
        group = self._group(bought.account)
        for gap in self._seen.gaps:
            near = "" in (bought.region, gap.region) or bought.region == gap.region
            billed_later = gap.data_type == PLANS and bought.kind is Kind.RESERVED
            if near and not billed_later and self._group(gap.account) == group:
                yield gap.why
        for purchase in self._active if self._seen.unrated else ():
            other = purchase.commitment
            # What a family plan doesn't cover falls to the Compute plans, so they share its doubt.
            affected = bought.kind is Kind.COMPUTE or self._sort(other) == self._sort(bought)
            if affected and purchase.arn in self._seen.unrated and self._group(other.account) == group:
                yield self._seen.unrated[purchase.arn]
        if bought.kind is Kind.COMPUTE and (why := self._unseen(group).doubt):
            yield why

    def _waiting(self, uncovered: Mapping[Demand, float], crowded_out: float = 0) -> list[Waiting]:
        amounts: dict[tuple[Target, str], float] = defaultdict(float, {(COMPUTE, ""): crowded_out})
        for demand, number in uncovered.items():
            for each in self._could_pay(demand):
                amounts[each.scope.target, each.region] += number * self._draw(each, demand.product)
        return [Waiting(target, region, amount) for (target, region), amount in amounts.items() if amount]

    def _could_pay(self, demand: Demand) -> Iterator[Commitment]:
        group = self._group(demand.account)
        for family in (family_of(demand.product.instance_type), ""):
            yield from (each for each in self._by_family.get((group, family), ()) if reaches(each, demand))

    def _draw(self, commitment: Commitment, product: Product) -> float:
        if commitment.kind is Kind.RESERVED:
            return units(product.instance_type) / units(commitment.scope.target.instance_type)
        return commitment.rates.get(product) or self._prices[product]

    def _unrated(self) -> dict[str, set[Product]]:
        """By group, the products that a plan pays for without a rate."""
        found: dict[str, set[Product]] = defaultdict(set)
        for kind in (Kind.EC2_INSTANCE, Kind.COMPUTE):
            for demand in self._bill.covered[kind]:
                plans = (each for each in self._could_pay(demand) if each.kind is kind)
                if any(demand.product not in plan.rates for plan in plans):
                    found[self._group(demand.account)].add(demand.product)
        return found


def _unrated_note(products: Iterable[Product]) -> str:
    names = sorted({f"{product.instance_type} in {product.region}" for product in products})
    return f"The Savings Plans have no rate for {some(names)}, so the list price is counted." if names else ""


def _currency_notes(purchases: Iterable[Purchase]) -> Iterator[str]:
    for currency in sorted({purchase.currency for purchase in purchases} - {"USD"}):
        yield f"Some amounts are in {currency}, though they are shown as dollars."
