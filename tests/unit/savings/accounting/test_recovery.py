"""What one cluster, or a fleet, could recover."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import pool
from tests.fleets import NOW, cluster, nodes, reading
from tests.judging import annotated
from veneer.savings.accounting.review import review

WEB = pool("web", "family In m5 m6a", "capacity In spot on-demand")
OTHER = "222222222222"


def on_spot(usage, number, context, **more):
    return cluster(usage, [WEB], nodes("web", number, capacity="spot"), context, **more)


def reviewed(*members):
    return review(members, {}, True, NOW)


def test_twelve_clusters_share_one_idle_plan():
    usage = reading(compute=1.5)  # ten m5.xlarge
    alone = reviewed(on_spot(usage, 10, "one"))
    fleet = reviewed(*(on_spot(usage, 10, f"c{number}") for number in range(12)))
    assert fleet.money.idle == alone.money.idle == 1.5
    assert fleet.recovered() == pytest.approx(alone.recovered()) == pytest.approx(10 * 0.08)
    assert fleet.recovered("c3") == pytest.approx(10 * 0.08 / 12)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 12), min_size=1, max_size=4), *[st.integers(0, 5)] * 3)
def test_what_is_taken_and_what_stays_add_up_to_what_is_idle(sizes, compute, family, ris):
    usage = reading(compute / 2, {"m5": family / 2, "c5": 1}, {"m5.large": ris})
    found = reviewed(*(on_spot(usage, size, f"c{index}") for index, size in enumerate(sizes)))
    taken = sum(map(found.taken, found.contexts))
    assert taken + sum(each.dollars for each in found.outlook.stranded) == pytest.approx(found.money.idle)
    assert found.recovered() <= sum(sizes) * 0.08 + 1e-9


def test_accounts_that_share_nothing_add_up():
    ours = on_spot(reading(compute=0.3)._replace(uncovered=1), 10, "ours")
    theirs = reading(compute=0.6, account=OTHER)._replace(uncovered=2)
    found = reviewed(ours, on_spot(theirs, 10, "theirs", aws={"accountId": OTHER}))
    assert (found.money.idle, found.usage.uncovered) == (0.9, 3)
    assert [found.recovered(name) for name in ("ours", "theirs")] == pytest.approx([2 * 0.08, 4 * 0.08])


def test_spend_that_two_clusters_both_see_counts_once():
    usage = reading(compute=0.3, running={"m5.xlarge": 5})
    assert reviewed(on_spot(usage, 1, "a"), on_spot(usage, 1, "b")).usage.uncovered == pytest.approx(3 * 0.2)


def test_an_uncovered_instance_belongs_to_one_cluster():
    usage = reading(plans={"m5": 9}, running={"m6a.xlarge": 3})
    found = reviewed(*(cluster(usage, [WEB], nodes("web", 3, "m6a.xlarge"), name) for name in "ab"))
    assert found.recovered() == pytest.approx(3 * 0.18)


def test_a_cluster_whose_figures_are_in_doubt_is_left_out_and_named():
    usage = reading(compute=1.5)
    found = reviewed(on_spot(usage._replace(error="No answer."), 9, "down"), on_spot(usage, 2, "up"))
    assert (found.contexts, found.left_out) == (["up"], {"down": "No answer."})
    assert found.recovered() == pytest.approx(2 * 0.08)


def test_two_contexts_for_one_cluster_count_once():
    stored = WEB | {"metadata": {"name": "web", "uid": "1234"}}
    usage, claims = reading(compute=9), nodes("web", 2, capacity="spot")
    found = reviewed(*(cluster(usage, [stored], claims, name) for name in ("admin", "viewer")))
    assert (found.contexts, found.recovered()) == (["admin"], pytest.approx(2 * 0.08))
    assert "Context viewer" in found.usage.notes[-1]


def test_room_that_a_launch_has_just_taken_is_not_offered_again():
    launched = [node._replace(launched=NOW + 5) for node in nodes("web", 3)]
    assert reviewed(on_spot(reading(compute=0.6), 10, "", recent=launched)).recovered() == pytest.approx(0.08)


@pytest.mark.parametrize(
    ("usage", "manifest", "dollars", "words"),
    [
        (reading(plans={"c5": 2}), WEB, 2, "requirements"),
        (reading(compute=2), pool("web", replicas=3), 2, "static"),
        (reading(compute=2), pool("web", "type In m5.12xlarge"), 2, "larger than cover.maxNodeCpu"),
        (reading(ris={"m5.xlarge": 1}), pool("web", "kubernetes.io/os In windows"), 0.1, "Windows"),
        (reading(compute=2), WEB, 2 - 0.15, "no more spot or uncovered nodes"),
    ],
)
def test_what_stays_idle_has_a_reason(usage, manifest, dollars, words):
    [stranded] = reviewed(cluster(usage, [manifest], nodes("web", 1, capacity="spot"))).outlook.stranded
    assert stranded.dollars == pytest.approx(dollars)
    assert words in stranded.why
    assert "fill" not in stranded.why


def test_nodes_that_their_pool_keeps_come_last_and_later():
    kept = pool("kept", "capacity In spot on-demand", disruption={"consolidationPolicy": "WhenEmpty"})
    claims = [*nodes("kept", 4, capacity="spot"), *nodes("web", 3, capacity="spot")]
    found = reviewed(cluster(reading(compute=4 * 0.15), [kept, WEB], claims)).outlook.recoveries
    assert [(each.pool, each.vcpus, each.later) for each in found] == [("web", 12, False), ("kept", 4, True)]


def test_a_plan_of_another_region_names_the_place():
    usage = reading(plans={"m5": 2}, region="eu-west-1")
    usage = usage._replace(plans={}, holdings=(usage.holdings[0]._replace(usable=False),))
    found = reviewed(on_spot(usage, 5, ""))
    assert found.recovered() == 0
    assert "eu-west-1" in found.outlook.stranded[0].why


def test_ris_are_filled_by_a_larger_size():
    large_only = pool("web", "type In m5.xlarge", "capacity In spot on-demand")
    found = reviewed(cluster(reading(ris={"m5.large": 4}), [large_only], nodes("web", 9, capacity="spot")))
    assert (found.outlook.recoveries[0].vcpus, found.outlook.stranded) == (8, [])


@pytest.mark.parametrize(
    ("name", "move", "named"), [("8xlarge", False, True), ("8xlarge", True, False), ("xlarge", False, False)]
)
def test_large_nodes_need_cover_move(name, move, named):
    asking = annotated(WEB, {"veneer.io/cover-cpu": "400"})
    claims = nodes("web", 3, f"m5.{name}", "spot")
    member = cluster(reading(compute=3), [asking], claims, cover={"enabled": True, "move": move})
    [recovery] = reviewed(member).outlook.recoveries
    assert ["cover.move" in step for step in recovery.settings] == ([True] if named else [])
    assert not any("fill" in words for words in recovery.steering)
