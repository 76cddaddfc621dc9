"""What cover pools save, and the counter that adds it up."""

import pytest
from prometheus_client import CollectorRegistry

from tests.builders import catalog, pool
from tests.fleets import NOW, cluster, cover_of, nodes, reading
from veneer.reconciler.gauges import Instruments
from veneer.reconciler.saved_metrics import SavedMetrics
from veneer.savings.accounting.saved import saving_per_hour

COVER = "web--1-compute"
SPOT_POOL = pool("web", "family In m5", "capacity In spot on-demand")


def covered(usage, parent=SPOT_POOL, number=4, name="m5.xlarge"):
    return cluster(usage, [parent, cover_of("web")], nodes(COVER, number, name)).observed


def saving(*arguments, **more):
    return saving_per_hour(covered(*arguments, **more), catalog())[COVER]


def test_a_covered_node_saves_what_spot_would_have_cost():
    assert saving(reading(compute=1, running={"m5.xlarge": 4})) == pytest.approx(4 * 0.08)


@pytest.mark.parametrize(("others", "nodes_worth"), [(0, 4), (2, 2), (4, 0), (9, 0)])
def test_only_the_part_that_others_would_leave_idle_counts(others, nodes_worth):
    usage = reading(compute=4 * 0.15, running={"m5.xlarge": 4 + others})
    assert saving(usage) == pytest.approx(nodes_worth * 0.08)


def test_an_on_demand_parent_would_have_bought_its_cheapest_type():
    usage = reading(plans={"m5": 1}, running={"m5.xlarge": 4})
    parent = pool("web", "family In m5 m6a m6g c5", "size In xlarge", "capacity In on-demand")
    assert saving(usage, parent) == pytest.approx(4 * 0.18)  # m6a: c5 lacks the memory, and m6g is arm64


def test_memory_that_the_parents_pods_have_no_use_for_saves_nothing():
    usage = reading(plans={"m5": 1}, running={"m5.xlarge": 4})
    parent = pool("web", "family In c5 m5", "capacity In spot on-demand")
    claims = [*nodes(COVER, 4), *nodes("web", 1, "c5.xlarge", "spot")]
    observed = cluster(usage, [parent, cover_of("web")], claims).observed
    assert saving_per_hour(observed, catalog())[COVER] == pytest.approx(4 * usage.spot_prices["c5.xlarge"])


def test_a_node_that_is_still_starting_saves_nothing():
    starting = [node._replace(initialized=False) for node in nodes(COVER, 4)]
    observed = cluster(reading(compute=1, running={"m5.xlarge": 4}), [SPOT_POOL, cover_of("web")], starting)
    assert saving_per_hour(observed.observed, catalog()) == {COVER: 0}


def test_nothing_is_saved_where_the_parent_would_have_been_covered_too():
    usage = reading(plans={"m5": 1}, running={"m5.xlarge": 4})
    assert saving(usage, pool("web", "family In m5", "capacity In on-demand")) == 0


def test_ris_count_in_other_sizes():
    usage = reading(ris={"m5.large": 6}, running={"m5.xlarge": 4})
    assert saving(usage) == pytest.approx(3 * 0.08)


def test_figures_in_doubt_and_ended_plans_save_nothing():
    usage = reading(compute=1, running={"m5.xlarge": 4})
    assert saving(usage._replace(refreshed=dict.fromkeys(usage.refreshed, NOW - 9000))) == 0
    assert saving(usage._replace(holdings=(usage.holdings[0]._replace(ends=NOW - 1),))) == 0


def test_the_counter_adds_only_the_time_in_which_it_leads():
    metrics = SavedMetrics(Instruments(registry := CollectorRegistry()))
    observed = covered(reading(compute=1, running={"m5.xlarge": 4}))
    of_nodes = {"instance_type": "m5.xlarge", "region": "here", "parent_capacity_type": "spot"}

    def after(seconds, leading=True):
        metrics.advance(observed._replace(now=NOW + seconds), catalog(), "here", leading)
        return (
            registry.get_sample_value("veneer_saved_dollars_total", {"nodepool": COVER}) * 3600 / 0.32,
            registry.get_sample_value("veneer_cover_nodes", {"nodepool": COVER, **of_nodes}),
        )

    seen = [after(0), after(1), after(60), after(90, leading=False), after(300), after(330)]
    assert [(round(seconds), number) for seconds, number in seen] == [
        *((0, 4), (1, 4), (60, 4)),
        *((60, None), (60, 4), (90, 4)),
    ]
