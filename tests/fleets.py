"""Clusters and readings with round prices, for sums that can be checked in the head."""

from itertools import count

from dev.cluster.lumina import ACCOUNT, REGION
from tests.builders import catalog, config, pool
from veneer.karpenter.labels import MANAGED_BY, SOURCE_POOL
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import parse_nodepool
from veneer.savings.accounting.fleet import Member
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill
from veneer.savings.commitments.ledger import Activity
from veneer.savings.commitments.usage import (
    COMPUTE,
    PAID_BY,
    STALE_AFTER,
    UNCOVERED,
    Balance,
    Census,
    Group,
    Holding,
    Kind,
    Scope,
    Sku,
    Usage,
    family_plan,
    reservation,
)
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.memory import ALREADY_WAITED

NOW = 1_800_000_000.0
ZONE = f"{REGION}a"
_PER_VCPU = {"m5": 0.05, "m6a": 0.045, "m6g": 0.04, "c5": 0.04}
_SHARES = {Kind.COMPUTE: 0.75, Kind.EC2_INSTANCE: 0.6, Kind.RESERVED: 0.5}  # of list price. Spot is 0.4
_numbers = count()


def reading(compute=0, plans=None, ris=None, running=None, account=ACCOUNT, region=REGION):
    """`plans` are by family, and `ris` and the on-demand instances in `running` by type."""
    listed = {t.name: _PER_VCPU[t.family] * t.vcpus for t in catalog().types if t.family in _PER_VCPU}
    amounts = {COMPUTE: compute} if compute else {}
    amounts |= {family_plan(family): dollars for family, dollars in (plans or {}).items()}
    rates = {t: {name: price * _SHARES[t.kind] for name, price in listed.items()} for t in amounts}
    amounts |= {reservation(name): number for name, number in (ris or {}).items()}
    billed = bill(
        [
            Commitment(Scope(t), amount, {Product(name): rate for name, rate in rates.get(t, {}).items()})
            for t, amount in amounts.items()
        ],
        {Demand(Product(name), ZONE): number for name, number in (running or {}).items()},
        {},
    )
    used = dict(zip(amounts, billed.used, strict=True))
    balances = {target: Balance(amount, amount - used[target]) for target, amount in amounts.items()}
    paid_by = {UNCOVERED: billed.uncovered} | {PAID_BY[kind]: some for kind, some in billed.covered.items()}
    return Usage(
        refreshed=dict.fromkeys(STALE_AFTER, NOW),
        plans={target: balance for target, balance in balances.items() if target in rates},
        reservations={Scope(t): balance for t, balance in balances.items() if t not in rates},
        instances={
            Group(demand.product.instance_type, ZONE, payer): number
            for payer, some in paid_by.items()
            for demand, number in some.items()
        },
        census=Census(asked=None),
        holdings=tuple(
            Holding(
                Scope(target),
                amount,
                used[target],
                dollars=1.0 if target in rates else listed[target.instance_type] * _SHARES[Kind.RESERVED],
                account=account,
                region="" if target == COMPUTE else region,
            )
            for target, amount in amounts.items()
        ),
        list_prices=listed,
        spot_prices={name: price * 0.4 for name, price in listed.items()},
        rates={target: {Sku(name): rate for name, rate in some.items()} for target, some in rates.items()},
    )


def nodes(pool_name, number, name="m5.xlarge", capacity="on-demand"):
    """They have run for a day, so the source has seen them."""
    return [
        NodeClaim(f"n{next(_numbers)}", name, capacity, ZONE, NOW - 86400, pool=pool_name)
        for _ in range(number)
    ]


def cover_of(parent):
    manifest = pool(f"{parent}--1-compute", "capacity In on-demand")
    manifest["metadata"]["labels"] = {MANAGED_BY: "veneer", SOURCE_POOL: parent}
    return manifest


def cluster(usage, pools=(), claims=(), context="", recent=(), **settings):
    activity = Activity((*claims, *recent), tuple(recent))
    observed = Observed(NOW, [parse_nodepool(each) for each in pools], {}, usage, activity)
    given = config(**settings)
    return Member(context, given, catalog(), observed, plan(given, catalog(), observed, ALREADY_WAITED))
