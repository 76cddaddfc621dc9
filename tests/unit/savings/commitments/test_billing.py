"""AWS's worked examples for Savings Plans (S) and Reserved Instances (R), and what always holds."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import catalog
from veneer.savings.commitments.billing import Commitment, Demand, Product, bill, summed
from veneer.savings.commitments.flexibility import LINUX, SHARED, units
from veneer.savings.commitments.usage import COMPUTE, Kind, Scope, family_plan, reservation

R5, M5 = Product("r5.4xlarge"), Product("m5.24xlarge", platform="Windows", tenancy="dedicated")
FARGATE_CPU, FARGATE_GB, LAMBDA, REQUESTS = map(Product, ("fargate-cpu", "fargate-gb", "lambda", "requests"))
# Quantity, list price and Compute rate.
HOUR = {
    R5: (4, 1, 0.7),
    M5: (1, 10, 8.2),
    FARGATE_CPU: (400, 0.04, 0.03),
    FARGATE_GB: (1600, 0.004, 0.003),
    LAMBDA: (1_500_000, 0.000015, 0.00001275),
    REQUESTS: (1, 0.2, 0.2),
}
QUANTITIES, PRICES, RATES = ({product: row[i] for product, row in HOUR.items()} for i in range(3))
FARGATE = {FARGATE_CPU: 400, FARGATE_GB: 1600}


def compute(dollars, rates=RATES, account=""):
    return Commitment(Scope(COMPUTE), dollars, rates, account)


def ri(count, name, zone="", account="", **more):
    return Commitment(Scope(reservation(name), zone), count, account=account, **more)


def on(name, zone="a", account="", **more):
    return Demand(Product(name, **more), zone, account)


@pytest.mark.parametrize(
    ("commitments", "by_compute", "unused", "on_demand"),
    [
        pytest.param([], {}, [], 59.10, id="S0"),
        pytest.param([compute(50)], QUANTITIES, [2.875], 0, id="S1"),
        pytest.param([compute(2)], {R5: 20 / 7}, [0], 56.2429, id="S2"),
        pytest.param([compute(19.6)], {R5: 4, **FARGATE}, [0], 32.70, id="S3"),
        pytest.param([compute(18.2), ri(2, "r5.4xlarge")], {R5: 2, **FARGATE}, [0, 0], 32.70, id="S4"),
        pytest.param(
            [compute(16.8), Commitment(Scope(family_plan("r5")), 3, {R5: 0.6})],
            FARGATE,
            [0, 0.6],
            32.70,
            id="S5",
        ),
    ],
)
def test_savings_plans(commitments, by_compute, unused, on_demand):
    result = bill(commitments, {Demand(product): count for product, count in QUANTITIES.items()}, PRICES)
    assert {d.product: count for d, count in result.covered[Kind.COMPUTE].items()} == pytest.approx(
        by_compute
    )
    assert [c.amount - used for c, used in zip(commitments, result.used, strict=True)] == pytest.approx(
        unused
    )
    billed = sum(PRICES[demand.product] * count for demand, count in result.uncovered.items())
    assert billed == pytest.approx(on_demand, abs=1e-4)


RESERVED = {
    "R1": (
        [ri(4, "m3.large", "a"), ri(4, "m4.large"), ri(1, "c4.large")],
        {on("m3.large"): 4, on("m4.xlarge", "b"): 2, on("c4.xlarge", "c"): 1},
        {on("c4.xlarge", "c"): 0.5},
    ),
    "R2": ([ri(1, "m3.2xlarge")], {on("m3.xlarge"): 2, on("m3.large", "b"): 2}, {on("m3.xlarge"): 1}),
    "R3": (
        [ri(4, "m4.xlarge", account="A"), ri(2, "c4.xlarge", account="A")],
        {
            on("m4.xlarge", account="B"): 2,
            on("m4.xlarge", account="A"): 2,
            on("m4.2xlarge", account="A"): 1,
            on("c4.2xlarge", account="A"): 1,
            on("c4.xlarge", account="A"): 2,
        },
        {on("c4.2xlarge", account="A"): 1, on("m4.xlarge", account="B"): 2},
    ),
    "R4": (
        [ri(1, "m4.xlarge", account="A"), ri(1, "m4.xlarge", "a", "C")],
        {on("m4.xlarge", "a", "A"): 1, on("m4.xlarge", "b", "B"): 1},
        {},
    ),
    "R5-small": ([ri(1, "t2.medium")], {on("t2.small"): 2}, {}),
    "R5-large": ([ri(1, "t2.medium")], {on("t2.large"): 1}, {on("t2.large"): 0.5}),
    "R6-one": ([ri(1, "i3.metal")], {on("i3.16xlarge"): 1}, {}),
    "R6-two": ([ri(1, "i3.metal")], {on("i3.8xlarge"): 2}, {}),
    "R6-four": ([ri(1, "i3.metal")], {on("i3.4xlarge"): 4}, {}),
    "R7": ([ri(2, "i3.8xlarge")], {on("i3.metal"): 1}, {}),
}


@pytest.mark.parametrize(("owned", "running", "left"), RESERVED.values(), ids=RESERVED)
def test_reserved_instances(owned, running, left):
    result = bill(owned, running, {})
    assert result.uncovered == left
    assert result.used == [each.amount for each in owned]


@pytest.mark.parametrize(
    ("owned", "running"),
    [
        (ri(2, "m5.large", "a"), on("m5.xlarge")),
        (ri(1, "m5.large", "b"), on("m5.large")),
        (ri(1, "m5.large", region="eu-west-1"), on("m5.large")),
        (ri(1, "m5.large"), on("m5d.large")),
        (ri(1, "m5.large"), on("m5.large", platform="Windows")),
        (ri(1, "m5.large"), on("m5.large", tenancy="dedicated")),
        (ri(2, "m5.large", platform="Windows"), on("m5.xlarge", platform="Windows")),
        (ri(2, "m5.large", tenancy="dedicated"), on("m5.xlarge", tenancy="dedicated")),
        (ri(2, "g5.xlarge"), on("g5.2xlarge")),
        (Commitment(Scope(family_plan("r5")), 9, RATES, region="eu-west-1"), on("r5.4xlarge")),
        (Commitment(Scope(family_plan("r5d")), 9, RATES), on("r5.4xlarge")),
    ],
)
def test_what_a_commitment_passes_over(owned, running):
    assert bill([owned], {running: 1}, PRICES).used == [0]


def test_a_plan_serves_its_owner_before_a_greater_saving():
    result = bill([compute(8.9, account="A")], {Demand(R5, "a", "B"): 4, Demand(M5, "a", "A"): 1}, PRICES)
    assert result.uncovered == pytest.approx({Demand(R5, "a", "B"): 3})


def test_a_missing_rate_is_the_list_price_or_is_reported():
    assert bill([compute(9, {})], {Demand(R5): 2}, PRICES).used == [2]
    assert bill([compute(9, {})], {Demand(R5): 2}, {}).unpriced == {0}


def test_metal_counts_as_its_familys_largest_size():
    for metal in (t for t in catalog().types if t.name.endswith(".metal")):
        if sizes := [units(t.name) for t in catalog().types if t.family == metal.family and not t.metal]:
            assert units(metal.name) == max(sizes), metal.name


NAMES = st.sampled_from(["m5.large", "m5.4xlarge", "m5.metal", "g5.xlarge", "g5.2xlarge"])
ACCOUNTS, REGIONS = st.sampled_from("AB"), st.sampled_from(["east", "east", "west"])
PLATFORMS, TENANCIES = (
    st.sampled_from([LINUX, LINUX, "Windows"]),
    st.sampled_from([SHARED] * 3 + ["dedicated"]),
)
DEMANDS = st.builds(
    Demand, st.builds(Product, NAMES, REGIONS, PLATFORMS, TENANCIES), st.sampled_from("ab"), ACCOUNTS
)
SCOPES = st.sampled_from([Scope(COMPUTE), Scope(family_plan("m5")), Scope(family_plan("g5"))]) | st.builds(
    Scope, NAMES.map(reservation), st.sampled_from(["", "a"])
)
COMMITMENTS = st.builds(
    Commitment, SCOPES, st.integers(0, 12), st.just({}), ACCOUNTS, REGIONS, PLATFORMS, TENANCIES
)


def could_pay(commitment, demand):
    """Said again without the code under test. Only the m5 family is flexible here."""
    name, region, platform, tenancy = demand.product
    target, zone = commitment.scope
    if target.kind is not Kind.RESERVED:
        return target == COMPUTE or (name[:2], region) == (target.family, commitment.region)
    flexible = (zone, platform, tenancy, name[:2], target.family) == ("", LINUX, SHARED, "m5", "m5")
    alike = demand.product[1:] == commitment.product[1:] and zone in ("", demand.zone)
    return alike and (flexible or name == target.instance_type)


@given(st.lists(COMMITMENTS, max_size=8), st.dictionaries(DEMANDS, st.integers(1, 40).map(lambda n: n / 4)))
def test_nothing_is_covered_twice_or_beyond_a_commitment(commitments, running):
    rates = {demand.product: units(demand.product.instance_type) / 30 for demand in running}
    commitments = [each._replace(rates=rates) for each in commitments]
    result = bill(commitments, running, {product: rate + 0.1 for product, rate in rates.items()})

    assert summed(result.uncovered, *result.covered.values()) == pytest.approx(running)
    charged = Counter()
    for commitment, used in zip(commitments, result.used, strict=True):
        assert 0 <= used <= commitment.amount + 1e-9
        name = commitment.scope.target.instance_type
        charged[commitment.kind] += used * units(name) / 30 if name else used
        if used < commitment.amount - 1e-6:  # so nothing may be waiting that it could pay for
            assert not any(could_pay(commitment, demand) for demand in result.uncovered)
    for kind, covered in result.covered.items():
        assert charged[kind] == pytest.approx(sum(rates[d.product] * n for d, n in covered.items()), abs=1e-6)
        assert all(any(c.kind is kind and could_pay(c, d) for c in commitments) for d in covered)
