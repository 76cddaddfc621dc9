import pytest

from tests.builders import catalog, overlay, pool
from tests.launches import prices
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import parse_overlay
from veneer.scheduling.repricing import Repricing, conflicts

ROWS = ("m5.large on-demand 1", "m5.large spot 0.5", "c5.large on-demand 2")


def priced(manifest, *overlays, rows=ROWS):
    repricing = Repricing(parse_nodepool(manifest), catalog(), map(parse_overlay, overlays))
    return {
        f"{o.instance.name} {o.capacity_type} {o.zone}".strip(): o.price
        for o in repricing.offerings(prices(*rows))
    }


def dropped(*overlays, pools=None):
    return conflicts(map(parse_overlay, overlays), [parse_nodepool(p) for p in pools or [pool()]], catalog())


def half(name, *requirements, weight=1):
    return overlay(name, *requirements, weight=weight, priceAdjustment="-50%")


def test_the_highest_weight_alone_prices_an_offering():
    high = overlay("high", "family In m5", "capacity In on-demand", weight=2, priceAdjustment="+0.25")
    assert priced(pool(), half("low"), high) == {
        "m5.large on-demand": 1.25,
        "m5.large spot": 0.25,
        "c5.large on-demand": 1,
    }


def test_an_overlay_without_a_price_hides_none():
    devices = overlay("devices", weight=9, capacity={"example.com/fuse": "1"})
    assert priced(pool("a", "family In c5"), devices, half("low")) == {"c5.large on-demand": 1}


def test_overlays_see_the_pools_name_and_labels_but_not_its_requirements():
    manifest = pool("a", "family In c5", "example.com/team In x", labels={"example.com/tier": "web"})
    assert priced(manifest, half("o", "pool In a", "example.com/tier In web")) == {"c5.large on-demand": 1}
    assert priced(manifest, half("o", "example.com/team In x")) == {"c5.large on-demand": 2}


def test_a_zonal_overlay_splits_a_price_that_names_no_zone():
    found = priced(pool("a", "family In c5"), half("o", "zone In a"))
    assert found == {"c5.large on-demand": 2, "c5.large on-demand a": 1}


def test_a_zones_own_price_wins_and_other_zones_are_left_out():
    rows = ("c5.large spot 2", "c5.large spot 3 a", "c5.large spot 1 c")
    assert priced(pool("a", "zone In a b"), rows=rows) == {"c5.large spot a": 3, "c5.large spot b": 2}


def test_of_equal_weights_the_earlier_name_is_dropped():
    assert dropped(half("a", "family In m5 c5"), half("b", "family In m5")) == {"a": "b"}


def test_a_conflict_counts_on_types_that_no_pool_launches_and_under_a_higher_weight():
    overlays = half("a", "family In m5"), half("b", "family In m5"), half("top", weight=5)
    assert dropped(*overlays, pools=[pool("p", "family In c5")]) == {"a": "b"}


def test_a_dropped_overlay_drops_no_other():
    assert dropped(half("a", "family In c5"), half("b", "family In m5 c5"), half("c", "family In m5")) == {
        "b": "c"
    }


@pytest.mark.parametrize(
    "key",
    [
        "family In m5|family In c5",
        "zone In a|zone In b",
        "capacity In spot|capacity In on-demand",
        "pool In p|pool In q",
    ],
)
def test_overlays_that_share_no_offering_do_not_conflict(key):
    one, other = key.split("|")
    assert dropped(half("a", one), half("b", other), pools=[pool("p"), pool("q")]) == {}


def test_capacity_conflicts_only_over_the_same_resource():
    a, b, c = (
        overlay(n, weight=1, capacity={r: "1"}) for n, r in zip("abc", ("x/1", "x/1", "x/2"), strict=True)
    )
    assert dropped(a, b, c, half("d")) == {"a": "b"}
