import pytest

from tests.builders import catalog, overlay, pool
from veneer.explain.price_metric import list_prices
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import Status, parse_overlay
from veneer.karpenter.pricing import estimate


def recovered(value, *overlays, kind="on-demand", status=None):
    sample = {"instance_type": "m5.large", "capacity_type": kind, "zone": "a"}, value
    parsed = [parse_overlay(each)._replace(status=status or Status()) for each in overlays]
    pools = [parse_nodepool(pool(name)) for name in ("z", "a")]
    return [
        (round(p.dollars, 9), p.estimated) for p in list_prices([sample, sample], parsed, pools, catalog())
    ]


@pytest.mark.parametrize(("change", "shown"), [("-50%", 0.05), ("+20%", 0.12), ("-0.03", 0.07), ("+1", 1.1)])
def test_an_overlay_is_taken_out(change, shown):
    assert recovered(shown, overlay("o", priceAdjustment=change)) == [(0.1, False)]


def test_an_overlay_elsewhere_is_not():
    assert recovered(0.1, overlay("o", "zone In b", priceAdjustment="-50%")) == [(0.1, False)]


def test_where_pools_disagree_the_last_by_name_is_assumed_and_marked():
    a, z = (overlay(name, f"pool In {name}", priceAdjustment="-50%") for name in "az")
    assert recovered(0.05, z) == [(0.1, True)]
    assert recovered(0.05, a) == [(0.05, True)]
    assert recovered(0.05, a, z) == [(0.1, False)]


@pytest.mark.parametrize(
    ("spec", "shown"),
    [({"price": "7"}, 7), ({"priceAdjustment": "-100%"}, 0), ({"priceAdjustment": "-5"}, 0)],
)
def test_a_price_that_an_overlay_erased_is_estimated(spec, shown):
    assert recovered(shown, overlay("o", **spec)) == [
        (round(estimate(catalog().by_name["m5.large"]), 9), True)
    ]


@pytest.mark.parametrize("status", [Status("uid"), Status("uid", valid=False, evaluated=True)])
def test_an_overlay_that_karpenter_did_not_apply_is_left_in(status):
    assert recovered(0.1, overlay("o", priceAdjustment="-50%"), status=status) == [(0.1, False)]


@pytest.mark.parametrize(
    ("value", "kind"),
    [(0, "reserved"), (0, "spot"), (float("nan"), "spot"), (float("inf"), "spot"), (1, "odd")],
)
def test_what_is_no_price_is_skipped(value, kind):
    assert recovered(value, overlay("o", priceAdjustment="-50%"), kind=kind) == []
