import pytest

from tests.builders import catalog, overlay, pool, requirement
from tests.launches import deployment, launch

ROWS = ("m5.large on-demand 0.10", "m5.large spot 0.04", "m5.xlarge on-demand 0.20", "m5.xlarge spot 0.11")


def discount(percent, *requirements):
    return overlay("plan", "capacity In on-demand", *requirements, weight=10, priceAdjustment=f"-{percent}%")


def chosen(*given, **more):
    selection = launch(*given, **more).selection
    return selection.capacity_type, selection.strategy, [o.instance.name for o in selection.candidates]


def test_spot_wins_without_its_offerings_that_are_dearer_than_on_demand():
    assert chosen(pool("a", "capacity In on-demand spot"), rows=ROWS) == (
        "spot",
        "price-capacity-optimized",
        ["m5.large"],
    )


def test_a_spot_only_pool_keeps_dear_spot():
    assert chosen(pool("a", "capacity In spot"), rows=ROWS)[2] == ["m5.large", "m5.xlarge"]


def test_on_demand_goes_by_lowest_price():
    assert chosen(pool("a", "capacity In on-demand"), rows=ROWS) == (
        "on-demand",
        "lowest-price",
        ["m5.large", "m5.xlarge"],
    )


@pytest.mark.parametrize(
    ("percent", "expected"),
    [(50, ("spot", "capacity-optimized-prioritized")), (61, ("on-demand", "prioritized"))],
)
def test_a_discount_must_undercut_every_spot_offering(percent, expected):
    assert chosen(pool(), discount(percent), rows=ROWS)[:2] == expected


def test_spot_wins_a_tie():
    assert chosen(pool(), rows=["m5.large on-demand 1", "m5.large spot 1"])[0] == "spot"


def test_an_overlay_that_the_pool_cannot_use_still_changes_the_strategy():
    assert (
        chosen(pool("a", "capacity In spot"), discount(50), rows=ROWS)[1] == "capacity-optimized-prioritized"
    )


def test_an_overlay_on_a_type_that_is_too_small_changes_nothing():
    found = chosen(pool(), discount(99, "size In large"), workload=deployment(cpu="3"), rows=ROWS)
    assert found == ("spot", "price-capacity-optimized", ["m5.xlarge"])


def test_a_reservation_comes_first_at_any_price():
    assert chosen(pool(), rows=[*ROWS, "m5.2xlarge reserved 9"])[::2] == ("reserved", ["m5.2xlarge"])


def test_metal_and_accelerators_go_only_if_nothing_ordinary_is_left():
    rows = ["m5.metal spot 1", "g5.xlarge spot 2", "m5.large spot 3"]
    assert chosen(pool(), rows=rows)[2] == ["m5.large"]
    assert chosen(pool(), rows=rows[:2])[2] == ["m5.metal", "g5.xlarge"]


def test_min_values_skips_both_filters():
    flexible = pool("a", requirement("family Exists", minValues=1))
    assert chosen(flexible, discount(99), rows=[*ROWS, "m5.metal spot 1"])[2] == [
        "m5.large",
        "m5.xlarge",
        "m5.metal",
    ]


def test_the_600_cheapest_reach_the_provider_and_60_reach_ec2():
    selection = launch(pool()).selection
    assert (len(selection.left["claim"]), len(selection.candidates)) == (600, 60)


def test_the_cut_to_600_comes_before_the_filters_and_decides_the_strategy():
    ordinary = [t.name for t in catalog().members(catalog().all & ~catalog().exotic) if t.vcpus > 2][:600]
    rows = [
        *(f"{name} on-demand 2" for name in ordinary[:-1]),
        f"{ordinary[-1]} on-demand 9",
        "m5.metal on-demand 1",
    ]
    selection = launch(pool(), discount(1, f"type In {ordinary[-1]}"), rows=rows).selection
    assert (len(selection.left["ordinary"]), selection.strategy) == (599, "lowest-price")


def test_the_cut_to_60_can_break_min_values():
    assert launch(pool("a", requirement("type Exists", minValues=60))).unmet_min_values is None
    assert launch(pool("a", requirement("type Exists", minValues=61))).unmet_min_values.min_values == 61
