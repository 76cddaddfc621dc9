"""`overlays.merge`, and what a pricing pass costs Karpenter."""

import pytest

from dev.cluster.lumina import Scrape
from dev.karpenter_bench.overlay_pass import PREFERENCES
from tests.builders import catalog, config, pool
from tests.planning import Simulated
from veneer.karpenter.nodepool import parse_nodepool
from veneer.savings.planner import Memory, Observed, Plan
from veneer.savings.steering import pricing_pass
from veneer.savings.steering.writes import all_writes
from veneer.scheduling.repricing import Repricing, conflicts

SHARED = {
    1: "arch=arm64 adjust=-30%",
    2: "instance-family=m5,c5 adjust=-10%",
    3: "instance-cpu>=32 adjust=+5%",
}
FILL = {"preset": "fill"}


def pools(count):
    return [pool(f"pool-{n}", preferences=SHARED) for n in range(count)]


def overlays(manifests, merge, scrape=None):
    return Simulated(manifests, overlays={**FILL, "merge": merge}).reconcile(scrape)


def test_fifty_pools_share_three_overlays():
    merged = overlays(pools(50), merge=True)
    assert [len(overlay.pool_names) for overlay in merged.values()] == [50, 50, 50]
    assert not any(overlay.owner for overlay in merged.values())


def test_a_pool_that_joins_changes_no_name_and_spelling_is_no_difference():
    late = pool("late", preferences={2: "instance-family=c5,m5   adjust=-10.0%"})
    assert overlays([*pools(2), late], merge=True).keys() == overlays(pools(1), merge=True).keys()


@pytest.mark.parametrize("scrape", [None, Scrape().compute(400, 300)], ids=["alone", "under a discount"])
def test_merging_changes_no_price(scrape):
    manifests = [
        *pools(2),
        pool("other", preferences={1: "arch=arm64 adjust=-20%", 3: SHARED[1]}),
        pool("none"),
    ]
    own, merged = (list(overlays(manifests, merge, scrape).values()) for merge in (False, True))
    assert len(merged) < len(own)
    parsed = [parse_nodepool(manifest) for manifest in manifests]
    assert not list(conflicts(merged, parsed, catalog()))
    for each in parsed:
        for name in ("m7g.large", "m5.large", "c5.9xlarge", "r5.large"):
            for capacity in ("spot", "on-demand"):
                instance = catalog().having("instance-type", [name])
                before, after = (
                    Repricing(each, catalog(), some).overlay_for(instance, capacity, "us-west-2a")
                    for some in (own, merged)
                )
                assert (before and before.price_adjustment) == (after and after.price_adjustment)


@pytest.mark.parametrize("merge", [True, False])
def test_switching_removes_an_overlay_only_once_its_successor_exists(merge):
    planned = Plan(overlays(pools(2), merge), [], [], None, Memory())
    writes = all_writes(planned, Observed(0, overlays=overlays(pools(2), not merge)), config())
    operations = [write.operation for write in writes]
    assert operations == sorted(operations)
    creations = [write for write in writes if write.operation == "create"]
    for deletion in writes[len(creations) :]:
        assert any(creation.key in deletion.needs for creation in creations)


def test_a_long_pass_is_warned_of_with_its_cure():
    def estimate(merge):
        planned = overlays(pools(20), merge).values()
        return pricing_pass.estimate(20, planned, config(overlays={"merge": merge}), catalog())

    (before, too_long), (after, still_too_long) = estimate(merge=False), estimate(merge=True)
    assert (too_long, still_too_long) == (True, False)
    assert before.endswith(f"Set overlays.merge: true, for 3 overlays and about {after.split()[-1]}")


@pytest.mark.parametrize(
    ("count", "merge", "measured"), [(5, False, 3.8), (10, False, 14.8), (50, True, 14.0)]
)
def test_the_estimate_is_near_what_karpenter_took(count, merge, measured):
    """The times are those of `make bench-overlays`, in docs/cost.md."""
    preferences = dict(enumerate(PREFERENCES.values(), 1))
    planned = overlays([pool(f"pool-{n}", preferences=preferences) for n in range(count)], merge)
    assert pricing_pass.whole_pass(count, planned.values(), catalog()) == pytest.approx(measured, rel=0.1)


def test_a_commitments_overlay_costs_by_the_offerings_that_it_matches():
    def extra(scrape):
        planned = overlays([pool("web")], False, scrape).values()
        return pricing_pass.whole_pass(100, planned, catalog()) - pricing_pass.seconds(100, 1)

    assert 0 < extra(Scrape().plan("m5", 10, 5)) < 0.1
    assert extra(Scrape().compute(400, 300)) == pytest.approx(100 * 0.14 / 2)


def test_a_disabled_overlay_reprices_nothing():
    planned = Simulated(pools(5), overlays={"disabled": True}).reconcile(None)
    assert pricing_pass.whole_pass(5, planned.values(), catalog()) == pricing_pass.seconds(5, 15)
