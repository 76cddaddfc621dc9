"""The size to buy, against the formula for an hour's cost."""

import csv
import gzip
import os
from collections import Counter
from pathlib import Path
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dev.cluster.lumina import REGION
from tests.builders import catalog
from tests.fleets import NOW, reading
from veneer.errors import InputError
from veneer.savings.accounting.advice import advice_for, cautions
from veneer.savings.accounting.demand import UNKNOWN_FAMILY, Family, Load, PastUse
from veneer.savings.accounting.held import held_beside
from veneer.savings.accounting.shares import Given, Shares
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.usage import Usage
from veneer.times import DAY

WEEK = 168
NOTHING_HELD = Usage()
loads = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=1, max_size=30)
shares = st.integers(1, 99).map(lambda percent: percent / 100)


def past(**families):
    """Each is the on-demand use by hour, or a pair of that and the spot use."""
    pairs = {name: use if isinstance(use, tuple) else (use, [0] * len(use)) for name, use in families.items()}
    named = {UNKNOWN_FAMILY if name == "all" else Family(name): Load(*use) for name, use in pairs.items()}
    return PastUse(range(len(next(iter(named.values())).spot)), named, "a test")


def advised(history, usage=NOTHING_HELD, without=(), rate=0.75, spot=0.4):
    prices = Valuation(usage, catalog())
    terms = Shares(Given(rate, 0.6, spot), {}, usage, prices, {})
    return advice_for(history, held_beside(usage, without, history, terms, prices, REGION, NOW), terms)


def sizes(*arguments, **more):
    return {each.target.family or "compute": round(each.covers, 6) for each in advised(*arguments, **more)}


def ending(usage, days):
    return usage._replace(holdings=tuple(h._replace(ends=NOW + days * DAY) for h in usage.holdings))


def queued(usage, days):
    return tuple(h._replace(starts=NOW + days * DAY, used=None) for h in usage.holdings)


@given(loads, shares, shares)
def test_no_size_costs_less_than_the_advised_one(hours, rate, spot):
    def cost(c):
        return fmean(rate * c + max(0, d - c) + spot * max(0, s - max(0, c - d)) for d, s in hours)

    [advice] = advised(past(all=tuple(map(list, zip(*hours, strict=True)))), rate=rate, spot=spot)
    assert cost(advice.covers) == pytest.approx(min(map(cost, range(41))))
    assert advice.saving == pytest.approx(cost(0) - cost(advice.covers))


def test_use_that_tolerates_spot_is_no_reason_to_buy():
    assert sizes(past(all=([40] * 9, [60] * 9))) == {"compute": 40}


def test_it_says_the_use_and_how_far_demand_may_fall():
    [advice] = advised(past(all=[5] + [10] * 9))
    assert (advice.covers, advice.commitment, advice.utilization) == (10, 7.5, 0.95)
    assert advice.may_fall == 0.21  # 9.5 falls to the 7.5 that it costs at 21.05%


def test_a_purchase_on_top_of_others_takes_the_whole_fall():
    [advice] = advised(past(all=[100] * 9), reading(compute=60))
    assert (advice.covers, advice.may_fall) == (pytest.approx(20), 0.05)


def test_plans_that_are_held_queued_or_about_to_end():
    history, held = past(all=[100] * 9), reading(compute=30)  # it covers 40
    assert sizes(history, ending(held, 200)) == {"compute": 60}
    assert sizes(history, ending(held, 20)) == sizes(history, held, ["Compute"]) == {"compute": 100}
    assert sizes(history, held._replace(upcoming=queued(held, 90))) == {"compute": 20}
    assert sizes(history, ending(held, 90)._replace(upcoming=queued(held, 90))) == {"compute": 60}
    with pytest.raises(InputError, match=r'"m5" names no commitment\. Use compute'):
        sizes(history, held, ["m5"])


def test_ris_that_end_leave_their_instances_to_a_plan():
    history, ris = past(m5=[10] * 9), reading(ris={"m5.xlarge": 8}, running={"m5.xlarge": 5})
    assert sizes(history, ris) == {"compute": 10, "m5": 10}
    assert sizes(history, ending(ris, 3)) == {"compute": 11, "m5": 11}


def test_family_plans_buy_less_than_one_plan_where_use_moves_between_families():
    assert sizes(past(m5=[10, 2] * 9, c5=[0, 8] * 9)) == {"compute": 10, "m5": 2}


def test_family_plans_never_idle_a_compute_plan_that_is_held():
    found = sizes(past(m5=[30] * 9, c5=[20] * 9), reading(compute=30))
    assert found == {"compute": 10, "m5": 10}


def test_a_family_plan_covers_only_its_family():
    assert sizes(past(m5=[4] * 9, c5=[20] * 9), reading(plans={"m5": 6})) == {"compute": 20, "c5": 20}


def test_the_back_test_never_sees_the_hours_that_it_is_tried_on():
    history = past(all=[100] * 3 * WEEK + [50] * WEEK)
    advice = advised(history, rate=0.7)
    assert advice[0].backtest == (3 * WEEK, WEEK, 100, 0.5, pytest.approx(-20), pytest.approx(15))
    assert "lost money" in next(cautions(history, advice))


def test_a_short_history_is_not_tested_and_it_says_so():
    advice = advised(history := past(all=[9] * (2 * WEEK - 1)))
    assert advice[0].backtest is None
    assert "too short" in next(cautions(history, advice))


@pytest.fixture(scope="module")
def shaved_ice():
    """The paper is from ICPE 2025. The data is Snowflake-Labs/shavedice-dataset (Snowflake, CC BY 4.0)."""
    if not os.environ.get("VENEER_REFERENCE_DIR"):
        pytest.skip("needs VENEER_REFERENCE_DIR")
    by_hour = Counter()
    with gzip.open(Path(os.environ["VENEER_REFERENCE_DIR"], "data/shaved-ice-hourly.csv.gz"), "rt") as file:
        for hour, _, _, use in csv.reader(line for line in file if "2024-01-07" <= line < "2024-01-21"):
            by_hour[hour] += float(use)
    peak = max(by_hour.values())
    return [100 * by_hour[hour] / peak for hour in sorted(by_hour)]


def test_it_finds_the_best_level_of_shaved_ice(shaved_ice):
    [advice] = advised(past(all=shaved_ice), rate=1 / 2.1)
    # 336 hours are exactly 160 times 2.1, so every level between two neighbouring hours costs the same.
    assert advice.covers == pytest.approx(77.44, abs=0.02)
    assert advice.cost(advice.covers) == pytest.approx(advice.cost(77.44), abs=1e-9)


def test_what_it_costs_to_count_spot_tolerant_use_as_demand(shaved_ice):
    split = [0.4 * use for use in shaved_ice], [0.6 * use for use in shaved_ice]
    [right], [naive] = (advised(past(all=use), rate=0.72, spot=0.38) for use in (split, shaved_ice))
    assert naive.covers / right.covers == pytest.approx(2.25, abs=0.005)
    assert right.cost(naive.covers) / right.cost(right.covers) == pytest.approx(1.29, abs=0.005)
