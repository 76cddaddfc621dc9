"""What Cost Explorer adds: the use that can't be seen, and a check on Veneer's own figures."""

import json

import pytest

from dev.aws.account import Day
from dev.aws.spend import ReservedDay
from dev.cluster.lumina import ACCOUNT, REGION
from veneer.savings.commitments.usage import COMPUTE

OTHER = "222222222222"
DAY = 86_400


@pytest.fixture
def exploring(connect):
    return lambda **more: connect(costExplorer=True, regions=[REGION], **more)


def room(source):
    return (balance := source.read().plans[COMPUTE]) and pytest.approx(balance.remaining)


def test_a_plan_that_was_renewed_today_goes_by_its_predecessors_days(aws, exploring, clock):
    old, _ = aws.account().plan(4, state="retired", ends=clock.now - 60).plan(4).plans
    aws.account().days_by_plan = {old["savingsPlanArn"]: [Day(0, 3, 1)]}
    assert room(exploring()) == 1


def test_without_an_answer_the_last_figure_or_the_setting_stands_in(aws, exploring, clock):
    account = aws.account().plan(4)
    assert "unseenDollars can stand in" in exploring().read().doubt_about(COMPUTE, clock.now)
    assert room(exploring(unseenDollars=0.5)) == 3.5
    account.days = [Day(0, 3, 1)]
    clock.now += 3600
    assert room(exploring()) == 1
    account.plans, account.days = [], []
    account.plan(5)
    assert room(exploring(unseenDollars=0.5)) == 2


def test_a_dedicated_host_draws_on_a_plan(aws, connect, exploring):
    """An m5 host costs $5.28 an hour, and the plan pays 75% of that."""
    account = aws.account().plan(4.46).allocate("m5").run(3, "m5.large", tenancy="host")
    account.allocate("m5", HostReservationId="hr-1").allocate("m5", OwnerId=OTHER).allocate(
        "c5", State="released"
    )
    account.days = [Day(0, 0, 0.5, by_hosts=3.96)]
    assert room(connect()) == room(exploring()).expected == 0.5
    aws.refuse("ec2:DescribeHosts")
    assert room(exploring()) == 0.5
    assert "Allow ec2:DescribeHosts" in connect().read().notes[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda kept: "{",
        lambda kept: json.dumps(kept | {"answer": ["a", "list"]}),
        lambda kept: json.dumps(kept | {"due": "soon"}),
        lambda kept: json.dumps(
            kept | {"answered": kept["answered"] + 9 * DAY, "due": kept["due"] + 9 * DAY}
        ),
    ],
    ids=["cut short", "another shape", "another type", "from the future"],
)
def test_a_kept_answer_that_cant_be_right_is_asked_again(aws, exploring, tmp_path, damage):
    aws.account().plan(4).days = [Day(0, 1, 3)]
    assert room(exploring()) == 3
    for path in (tmp_path / "cache/veneer").glob("costs-*"):
        path.write_text(damage(json.loads(path.read_text())))
    aws.account().days = [Day(0, 2, 2)]
    assert room(exploring()) == 2


def test_the_management_account_answers_for_all(aws, exploring):
    aws.organization = "o-a1b2c3d4e5"
    aws.account().days = [Day(0, 1, 3)]
    aws.account(OTHER).plan(4)
    assert room(exploring(memberRole="veneer")) == 3
    assert [call.account for call in aws.calls if call.action.startswith("ce:")] == [ACCOUNT] * 2


def test_doctor_compares_the_last_settled_day_with_the_bill(aws, exploring, clock):
    def results():
        return [(r.status, r.detail) for r in exploring().check() if r.check == "aws-accuracy"]

    account = aws.account().plan(1).plan(1.2, "m5").reserve(10, "c5.large").run(5, "c5.large")
    compute, family = (plan["savingsPlanArn"] for plan in account.plans)
    account.days_by_plan = {compute: [Day(0.049, 0, 0.951)], family: [Day(0.972, 0, 0.228)]}
    account.spend.reserved = [ReservedDay(10, 5.51, 0.04)]
    assert [status for status, _ in results()] == ["skipped"] * 3
    today, reconciler = clock.now, exploring(unseenDollars=0)
    for hour in range(20):
        clock.now = (today // DAY - 2) * DAY + hour * 3600
        account.run(10 if hour in (0, 10) else 0, "m5.large")  # half of the m5 plan, and then all of it
        reconciler.read()
    clock.now = today
    (for_compute, _), (for_family, too_low), (for_ris, too_high) = results()
    assert (for_compute, for_family, for_ris) == ("ok", "warning", "warning")
    assert "as 81.0% used, but Veneer worked out 75.0%. So Veneer sees room that isn't there" in too_low
    assert "as 44.9% used, but Veneer worked out 50.0%. So Veneer leaves room unused" in too_high


def test_the_day_that_settles_at_midnight_is_asked_for_then(aws, exploring, clock):
    aws.account().plan(1).days = [Day(0.2, 0, 0.8), Day(0.7, 0, 0.3)]
    clock.now = clock.now // DAY * DAY - 60
    for billed in ("20.0% used", "70.0% used"):
        [result] = (each for each in exploring().check() if each.check == "aws-accuracy")
        assert billed in result.detail
        clock.now += 120


@pytest.mark.parametrize(("billed", "status"), [(0.35, "ok"), (0.351, "warning"), (0.249, "warning")])
def test_five_points_are_allowed(aws, exploring, clock, billed, status):
    aws.account().plan(1.2, "m5").run(6, "m5.large").days = [Day(billed, 0, 1 - billed)]
    today, reconciler = clock.now, exploring()
    for hour in range(20):
        clock.now = (today // DAY - 2) * DAY + hour * 3600
        reconciler.read()
    clock.now = today
    assert [each.status for each in exploring().check() if each.check == "aws-accuracy"] == [status]
