"""Launches and terminations that Lumina hasn't seen."""

import pytest

from dev.cluster.lumina import Scrape
from tests.builders import nodeclaim
from tests.planning import COMPUTE, M5, M5_RI, Simulated
from veneer.config.section import merged
from veneer.karpenter.nodeclaim import NodeClaim, parse_nodeclaim
from veneer.savings.commitments import usage

FILL = {"preset": "fill"}


def launch(cluster, count=1, instance_type="m5.xlarge", capacity="on-demand", zone="us-west-2a", ago=0):
    first = max((int(claim.uid) for claim in cluster.claims), default=0) + 1
    cluster.claims += [
        NodeClaim(str(first + n), instance_type, capacity, zone, cluster.now - ago) for n in range(count)
    ]


def left(cluster, target=usage.COMPUTE):
    return pytest.approx(cluster.plan.adjusted.balance(target).remaining)


def compute(remaining):
    """Each m5.xlarge draws $1/h."""
    return Scrape().compute(60, remaining).instances(3, "m5.xlarge", "compute_savings_plan", 1)


def test_the_launch_that_uses_the_headroom_up_withdraws_the_overlay_for_good():
    cluster = Simulated(overlays=FILL)
    cluster.reconcile(compute(3))
    launch(cluster, 2)
    assert COMPUTE in cluster.reconcile(compute(3))
    launch(cluster)
    assert not cluster.reconcile(compute(3))
    cluster.restart()
    assert not cluster.reconcile(compute(3))


def test_only_labelled_on_demand_launches_after_the_sample_count():
    cluster = Simulated()
    launch(cluster, capacity="spot")
    launch(cluster, instance_type="", capacity="")
    launch(cluster, ago=61)
    launch(cluster, ago=59)
    cluster.reconcile(compute(50))
    assert left(cluster) == 49
    cluster.claims[1] = cluster.claims[1]._replace(instance_type="m5.xlarge", capacity_type="on-demand")
    cluster.reconcile(compute(50))
    assert left(cluster) == 48


def test_nothing_counts_twice_when_the_next_sample_arrives():
    cluster = Simulated()
    launch(cluster, 1, ago=3600)
    launch(cluster, 5)
    cluster.reconcile(compute(50))
    del cluster.claims[:2]
    cluster.reconcile(compute(50))
    assert left(cluster) == 47
    cluster.reconcile(compute(47), after=300)
    assert left(cluster) == 47


def test_a_termination_is_credited_from_when_billing_stopped():
    raw = nodeclaim("a")
    raw["status"] = {
        "conditions": [
            {"type": "Launched", "status": "True", "lastTransitionTime": "2027-01-15T07:00:00Z"},
            {"type": "InstanceTerminating", "status": "True", "lastTransitionTime": "2027-01-15T07:59:30Z"},
        ]
    }
    cluster = Simulated()
    cluster.claims = [parse_nodeclaim(raw)]
    cluster.reconcile(compute(50))
    assert left(cluster) == 51
    cluster.claims = []
    cluster.reconcile(compute(51), after=45)
    assert left(cluster) == 51


def test_uncovered_instances_inherit_what_a_termination_frees():
    cluster, overshot = Simulated(overlays=FILL), compute(0).instances(2, "m5.xlarge", "on_demand", 1.4)
    launch(cluster, 3, ago=3600)
    cluster.reconcile(overshot)
    del cluster.claims[:2]
    assert not cluster.reconcile(overshot)
    cluster.claims.clear()
    assert COMPUTE in cluster.reconcile(overshot)


def test_launches_fill_ris_then_the_family_plan_then_compute():
    cluster, scrape = (
        Simulated(overlays=FILL),
        Scrape().reserved("m5.xlarge", 2).plan("m5", 10, 1.5).compute(10, 2),
    )
    scrape.instances(1, "m5.xlarge", "reserved_instance").instances(
        1, "c5.2xlarge", "compute_savings_plan", 1.6
    )
    remaining = []
    for _ in range(5):
        launch(cluster)
        remaining.append(set(cluster.reconcile(scrape)))
    assert remaining == [{M5, COMPUTE}, {M5, COMPUTE}, {COMPUTE}, {COMPUTE}, set()]
    cluster.claims.clear()
    assert set(cluster.reconcile(scrape)) == {M5_RI, M5, COMPUTE}


def test_a_zonal_ri_is_charged_only_in_its_zone():
    cluster, scrape = Simulated(), compute(50).reserved("m5.2xlarge", 1, "us-west-2b")
    launch(cluster, 1, "m5.2xlarge")
    assert cluster.reconcile(scrape)
    assert left(cluster) == 48
    launch(cluster, 1, "m5.2xlarge", zone="us-west-2b")
    assert not cluster.reconcile(scrape)
    assert left(cluster) == 48


COVERED = [("m5.xlarge", 0.2), ("c5.large", 0.06), ("r5.large", 0.08)]


@pytest.mark.parametrize(
    ("instance_type", "covered", "draw"),
    [
        ("m5.xlarge", COVERED, 0.2),
        ("m5.4xlarge", COVERED, 0.8),
        ("c7g.2xlarge", COVERED, 0.204),
        ("m99q.2xlarge", COVERED, 0.29502),
        ("i3.large", [], 0.72),
        ("m5.xlarge", [], 0.72 * 0.192),
        ("m6a.xlarge", [], 0.72 * 0.1728),
    ],
)
def test_the_draw_comes_from_type_family_fleet_or_list_price(instance_type, covered, draw):
    cluster, scrape = Simulated(), Scrape().compute(100, 50).instances(1, "i3.large", "on_demand", 1)
    for name, rate in covered:
        scrape.instances(2, name, "compute_savings_plan", rate).instances(1, name, "compute_savings_plan", 9)
    launch(cluster, 1, instance_type)
    cluster.reconcile(scrape)
    assert left(cluster) == 50 - draw


def test_headroom_share_limits_what_this_cluster_takes():
    cluster = Simulated(overlays={**FILL, "headroomShare": 25})
    launch(cluster, 4)
    assert COMPUTE in cluster.reconcile(compute(20))
    launch(cluster)
    assert not cluster.reconcile(compute(20))


def test_a_share_that_is_used_is_not_called_a_full_commitment():
    cluster = Simulated(overlays={"headroomShare": 20})
    scrape = Scrape().reserved("c6i.large", 10).instances(1, "c6i.large", "reserved_instance")
    assert cluster.reconcile(scrape)
    launch(cluster, 1, "c6i.large")
    assert not cluster.reconcile(scrape)
    assert "8 of 10 c6i.large RIs spare, but this cluster's share is used" in cluster.reason


def test_a_share_that_buys_less_than_a_node_gets_no_overlay():
    scrape = Scrape().reserved("c6i.large", 10).instances(1, "c6i.large", "reserved_instance")
    assert not Simulated(overlays={"headroomShare": 2.5}).reconcile(scrape)


@pytest.mark.parametrize(
    "doom",
    [
        {"metadata": {"deletionTimestamp": "2027-01-15T07:59:30Z"}},
        {
            "status": {
                "conditions": [
                    {
                        "type": "DisruptionReason",
                        "status": "True",
                        "lastTransitionTime": "2027-01-15T07:59:30Z",
                    }
                ]
            }
        },
    ],
    ids=["deleted", "disrupted"],
)
def test_a_node_is_credited_once_it_is_doomed_and_while_the_source_still_lists_it(doom):
    raw = merged(nodeclaim("a"), {"metadata": {"creationTimestamp": "2027-01-15T07:00:00Z"}})
    cluster = Simulated()
    cluster.claims = [parse_nodeclaim(merged(raw, doom))]
    for after in (0, 300):
        cluster.reconcile(compute(50), after)
        assert left(cluster) == 51


def test_a_launch_is_matched_by_its_instance_id_not_by_the_samples_time():
    cluster, scrape = Simulated(), compute(50)
    launch(cluster, ago=70)  # still pending when the sample was taken, 10 s later
    cluster.claims[0] = cluster.claims[0]._replace(instance_id="i-new")
    cluster.reconcile(scrape)
    assert left(cluster) == 49
    scrape.series[-1][1]["instance_id"] = "i-new"
    cluster.reconcile(scrape)
    assert left(cluster) == 50
