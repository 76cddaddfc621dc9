"""The planner's overlays, judged by the model of Karpenter."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import catalog, config, pool
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.pricing import PriceList, estimate_prices
from veneer.savings.commitments.usage import (
    COMPUTE,
    REGIONAL,
    STALE_AFTER,
    Balance,
    Scope,
    Usage,
    family_plan,
    reservation,
)
from veneer.savings.planner import Observed, plan
from veneer.savings.steering.memory import ALREADY_WAITED
from veneer.scheduling.repricing import Repricing, conflicts

NAMES = ("a", "a-1", "b")
SPARE = Balance(400, 200)
FRESH = dict.fromkeys(STALE_AFTER, 0)
COMPUTE_ONLY = Usage(FRESH, {COMPUTE: SPARE})
EVERY_KIND = Usage(
    FRESH,
    {COMPUTE: SPARE, family_plan("m5"): SPARE, family_plan("c7g"): SPARE},
    {Scope(reservation("m5.large"), REGIONAL): SPARE, Scope(reservation("m5.xlarge"), "us-west-2a"): SPARE},
)
PRICES = PriceList(
    (p for p in estimate_prices(catalog()) if p.instance_type.endswith((".large", ".4xlarge"))), catalog()
)

matchers = st.sampled_from(
    [
        "kubernetes.io/arch=arm64",
        "kubernetes.io/arch=amd64 instance-cpu>4",
        "instance-family=m5,c7g",
        "instance-category!=m",
        "instance-generation>=7",
        "karpenter.sh/capacity-type=spot",
        "karpenter.sh/capacity-type=on-demand instance-category=c",
        "topology.kubernetes.io/zone=us-west-2a",
    ]
)
preference = st.builds("{} adjust={:+.1f}%".format, matchers, st.integers(-999, 2000).map(lambda n: n / 10))
one_pool = st.tuples(
    st.sampled_from(["spot", "on-demand", "spot on-demand"]), st.dictionaries(st.integers(1, 9), preference)
)
clusters = st.lists(one_pool, min_size=1, max_size=len(NAMES)).map(
    lambda drawn: [
        parse_nodepool(pool(name, f"capacity In {kinds}", "family In m5 c5 c7g m7g r7i", preferences=texts))
        for name, (kinds, texts) in zip(NAMES, drawn, strict=False)
    ]
)
some_names = st.lists(st.sampled_from(NAMES), unique=True, max_size=2)
configs = st.builds(
    lambda percent, selected, excluded, weight: config(
        overlays={
            "computeSavingsPlan": {
                "priceAdjustment": f"-{percent}%",
                "nodePoolSelector": {"names": selected},
            },
            "excludeNodePools": excluded,
            "weights": {"computeSavingsPlan": weight},
        }
    ),
    st.integers(1, 99),
    some_names,
    some_names,
    st.sampled_from([10, 31, 9991]),
)


def planned(settings, pools, usage):
    result = plan(settings, catalog(), Observed(0, pools, usage=usage), ALREADY_WAITED)
    assert result.problems == []
    return list(result.overlays.values())


@settings(max_examples=150)
@given(configs, clusters)
def test_no_two_planned_overlays_conflict(settings, pools):
    overlays = planned(settings, pools, EVERY_KIND)
    assert sum(overlay.owner is None for overlay in overlays) == 5
    assert conflicts(overlays, pools, catalog()) == {}


@settings(max_examples=150)
@given(configs, clusters)
def test_on_demand_prices_keep_their_order_when_the_compute_overlay_comes(settings, pools):
    compute = settings.overlays.compute_savings_plan
    for each in pools:
        before, after = (
            {
                (o.instance.name, o.capacity_type, o.zone): o.price
                for o in Repricing(each, catalog(), planned(settings, pools, usage)).offerings(PRICES)
            }
            for usage in (Usage(FRESH), COMPUTE_ONLY)
        )
        selected = each.name in (compute.node_pool_selector.names or NAMES)
        covered = selected and each.name not in settings.overlays.exclude_node_pools
        factor = 1 + float(compute.price_adjustment) / 100 if covered else 1
        # Every on-demand price is scaled alike, which is more than keeping their order.
        assert after == pytest.approx(
            {key: price * (factor if key[1] == "on-demand" else 1) for key, price in before.items()}
        )


def test_without_composed_overlays_the_order_would_change():
    each = parse_nodepool(
        pool("a", "capacity In on-demand", preferences={1: "instance-family=r7i adjust=-60%"})
    )
    overlays = planned(config(), [each], COMPUTE_ONLY)

    def cheapest(overlays):
        return min(
            Repricing(each, catalog(), overlays).offerings(PRICES), key=lambda o: o.price
        ).instance.family

    assert cheapest(overlays) == "r7i"
    assert cheapest(overlay for overlay in overlays if overlay.weight <= 10) != "r7i"
