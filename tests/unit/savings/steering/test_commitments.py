"""From Lumina's series to commitment overlays."""

import math

import pytest

from dev.cluster.lumina import Scrape
from tests.builders import overlay, pool
from tests.planning import COMPUTE, M5, M5_RI, Simulated, requirements

OTHER = "222222222222"
NO_WAIT = {"computeSavingsPlan": {"minBelowThresholdDuration": "0"}}


def m5(remaining):
    return Scrape().plan("m5", 10, remaining)


def with_m5(**settings):
    cluster = Simulated(**settings)
    assert M5 in cluster.reconcile(m5(5))
    return cluster


@pytest.mark.parametrize(
    "scrape",
    [
        Scrape().compute(400, 120),
        Scrape().compute(400, 120, account_id=OTHER),
        Scrape().compute(100, 0).compute(900, 200),
    ],
)
def test_compute_plans_are_summed_into_one_overlay(scrape):
    [made] = Simulated(overlays=NO_WAIT).reconcile(scrape).values()
    assert (made.name, made.price_adjustment, made.weight) == (COMPUTE, "-50%", 10)
    assert requirements(made) == ["karpenter.sh/capacity-type In [on-demand]"]
    assert made.labels == {
        "app.kubernetes.io/managed-by": "veneer",
        "veneer.io/type": "cost-aware",
        "veneer.io/capacity-type": "compute-savings-plan",
    }


def test_the_floor_is_named_with_the_way_past_it():
    cluster = Simulated(overlays=NO_WAIT)
    assert not cluster.reconcile(Scrape().compute(100, 40))
    assert "$50 floor" in cluster.reason
    assert "`fill` preset" in cluster.reason


def test_duplicate_series_count_once():
    cluster, twice = Simulated(overlays=NO_WAIT), Scrape()
    for pod in "ab":
        twice.compute(100, 40, savings_plan_arn="arn", pod=pod)
    assert not cluster.reconcile(twice)
    assert "$40.00/h of $100.00/h" in cluster.reason


def test_compute_waits_and_a_dip_restarts_the_wait():
    cluster, room = Simulated(), Scrape().compute(400, 120)
    assert not cluster.reconcile(room)
    assert not cluster.reconcile(Scrape().compute(400, 1), after=600)
    assert not cluster.reconcile(room, after=60)
    assert not cluster.reconcile(room, after=899)
    assert COMPUTE in cluster.reconcile(room, after=1)
    cluster.restart()
    assert COMPUTE in cluster.reconcile(room)
    assert not cluster.reconcile(Scrape().compute(400, 49))


@pytest.mark.parametrize(
    ("remaining", "created", "kept"), [(0.9, 1, 1), (0.8, 0, 1), (0.6, 0, 1), (0.5, 0, 0), (-1, 0, 0)]
)
def test_hysteresis(remaining, created, kept):
    assert len(Simulated().reconcile(m5(remaining))) == created
    cluster = with_m5()
    cluster.restart()
    assert len(cluster.reconcile(m5(remaining))) == kept


def test_hovering_at_the_threshold_makes_no_extra_write():
    cluster = Simulated()
    for used in (80, 96, 94, 96, 94, 80):
        cluster.reconcile(m5(10 - used / 10), after=30)
    assert cluster.writes == [("create", M5), ("delete", M5), ("create", M5)]


def test_a_hand_deletion_inside_the_band_is_put_back():
    cluster = with_m5()
    cluster.overlays.clear()
    assert M5 in cluster.reconcile(m5(0.6))


def test_plans_of_other_regions_and_accounts():
    elsewhere, linked = (
        Scrape().plan("m5", 10, 5, region="us-east-1"),
        Scrape().plan("m5", 10, 5, account_id=OTHER),
    )
    assert not Simulated().reconcile(elsewhere)
    assert not Simulated().reconcile(linked)
    assert not Simulated(aws={"includeLinkedAccounts": True}).reconcile(elsewhere)
    assert M5 in Simulated(aws={"includeLinkedAccounts": True}).reconcile(linked)


def test_dashes_in_family_and_region():
    made = Simulated(aws={"region": "us-gov-west-1"}).reconcile(
        Scrape("us-gov-west-1").plan("m7i-flex", 10, 5)
    )
    flex = made["cost-aware-ec2-sp-m7i-flex-us-gov-west-1"]
    assert "karpenter.k8s.aws/instance-family In [m7i-flex]" in requirements(flex)
    assert (flex.labels["veneer.io/instance-family"], flex.labels["veneer.io/region"]) == (
        "m7i-flex",
        "us-gov-west-1",
    )


def test_other_kinds_of_plan_are_ignored():
    assert not Simulated(overlays=NO_WAIT).reconcile(Scrape().plan("all", 400, 300, type="SageMaker"))


def test_a_plan_that_is_gone_loses_its_overlay():
    assert not with_m5().reconcile(Scrape())


def only_remaining():
    return Scrape().add("savings_plan_remaining_capacity", 5, type="ec2_instance", savings_plan_arn="arn")


@pytest.mark.parametrize(
    "unknown",
    [
        m5(None),
        m5(math.nan),
        m5(math.inf),
        only_remaining(),
        m5(5).aged(savings_plans=4000),
        m5(0).aged(ec2_instances=1000),
        m5(5).figures(),
    ],
)
def test_unknown_is_held_then_withdrawn_even_across_a_restart(unknown):
    assert not Simulated().reconcile(unknown)
    cluster = with_m5()
    assert M5 in cluster.reconcile(unknown)
    cluster.restart()
    assert M5 in cluster.reconcile(unknown, after=1790)
    assert not cluster.reconcile(unknown, after=11)
    assert not cluster.reconcile(unknown, after=1)
    assert [operation for operation, _ in cluster.writes] == ["create", "update", "delete"]


def test_fresh_data_resets_the_grace():
    cluster, stale = with_m5(), m5(5).aged(savings_plans=4000)
    cluster.reconcile(stale)
    cluster.reconcile(m5(5), after=1700)
    cluster.reconcile(stale, after=60)
    assert M5 in cluster.reconcile(stale, after=1700)


def ri(covered, owned=3, zone=""):
    return Scrape().reserved("m5.xlarge", owned, zone).instances(covered, "m5.xlarge", "reserved_instance")


def test_plans_and_ris_age_separately():
    assert list(Simulated().reconcile(ri(2).plan("m5", 10, 5).aged(reserved_instances=4000))) == [M5]
    assert list(Simulated().reconcile(ri(2).plan("m5", 10, 5).aged(savings_plans=4000))) == [M5_RI]


def test_an_ri_is_discounted_only_while_one_is_spare():
    cluster = Simulated()
    made = cluster.reconcile(ri(2))[M5_RI]
    assert (made.price_adjustment, made.weight) == ("-90%", 30)
    assert requirements(made)[1:] == ["node.kubernetes.io/instance-type In [m5.xlarge]"]
    assert not cluster.reconcile(ri(3))


def test_an_uncovered_instance_proves_that_none_is_spare():
    assert not Simulated().reconcile(ri(2).instances(1, "m5.xlarge", "compute_savings_plan", 0.1))
    assert Simulated().reconcile(
        ri(2).instances(1, "m5.xlarge", "spot", 0.1).instances(1, "c5.large", "on_demand", 1)
    )


def test_zonal_ris_limit_the_overlay_to_zones_with_a_spare():
    zonal = ri(1, zone="us-west-2a")
    assert "topology.kubernetes.io/zone In [us-west-2a]" in requirements(Simulated().reconcile(zonal)[M5_RI])
    zonal.reserved("m5.xlarge", None, "us-west-2b").instances(1, "m5.xlarge", "on_demand", 0.2, "us-west-2a")
    assert "topology.kubernetes.io/zone In [us-west-2b]" in requirements(Simulated().reconcile(zonal)[M5_RI])
    mixed = ri(1, zone="regional").reserved("m5.xlarge", None, "us-west-2b")
    assert len(Simulated().reconcile(mixed)[M5_RI].requirements) == 2


def test_without_instance_series_an_ri_counts_by_presence():
    assert "use is unknown" in Simulated().reconcile(ri(0))[M5_RI].annotations["veneer.io/reason"]


def test_someone_elses_overlay_is_left_alone_and_reported():
    cluster = Simulated(stored=[overlay(M5, "family In m5", price="1")])
    cluster.reconcile(m5(5))
    assert not cluster.writes
    assert [problem.reason for problem in cluster.plan.problems] == ["NameTaken"]


GO_LABELS = {"app.kubernetes.io/managed-by": "veneer", "veneer.io/capacity-type": "ec2-instance-savings-plan"}


def test_the_go_veneers_overlay_is_adopted_in_place():
    theirs = overlay(M5, "family In m5", labels=GO_LABELS, price="0.00", weight=20)
    cluster = Simulated(stored=[theirs])
    cluster.reconcile(None)
    assert M5 in cluster.overlays
    adopted = cluster.reconcile(m5(0.6))[M5]
    assert set(cluster.writes) == {("update", M5)}
    assert (adopted.price, adopted.price_adjustment, adopted.labels["veneer.io/type"]) == (
        "",
        "-90%",
        "cost-aware",
    )


def test_switching_a_kind_off_removes_its_overlays_even_without_data():
    cluster = with_m5()
    cluster.restart(overlays={"ec2InstanceSavingsPlan": {"enabled": False}})
    assert not cluster.reconcile(None)


def test_pool_selector_exclusions_and_spot_only_pools():
    settings = {"excludeNodePools": ["db"], "computeSavingsPlan": {"nodePoolSelector": {"names": ["web"]}}}
    pools = [pool("web"), pool("batch", "capacity In spot"), pool("x" * 64, "capacity In spot")]
    made = Simulated(pools, overlays={"preset": "fill", **settings}).reconcile(m5(5).compute(10, 5))
    assert requirements(made[COMPUTE])[1:] == [
        "karpenter.sh/nodepool In [web]",
        "karpenter.sh/nodepool NotIn [batch, db]",
    ]
    assert requirements(made[M5])[2:] == ["karpenter.sh/nodepool NotIn [batch, db]"]


def test_auto_mode_clusters_get_their_own_family_label():
    made = Simulated([pool(group="eks.amazonaws.com")]).reconcile(m5(5))[M5]
    assert "eks.amazonaws.com/instance-family In [m5]" in requirements(made)


def test_disabled_mode_marks_every_overlay():
    pools = [pool(preferences={1: "arch=arm64 adjust=-30%"})]
    made = Simulated(pools, overlays={"disabled": True, "preset": "fill"}).reconcile(ri(1).compute(10, 5))
    assert len(made) == 4
    for each in made.values():
        assert each.labels["veneer.io/disabled"] == "true"
        assert "veneer.io/disabled In [true]" in requirements(each)


def test_fill_uses_a_plan_up_and_explicit_settings_win():
    nearly_full = Scrape().compute(100, 2)
    assert Simulated(overlays={"preset": "fill"}).reconcile(nearly_full)[COMPUTE].price_adjustment == "-91%"
    assert not Simulated(overlays={"preset": "fill", "utilizationThreshold": 95}).reconcile(nearly_full)
