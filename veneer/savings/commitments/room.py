"""A source's figures, brought up to date with what has happened since it read them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.billing import Bill, Commitment, Demand, Product, bill, summed
from veneer.savings.commitments.draw import Draws, known_or_twin
from veneer.savings.commitments.ledger import LAUNCH, TERMINATION, Change, change_of
from veneer.savings.commitments.usage import COMPUTE, PAID_BY, UNCOVERED, Balance, Scope, Sku, Usage

EMPTY = 1e-6
_PLENTY = 1e9


def adjusted(usage: Usage, changes: Sequence[Change], share: float, catalog: Catalog) -> Usage:
    """The reading as it would be if it had seen these launches and terminations.

    A source doesn't show everything that draws on a plan. So we leave what others use as it is, and bill
    this account's instances in this region again, with the changes, against the rest.

    `share` is this cluster's part of the room. At 0.25 each change counts four times, because we assume
    that the other clusters are doing the same as this one.
    """
    net: dict[Demand, float] = defaultdict(float)
    for change in changes:
        net[_demand(change)] += change.direction / share
    balances = {scope: balance for scope, balance in usage.balances.items() if balance}
    if not (balances and any(net.values())):
        return usage
    books = _Books(usage, balances, net, catalog)
    ours, running = books.our_part({demand: -count for demand, count in net.items() if count < 0})
    available = {scope: max(0, balance.remaining) + ours[scope] for scope, balance in balances.items()}
    used = books.bill(available, summed(running, net)).used
    changed = {}
    for (scope, balance), spent in zip(balances.items(), used, strict=True):
        overdrawn = min(0, balance.remaining)
        left = max(0, available[scope] - spent - usage.queued.get(scope.target, 0) + overdrawn)
        changed[scope] = balance._replace(remaining=round(min(left, balance.commitment), 9))
    return usage.with_balances(changed)


def without(usage: Usage, changes: Sequence[Change], nodes: Iterable[NodeClaim], catalog: Catalog) -> Usage:
    """The reading as it would be if these nodes ended too. Its room is what others leave for them."""
    ends = [change_of(node, TERMINATION) for node in nodes if node.capacity_type == ON_DEMAND]
    return adjusted(usage, [*changes, *ends], 1, catalog)


def left_uncovered(usage: Usage, nodes: Iterable[NodeClaim], catalog: Catalog) -> float:
    """The vCPUs of these on-demand nodes that the room in `usage` would leave at list price."""
    running = Counter(_demand(change_of(node, LAUNCH)) for node in nodes)
    balances = {scope: balance for scope, balance in usage.balances.items() if balance}
    amounts = {scope: max(0, balance.remaining) for scope, balance in balances.items()}
    uncovered = _Books(usage, balances, running, catalog).bill(amounts, running).uncovered
    return sum(
        n * known_or_twin(demand.product.instance_type, catalog).vcpus for demand, n in uncovered.items()
    )


def _demand(change: Change) -> Demand:
    return Demand(
        Product(change.instance_type, platform=change.platform, tenancy=change.tenancy), change.zone
    )


def still_held(usage: Usage, now: float) -> Usage:
    """The reading without the commitments whose term has run out since it was taken."""
    over = [h for h in usage.holdings if h.usable and h.ends is not None and h.ends <= now]
    if not over:
        return usage
    holdings = tuple(holding for holding in usage.holdings if holding not in over)
    balances = usage.balances
    for holding in over:
        if (balance := balances.get(holding.scope)) and (size := holding.committed):
            balances[holding.scope] = Balance(balance.commitment - size, max(0, balance.remaining - size))
    gone = {h.scope for h in over} - {h.scope for h in holdings if h.usable}
    usage = usage.with_balances(balances)
    return usage._replace(
        plans={target: balance for target, balance in usage.plans.items() if Scope(target) not in gone},
        reservations={scope: balance for scope, balance in usage.reservations.items() if scope not in gone},
        holdings=holdings,
    )


class _Books:
    """Bills this account's instances against any amounts of the commitments in a reading."""

    def __init__(
        self, usage: Usage, balances: Mapping[Scope, Balance], others: Iterable[Demand], catalog: Catalog
    ) -> None:
        self._balances = balances
        self._running: dict[str, dict[Demand, float]] = defaultdict(dict)  # by what pays for them
        for group, count in usage.instances.items():
            self._running[group.cost_type][Demand(Product(group.instance_type), group.zone)] = count
        products = {demand.product for some in (others, *self._running.values()) for demand in some}
        by_family: dict[str, set[Product]] = defaultdict(set, {COMPUTE.family: products})
        for product in products:
            by_family[family_of(product.instance_type)].add(product)
        draws = Draws(usage, catalog)
        self._rates = {
            target: {
                p: draws.of(target, Sku(p.instance_type, p.platform, p.tenancy))
                for p in by_family[target.family]
            }
            for target in usage.plans
        }

    def bill(self, amounts: Mapping[Scope, float], running: Mapping[Demand, float]) -> Bill:
        commitments = [
            Commitment(scope, amounts.get(scope, 0), self._rates.get(scope.target, {}))
            for scope in self._balances
        ]
        return bill(commitments, running, {})

    def our_part(self, leaving: Mapping[Demand, float]) -> tuple[dict[Scope, float], dict[Demand, float]]:
        """How much our instances use of each commitment, and which of them are covered or wait for room.

        `leaving` are nodes about to end. The source may not list them all.
        """
        spent = {scope: b.commitment - max(0, b.remaining) for scope, b in self._balances.items()}
        others = dict(spent)
        covered: dict[Demand, float] = {}
        uncovered = self._running[UNCOVERED]

        def claim(amounts: Mapping[Scope, float], running: Mapping[Demand, float]) -> dict[Demand, float]:
            result = self.bill(amounts, running)
            for scope, used in zip(self._balances, result.used, strict=True):
                others[scope] -= used
            covered.update(summed(covered, *result.covered.values()))
            return result.uncovered

        for kind, cost_type in PAID_BY.items():
            of_kind = {scope: amount for scope, amount in spent.items() if scope.target.kind is kind}
            uncovered = summed(uncovered, claim(of_kind, self._running[cost_type]))
        # If a commitment has room and still doesn't cover an instance, more room won't help that instance.
        roomy = {scope: _PLENTY for scope, balance in self._balances.items() if balance.remaining > EMPTY}
        waiting = self.bill(roomy, uncovered).uncovered
        # Where some use is still unexplained, assume that it comes from the leaving nodes that aren't listed.
        listed = summed(covered, waiting)
        claim(dict(others), {demand: count - listed.get(demand, 0) for demand, count in leaving.items()})
        return {scope: spent[scope] - others[scope] for scope in spent}, summed(covered, waiting)
