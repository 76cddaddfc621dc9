"""Bills all that was seen, and keeps the part that this cluster can use. It makes no call."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from veneer.config import Config
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.pricing import Price
from veneer.savings.commitments.billing import Bill, Commitment, Demand, Product, bill, summed
from veneer.savings.commitments.flexibility import LINUX, SHARED
from veneer.savings.commitments.usage import (
    COMPUTE,
    PAID_BY,
    SPOT,
    UNCOVERED,
    Balance,
    Census,
    Group,
    Holding,
    Kind,
    Scope,
    Sku,
    Target,
    Usage,
    total,
)
from veneer.sources.aws.inventory import Fleet, Purchase
from veneer.sources.aws.rates import applies
from veneer.text import count, some


class Seen(NamedTuple):
    purchases: Sequence[Purchase]  # with their rates
    fleets: Mapping[tuple[str, str], Fleet]  # by account and region
    prices: Sequence[Price]
    unseen: float  # the $/h of the Compute plans that goes elsewhere
    unread: Mapping[str, str]  # why, by region
    unsure: Mapping[Target, str]
    upcoming: Sequence[Purchase] = ()


def usage_from(seen: Seen, config: Config) -> Usage:
    """`config.aws` names the cluster's account and region."""
    home = config.aws.account_id, config.aws.region
    commitments = [purchase.commitment for purchase in seen.purchases]
    listed = {p.instance_type: p.dollars for p in seen.prices if p.capacity_type == ON_DEMAND}
    list_prices = {Product(name, config.aws.region): dollars for name, dollars in listed.items()}
    billed = bill(commitments, summed(*(fleet.on_demand for fleet in seen.fleets.values())), list_prices)
    used, no_room_for = _with_unseen(commitments, billed.used, seen.unseen)

    # A region that wasn't read may draw on any Compute plan, and may own commitments too.
    unread = {COMPUTE: next(iter(seen.unread.values()))} if seen.unread else {}
    suspect = {**dict(_unpriced(commitments, billed, list_prices)), **seen.unsure, **unread}
    holdings = tuple(
        Holding(
            c.scope,
            c.amount,
            None if c.scope.target in suspect or c.region in seen.unread else round(spent, 9),
            purchase.ends,
            purchase.dollars,
            not left_out(c, config),
        )
        for purchase, c, spent in zip(seen.purchases, commitments, used, strict=True)
    )
    usable = [c for c, holding in zip(commitments, holdings, strict=True) if holding.usable]
    balances = _balances(holdings)
    queued = _queued(
        usable, {d: n for d, n in billed.uncovered.items() if not _is_ours(d, home)}, list_prices
    )
    queued[COMPUTE] += no_room_for
    rates = _rates(usable, config.aws.region)
    return Usage(
        plans={
            scope.target: each for scope, each in balances.items() if scope.target.kind is not Kind.RESERVED
        },
        reservations={scope: each for scope, each in balances.items() if scope.target.kind is Kind.RESERVED},
        instances=_instances(billed, seen.fleets[home], home),
        census=Census(seen.fleets[home].ids, asked=None),
        queued={target: dollars for target, dollars in queued.items() if dollars},
        holdings=holdings,
        plan_rates=_linux_rates(rates),
        rates=rates,
        upcoming=tuple(_upcoming(purchase, config) for purchase in seen.upcoming),
        list_prices=listed,
        spot_prices=_means((p.instance_type, p.dollars) for p in seen.prices if p.capacity_type != ON_DEMAND),
        suspect=suspect,
        notes=tuple(_notes(seen.purchases, config)),
    )


def _upcoming(purchase: Purchase, config: Config) -> Holding:
    bought, usable = purchase.commitment, not left_out(purchase.commitment, config)
    return Holding(bought.scope, bought.amount, 0, purchase.ends, purchase.dollars, usable, purchase.awaited)


def _with_unseen(
    commitments: Sequence[Commitment], billed: Sequence[float], unseen: float
) -> tuple[list[float], float]:
    """Each commitment's use, and what is left of the unseen draw once the Compute plans are full."""
    used = list(billed)
    for index, plan in enumerate(commitments):
        if plan.kind is Kind.COMPUTE:
            taken = min(unseen, max(0, plan.amount - used[index]))
            used[index] += taken
            unseen -= taken
    return used, unseen if any(plan.kind is Kind.COMPUTE for plan in commitments) else 0


def _unpriced(
    commitments: Sequence[Commitment], billed: Bill, list_prices: Mapping[Product, float]
) -> Iterator[tuple[Target, str]]:
    """A plan that is full is known to be, whatever it passed over."""
    for index in sorted(billed.unpriced):
        plan = commitments[index]
        products = {demand.product for demand in billed.uncovered if applies(plan, demand.product)}
        lacking = sorted(f"{p.instance_type} in {p.region}" for p in products - {*plan.rates, *list_prices})
        if lacking and billed.used[index] < plan.amount - 1e-6:
            yield plan.scope.target, f"AWS gives the {plan.scope.target} no rate for {some(lacking)}."


def left_out(commitment: Commitment, config: Config) -> str:
    """Why this cluster's nodes aren't steered to it."""
    if commitment.kind is Kind.COMPUTE:
        return ""
    if commitment.region != config.aws.region:
        return f"outside {config.aws.region}"
    if (commitment.platform, commitment.tenancy) != (LINUX, SHARED):
        return "for another platform or tenancy than Linux on shared hardware"
    if commitment.account != config.aws.account_id and not config.aws.include_linked_accounts:
        return "in other accounts. Set aws.includeLinkedAccounts if they share their discounts"
    return ""


def _notes(purchases: Sequence[Purchase], config: Config) -> Iterator[str]:
    for why, number in Counter(left_out(purchase.commitment, config) for purchase in purchases).items():
        if why:
            yield f"Steering leaves out {count(number, 'commitment')} {why}."
    for currency in sorted({purchase.currency for purchase in purchases} - {"USD"}):
        yield f"Some amounts are in {currency}, though they are shown as dollars."


def _balances(holdings: Iterable[Holding]) -> dict[Scope, Balance | None]:
    parts: dict[Scope, list[Balance | None]] = defaultdict(list)
    for holding in holdings:
        if holding.usable:
            committed, used = holding.committed, holding.used
            parts[holding.scope].append(
                None if committed is None or used is None else Balance(committed, round(committed - used, 9))
            )
    return {scope: total(each) for scope, each in parts.items()}


def _is_ours(demand: Demand, home: tuple[str, str]) -> bool:
    """Whether it is what the ledger takes a node to be. An empty capacity reservation has no zone."""
    _, region, platform, tenancy = demand.product
    return bool(demand.zone) and (demand.account, region, platform, tenancy) == (*home, LINUX, SHARED)


def _instances(billed: Bill, fleet: Fleet, home: tuple[str, str]) -> dict[Group, float]:
    paid_by: dict[str, Mapping[Demand, float]] = {UNCOVERED: billed.uncovered, SPOT: fleet.spot}
    paid_by |= {PAID_BY[kind]: each for kind, each in billed.covered.items()}
    return {
        Group(demand.product.instance_type, demand.zone, cost_type): number
        for cost_type, demands in paid_by.items()
        for demand, number in demands.items()
        if _is_ours(demand, home)
    }


def _queued(
    usable: Iterable[Commitment], waiting: Mapping[Demand, float], list_prices: Mapping[Product, float]
) -> dict[Target, float]:
    queued: dict[Target, float] = defaultdict(float)
    for target, plan in {c.scope.target: c for c in usable if c.kind is not Kind.RESERVED}.items():
        for (product, _, _), number in waiting.items():
            if applies(plan, product):
                queued[target] += number * (plan.rates.get(product) or list_prices.get(product, 0))
    return queued


def _rates(usable: Iterable[Commitment], region: str) -> dict[Target, dict[Sku, float]]:
    """Of several plans' rates the dearest, to err on less room."""
    by_plan: dict[Target, dict[Sku, float]] = defaultdict(dict)
    for plan in usable:
        for product, rate in plan.rates.items():
            if product.region == region:
                sku, rates = (
                    Sku(product.instance_type, product.platform, product.tenancy),
                    by_plan[plan.scope.target],
                )
                rates[sku] = max(rate, rates.get(sku, 0))
    return dict(by_plan)


def _linux_rates(rates: Mapping[Target, Mapping[Sku, float]]) -> dict[str, float]:
    """A family plan's where there is one, as it pays first."""
    return {
        sku.instance_type: rate
        for target in sorted(rates, key=lambda each: each != COMPUTE)
        for sku, rate in rates[target].items()
        if sku == Sku(sku.instance_type)
    }


def _means(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: fmean(each) for name, each in values.items()}
