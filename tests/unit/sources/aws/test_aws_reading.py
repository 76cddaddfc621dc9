"""What the source makes of an account. An m5.large lists at $0.10, and plans pay 75% or 60%."""

import json

import pytest

from dev.aws import answers, market, wire
from dev.cluster.lumina import ACCOUNT, REGION
from tests.reconciling import veneer
from veneer.savings.commitments.usage import (
    BY_COMPUTE_PLAN,
    BY_FAMILY_PLAN,
    BY_RESERVATION,
    COMPUTE,
    SPOT,
    Group,
    Scope,
    family_plan,
    reservation,
)
from veneer.sources.aws import platforms

OTHER = "222222222222"
ZONE = f"{REGION}a"


def used(usage):
    return [holding.used for holding in usage.holdings]


def test_each_kind_pays_in_its_turn(aws, connect, clock):
    account = aws.account().plan(10).plan(0.12, "m5").reserve(1, "m5.xlarge")
    account.run(10, "m5.large").run(3, "m5.large", InstanceLifecycle="spot")
    source = connect()
    usage = source.read()
    assert (source.config.aws.account_id, source.config.aws.region) == (ACCOUNT, REGION)
    assert usage.doubts(clock.now) == []
    assert usage.plans == {COMPUTE: (10, 9.55), family_plan("m5"): (0.12, 0)}
    assert usage.reservations == {Scope(reservation("m5.xlarge")): (1, 0)}
    paid_by = {BY_RESERVATION: 2, BY_FAMILY_PLAN: 2, BY_COMPUTE_PLAN: 6, SPOT: 3}
    assert usage.instances == pytest.approx({Group("m5.large", ZONE, by): n for by, n in paid_by.items()})
    assert [holding.dollars for holding in usage.holdings] == pytest.approx([1, 1, 0.1])
    assert (usage.plan_rates["m5.large"], usage.plan_rates["c7g.large"]) == (0.06, 0.06)
    assert (usage.list_prices["m5.large"], usage.spot_prices["m5.large"]) == pytest.approx((0.1, 0.04))
    assert usage.census.counted(account.instances[REGION][0]["InstanceId"]) is True
    assert usage.census.counted("i-launched-since") is False


@pytest.mark.parametrize(
    ("instance", "draws"),
    [
        ({}, 0.075),
        ({"State": {"Name": "pending"}}, 0.075),
        ({"Operator": {"Managed": True}}, 0.075),
        ({"region": "eu-west-1"}, 0.075),
        ({"region": "us-east-1"}, 0.075),
        ({"UsageOperation": market.WINDOWS}, 0.15),
        ({"UsageOperation": "RunInstances:0800"}, 0.075),
        ({"tenancy": "dedicated"}, 0.0825),
        ({"tenancy": "host"}, 0),
        ({"State": {"Name": "stopped"}}, 0),
        ({"InstanceLifecycle": "spot"}, 0),
        ({"InstanceLifecycle": "capacity-block"}, 0),
    ],
    ids=str,
)
def test_what_an_instance_draws(aws, connect, instance, draws):
    aws.account().plan(1).run(1, "m5.large", **instance)
    assert used(connect().read()) == [draws]


def test_empty_capacity_is_paid_by_all_but_zonal_ris(aws, connect):
    account = (
        aws.account().plan(1).reserve(1, "m5.large", zone="a").reserve(1, "m5.large").hold(3, "m5.large")
    )
    account.hold(5, "m5.large", OwnerId=OTHER).hold(5, "m5.large", State="cancelled")
    usage = connect().read()
    assert used(usage) == [0.15, 0, 1]
    assert not usage.instances


def test_only_active_plans_for_ec2_count(aws, connect, clock):
    account = aws.account().plan(1).plan(2, state="retired").plan(4, state="queued").plan(8, ends=clock.now)
    account.plan(16, savingsPlanType="SageMaker").plan(32, savingsPlanType="Database")
    account.reserve(1, "m5.large", State="queued").reserve(1, "m5.large", State="retired")
    assert connect().read().balances == {Scope(COMPUTE): (1, 1)}


def test_what_this_cluster_cant_use_is_money_all_the_same(aws, connect):
    aws.account().plan(1, "m5", region="eu-west-1").reserve(
        2, "c5.large", ProductDescription="Windows (Amazon VPC)"
    )
    aws.account().run(1, "c5.large", UsageOperation=market.WINDOWS).run(1, "m5.large", region="eu-west-1")
    aws.account(OTHER).plan(3, "r5")
    roles = [{"roleArn": aws.account(OTHER).role}]
    usage = connect({"includeLinkedAccounts": False}, accounts=roles).read()
    assert (used(usage), usage.balances, len(usage.notes)) == ([0.06, 0, 1], {}, 3)
    assert usage.instances == {}
    assert connect(accounts=roles).read().targets == [family_plan("r5")]


def test_other_accounts_draw_on_a_plan_and_wait_for_its_room(aws, connect):
    aws.account().plan(0.3).run(2, "m5.large")
    aws.account(OTHER).run(6, "m5.large").external_id = "secret"
    roles = [{"roleArn": aws.account(OTHER).role, "externalId": "secret"}, {"roleArn": aws.account().role}]
    usage = connect(accounts=roles).read()
    assert usage.instances == {Group("m5.large", ZONE, BY_COMPUTE_PLAN): 2}
    assert usage.plans[COMPUTE].remaining == 0
    assert usage.queued == pytest.approx({COMPUTE: 0.3})


def test_a_reserve_for_what_cant_be_seen(aws, connect):
    aws.account().plan(1).plan(1).run(4, "m5.large")
    assert "Fargate" in connect().read().notes[0]
    assert connect(unseenDollars=1.5).read().plans[COMPUTE].remaining == pytest.approx(0.2)
    full = connect(unseenDollars=2).read()
    assert (full.plans[COMPUTE].remaining, full.queued[COMPUTE]) == pytest.approx((0, 0.3))


@pytest.mark.parametrize("region", [REGION, "eu-west-1"])
def test_an_instance_without_a_rate_counts_at_its_list_price(aws, connect, monkeypatch, region):
    listing = answers.LISTINGS["savingsplans:DescribeSavingsPlanRates"]
    without = listing._replace(
        rows=lambda asked: (r for r in listing.rows(asked) if "r5." not in r["usageType"])
    )
    monkeypatch.setitem(answers.LISTINGS, "savingsplans:DescribeSavingsPlanRates", without)
    aws.account().plan(1).run(1, "m5.large").run(1, "r5.xlarge", region=region)
    usage = connect().read()
    assert usage.plans == {COMPUTE: (1, 1 - 0.075 - 0.25)}
    assert f"no rate for r5.xlarge in {region}" in usage.notes[-1]


def test_a_family_plan_whose_rates_cant_be_read_puts_the_compute_plans_in_doubt_too(aws, connect):
    aws.account().plan(1).run(1, "m5.large")
    aws.account(OTHER).plan(1, "m5")
    aws.refuse("savingsplans:DescribeSavingsPlanRates", OTHER)
    usage = connect(accounts=[{"roleArn": aws.account(OTHER).role}]).read()
    assert usage.plans[COMPUTE] is None


def test_an_instance_without_a_list_price_either_is_never_free(aws, connect):
    aws.account().plan(100).run(1, "p5.48xlarge")
    usage = connect().read()
    assert usage.plans[COMPUTE].remaining < 90
    assert usage.instances == {Group("p5.48xlarge", ZONE, BY_COMPUTE_PLAN): 1}


def test_pages_are_followed_to_the_end(aws, connect):
    for _ in range(45):
        aws.account().plan(0.1, "c5").run(1, "c5.large")
    aws.page_size = 40  # and 54 spot prices
    usage = connect(regions=[REGION]).read()
    assert usage.plans[family_plan("c5")] == pytest.approx((4.5, 4.5 - 45 * 0.048))
    assert usage.list_prices.keys() == usage.spot_prices.keys() == set(aws.account().market.names())
    assert (aws.count("savingsplans:DescribeSavingsPlans"), aws.count("ec2:DescribeInstances")) == (2, 2)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("Linux/UNIX (Amazon VPC)", ""),
        ("SUSE Linux", ":000g"),
        ("Ubuntu Pro", ":0g00"),
        ("Red Hat Enterprise Linux", ":0010"),
        ("Red Hat Enterprise Linux with HA", ":1010"),
        ("RHEL with HA and SQL Server Enterprise", ":1110"),
        ("Linux with SQL Server Web", ":0200"),
        ("Windows with SQL Server Standard", ":0006"),
    ],
)
def test_a_platforms_name_meets_its_billing_code(name, code):
    assert platforms.from_name(name) == platforms.from_code(f"RunInstances{code}")


@pytest.mark.parametrize(
    ("body", "failure"), [("<html>Sign in</html>", True), ("<R><requestId>1</requestId></R>", False)]
)
def test_only_aws_may_leave_an_empty_list_out(aws, connect, monkeypatch, body, failure):
    write = wire.write
    monkeypatch.setattr(wire, "write", lambda *a: body if a[1] == "DescribeReservedInstances" else write(*a))
    assert ("Is a proxy in the way?" in connect().read().error) == failure


def test_what_nothing_covers_and_what_stands_empty_are_priced_apart(aws, connect):
    account = aws.account().run(3, "m5.large").run(1, "m5.large", region="eu-west-1").hold(5, "m5.xlarge")
    account.run(9, "m5.large", InstanceLifecycle="spot")
    usage = connect().read()
    assert (usage.uncovered, usage.empty_capacity) == (0.4, (("m5.xlarge", ZONE, 5, 1.0),))


def test_ris_dont_reach_local_zones_but_plans_do(aws, connect):
    aws.account().plan(1).reserve(1, "m5.large").run(1, "m5.large", zone="-lax-1a")
    assert used(connect().read()) == [0.075, 0]


def test_a_modified_ris_cost_is_marked_as_partial(aws, connect):
    for offering, price in (("Partial Upfront", 0.0), ("Partial Upfront", 200.0), ("No Upfront", 0.0)):
        aws.account().reserve(1, "m5.large", OfferingType=offering, FixedPrice=price)
    assert [holding.partial_cost for holding in connect().read().holdings] == [True, False, False]
    assert "m5.large is partial" in " ".join(json.loads(veneer("savings", "-o", "json").stdout)["notes"])
