"""What is asked when, and what a failure leaves unknown."""

from collections import Counter

import pytest

from dev.aws.account import Day, stamp
from dev.cluster.lumina import REGION
from veneer.errors import InputError
from veneer.savings.commitments.usage import COMPUTE, family_plan, reservation

OTHER = "222222222222"
M5 = family_plan("m5")


def asked(aws, source, clock, after):
    aws.calls.clear()
    clock.now += after
    source.read()
    return Counter(call.action.partition(":")[2] for call in aws.calls)


def test_only_instances_are_read_each_minute(aws, connect, clock):
    aws.account().plan(1).run(1, "m5.large")
    source = connect(regions=[REGION])
    source.read()
    assert not asked(aws, source, clock, 30)
    fleet = {"DescribeInstances": 1, "DescribeCapacityReservations": 1}
    assert asked(aws, source, clock, 30) == fleet
    assert asked(aws, source, clock, 900) == fleet | {
        "DescribeSavingsPlans": 1,
        "DescribeReservedInstances": 1,
    }
    aws.account().run(1, "m5.large", tenancy="dedicated")
    assert asked(aws, source, clock, 60) == fleet | {"DescribeSavingsPlanRates": 1}
    assert asked(aws, source, clock, 60) == fleet


def test_only_regions_where_a_commitment_pays_for_something_are_read_each_minute(aws, connect, clock):
    def regions_read(after):
        asked(aws, source, clock, after)
        return {call.region for call in aws.calls if call.action == "ec2:DescribeInstances"}

    account = aws.account().plan(1, "m5").run(1, "m5.large", region="eu-west-1")
    source = connect()
    source.read()
    assert regions_read(60) == {REGION}
    account.plan(1)
    assert regions_read(900) == {REGION, "eu-west-1", "us-east-1"}
    assert regions_read(60) == {REGION, "eu-west-1"}
    account.run(1, "m5.large", region="us-east-1")
    assert regions_read(720) == regions_read(60) == {REGION, "eu-west-1", "us-east-1"}


def test_a_renewal_is_seen_within_a_minute_of_its_start(aws, connect, clock):
    turn = clock.now + 100
    old, new = aws.account().plan(1, ends=turn).plan(2, state="queued", start=stamp(turn)).plans
    source = connect()
    assert source.read().plans == {COMPUTE: (1, 1)}
    clock.now += 101
    between = source.read()
    assert (between.plans, between.ended) == ({}, {COMPUTE})
    old["state"], new["state"] = "retired", "active"
    clock.now += 60
    renewed = source.read()
    assert (renewed.plans, renewed.ended) == ({COMPUTE: (2, 2)}, set())


def test_an_end_is_known_while_aws_is_out_of_reach(aws, connect, clock):
    aws.account().plan(1).plan(1, ends=clock.now + 100).reserve(1, "m5.large", ends=clock.now + 100)
    source = connect()
    source.read()
    aws.refuse()
    clock.now += 101
    usage = source.read()
    assert usage.error
    assert usage.is_gone(reservation("m5.large"), clock.now)
    assert not usage.is_gone(COMPUTE, clock.now)


@pytest.mark.parametrize(
    "action",
    [
        "savingsplans:DescribeSavingsPlans",
        "savingsplans:DescribeSavingsPlanRates",
        "ec2:DescribeRegions",
        "ec2:DescribeInstances",
        "ec2:DescribeReservedInstances",
        "ec2:DescribeCapacityReservations",
    ],
)
def test_a_right_missing_in_one_account_makes_the_figure_unknown(aws, connect, clock, action):
    aws.account().plan(1)
    aws.account(OTHER).plan(1)
    aws.refuse(action, OTHER)
    source = connect(accounts=[{"roleArn": aws.account(OTHER).role}])
    usage = source.read()
    assert usage.balance(COMPUTE) is None
    assert not usage.is_gone(COMPUTE, clock.now)
    assert f"{action} (account {OTHER}" in usage.doubt_about(COMPUTE, clock.now)
    aws.allow_all()
    assert source.read().balance(COMPUTE) == (2, 2)


def test_a_failed_region_leaves_the_plans_that_it_cant_draw_on(aws, connect, clock):
    aws.account().plan(1).plan(2, "m5").plan(3, "c5", region="eu-west-1")
    aws.refuse(region="eu-west-1")
    usage = connect().read()
    assert usage.plans == {COMPUTE: None, M5: (2, 2)}
    assert [holding.used for holding in usage.holdings] == [None, 0, None]
    assert "eu-west-1" in usage.doubt_about(COMPUTE, clock.now)


def test_prices_are_not_needed(aws, connect):
    aws.account().plan(1).run(4, "m5.large")
    aws.refuse("pricing:GetProducts")
    usage = connect().read()
    assert usage.plans == {COMPUTE: (1, 0.7)}
    assert "pricing:GetProducts" in usage.notes[0]


def test_throttling_is_retried_and_then_reported(aws, connect, monkeypatch):
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    aws.account().plan(1)
    for action in ("ec2:DescribeInstances", "savingsplans:DescribeSavingsPlans", "sts:GetCallerIdentity"):
        aws.throttle(action, 2)
    assert connect(regions=[REGION]).read().plans == {COMPUTE: (1, 1)}
    aws.throttle("ec2:DescribeInstances", 100)
    assert "RequestLimitExceeded" in connect().read().error


def test_a_role_is_assumed_again_before_it_runs_out(aws, connect, clock):
    aws.account(OTHER).plan(1).run(1, "m5.large")
    for seconds, again in ((3600, False), (60, True)):
        aws.session_seconds = seconds
        source = connect(accounts=[{"roleArn": aws.account(OTHER).role}])
        assert not source.read().error
        assert ("AssumeRole" in asked(aws, source, clock, 60)) == again


def test_a_role_that_cant_be_assumed_is_named(aws, connect):
    other = aws.account(OTHER)
    other.external_id = "right"
    error = connect(accounts=[{"roleArn": other.role, "externalId": "wr0ng"}]).read().error
    assert all(part in error for part in (other.role, "sts:AssumeRole", "externalId"))
    assert "wr0ng" not in error


def test_credentials_for_another_account(connect):
    assert "but the credentials are for 111111111111" in connect({"accountId": OTHER}).read().error


def test_credentials_that_come_late(aws, connect, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    source = connect()
    assert "no AWS credentials" in source.read().error
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", aws.environment["AWS_ACCESS_KEY_ID"])
    assert not source.read().error


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("AWS_ENDPOINT_URL_EC2", "http://127.0.0.1:1", "Could not connect"),
        ("AWS_ENDPOINT_URL_EC2", "no url", "Invalid endpoint"),
        ("AWS_ACCESS_KEY_ID", "revoked", "InvalidClientTokenId"),
        ("AWS_REGION", "us west", "us west"),
    ],
)
def test_a_wrong_environment_is_part_of_the_reading(connect, monkeypatch, name, value, said):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setenv(name, value)
    assert said in connect().read().error


def test_a_missing_region_or_profile_is_an_input_error(connect, monkeypatch):
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(InputError, match="No AWS region"):
        connect()
    monkeypatch.setenv("AWS_PROFILE", "typo")
    with pytest.raises(InputError, match="typo"):
        connect({"region": REGION})


def test_cost_explorer_shows_what_fargate_takes_and_is_paid_once_a_day(aws, connect, clock):
    """Seen from EC2 alone, this plan is under half used. It is full."""
    clock.now -= clock.now % 86_400
    account = aws.account().plan(19.6).run(110, "m5.large")
    account.days = [Day(0, 19, 0.6), *[Day(8.25, 11.35, 0)] * 6, Day(8.25, 5, 6.35)]
    assert connect().read().plans[COMPUTE].remaining == pytest.approx(11.35)
    assert aws.count("ce:GetCostAndUsage") == 0
    for _restart in range(2):
        source = connect(costExplorer=True)
        for _pass in range(2):
            assert source.read().plans[COMPUTE].remaining == pytest.approx(0)
            clock.now += 60
    assert (aws.count("ce:GetSavingsPlansUtilization"), aws.count("ce:GetCostAndUsage")) == (1, 1)


def test_no_data_in_cost_explorer_is_not_zero(aws, connect, clock):
    aws.account().plan(1).plan(1, "m5")
    source = connect(costExplorer=True)
    assert source.read().plans == {COMPUTE: None, M5: (1, 1)}
    assert "GetSavingsPlansUtilization" not in asked(aws, source, clock, 1800)
    aws.account().days = [Day(0, 0.25, 0.75)]
    clock.now += 1800
    assert source.read().plans[COMPUTE] == (1, 0.75)


def test_an_empty_region_is_asked_a_dozen_times_an_hour_at_most(aws, connect, clock):
    aws.account().plan(1).run(1, "m5.large")
    source = connect()
    source.read()
    aws.calls.clear()
    for _ in range(60):
        clock.now += 60
        source.read()
    by_region = Counter(call.region for call in aws.calls if call.action.startswith("ec2:"))
    assert all(5 <= by_region[empty] <= 12 for empty in ("eu-west-1", "us-east-1"))
