import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from veneer.karpenter.fields import SchemaError
from veneer.scheduling.budgets import DRIFTED, EMPTY, REASONS, allowed, outlook, parse_budgets
from veneer.scheduling.cron import parse_schedule
from veneer.times import format_timestamp, parse_timestamp

MONDAY = parse_timestamp("2026-03-02T00:00:00Z")
HOUR = 3600


def budgets(*listed):
    return parse_budgets({"disruption": {"budgets": list(listed)}})


def window(nodes, schedule, duration, **more):
    return {"nodes": nodes, "schedule": schedule, "duration": duration, **more}


@pytest.mark.parametrize(
    ("schedule", "hit"),
    [
        ("@daily", "2026-03-03T00:00"),
        (" @weekly ", "2026-03-08T00:00"),
        ("30 9 ? * WED-fri", "2026-03-04T09:30"),
        ("50/5 +1 * * *", "2026-03-02T01:50"),
        ("0 0 20 * thu", "2026-03-05T00:00"),  # either kind of day
        ("0 0 */1 * thu", "2026-03-05T00:00"),
        ("0 0 */2 * thu", "2026-03-03T00:00"),  # with a step, it is no longer a star
        ("0 0 29 feb *", "2028-02-29T00:00"),
        ("1,,2 *-3-4 * * *", "2026-03-02T00:01"),
        ("@every 90m", "2026-03-02T01:30"),
    ],
)
def test_the_next_hit(schedule, hit):
    assert format_timestamp(parse_schedule(schedule).after(MONDAY)) == f"{hit}:00Z"


@pytest.mark.parametrize(
    ("schedule", "reason"),
    [
        ("0 1 * * sat-sun", "runs backwards: Sunday is 0"),
        ("0 22-4 * * *", "runs backwards"),
        ("0 1 * * 7", r"no day of the week \(0 to 6\)"),
        ("0 1 L * *", "no day of the month"),
        ("0 0 1 * * *", "has 6"),
        ("*/0 * * * *", "positive"),
        ("1/2/3 * * * *", "not a range"),
        ("CRON_TZ=Europe/Oslo 0 1 * * *", "UTC"),
        ("@dailyish", "descriptor"),
    ],
)
def test_one_unreadable_schedule_stops_every_reason(schedule, reason):
    with pytest.raises(ValueError, match=reason):
        parse_schedule(schedule)
    assert allowed(budgets(window("5", schedule, "1h", reasons=[EMPTY])), DRIFTED, 10, MONDAY) == 0


def test_the_tightest_active_budget_for_the_reason_counts():
    mixed = budgets({"nodes": "25%"}, window("1", "0 9 * * *", "8h", reasons=[DRIFTED]))
    at = [allowed(mixed, DRIFTED, 10, MONDAY + seconds) for seconds in (9 * HOUR - 1, 9 * HOUR, 17 * HOUR)]
    assert at == [3, 1, 3]
    assert allowed(mixed, EMPTY, 10, MONDAY + 10 * HOUR) == 3


def test_defaults():
    assert allowed(parse_budgets({}), DRIFTED, 11, MONDAY) == allowed(budgets({}), DRIFTED, 11, MONDAY) == 2
    assert allowed(budgets(), DRIFTED, 11, MONDAY) == 11
    assert allowed(budgets({"nodes": "0", "reasons": []}), DRIFTED, 11, MONDAY) == 11


def test_a_date_that_never_comes_is_always_active():
    never = budgets(window("0", "0 0 30 2 *", "1h"))
    assert allowed(never, DRIFTED, 10, MONDAY) == 0
    assert outlook(never).frozen == REASONS


@pytest.mark.parametrize("budget", [{"nodes": 1}, {"nodes": "a"}, {"schedule": "@daily"}, "10%"])
def test_what_the_schema_refuses_is_named(budget):
    with pytest.raises(SchemaError, match=r"spec.disruption.budgets\[0\]"):
        budgets(budget)


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([{"nodes": "10%"}, window("0", "0 9 * * mon-fri", "8h")], ((), (), ())),
        ([window("0", "0 7 * * *", "24h")], (REASONS, (), ())),
        ([window("0", "0 7 * * *", "23h59m"), {}], ((), (), ())),
        ([window("0", "@monthly", "744h")], (REASONS, (), ())),
        ([window("0", "@monthly", "720h")], ((), REASONS, ())),
        ([window("2", "0 1 * * sun", "4h", reasons=[DRIFTED])], ((), (DRIFTED,), ())),
        ([{"nodes": "0"}, window("2", "0 1 * * sun", "4h")], (REASONS, (), (1,))),
        ([{}, window("0", "0 0 * * *", "6h"), window("2", "0 1 * * *", "4h")], ((), (), (2,))),
    ],
)
def test_outlook(listed, expected):
    assert outlook(budgets(*listed)) == expected


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 23), st.sampled_from(["*", "1-5", "0,6"]), st.integers(0, 80))))
def test_the_outlook_agrees_with_asking_every_hour(windows):
    closed = budgets(*(window("0", f"0 {hour} * * {days}", f"{hours}h") for hour, days, hours in windows))
    opens = any(allowed(closed, DRIFTED, 5, MONDAY + hour * HOUR) for hour in range(168))
    assert bool(outlook(closed).frozen) is not opens
