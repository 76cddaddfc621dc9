"""Verdicts read back from Karpenter, overlays without effect, and the health of the loop."""

import time

import pytest

from tests.builders import catalog, config, overlay, pool, requirement
from veneer.explain.effect import Effects
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.overlay import parse_overlay
from veneer.reconciler import verdicts
from veneer.reconciler.loop import Reconciler
from veneer.times import format_timestamp

OURS = {"app.kubernetes.io/managed-by": "veneer"}


def stored(name, created, *conditions):
    raw = overlay(name, labels=OURS) | {"status": {"conditions": list(conditions)}}
    raw["metadata"] |= {"creationTimestamp": format_timestamp(created), "generation": 2}
    return parse_overlay(raw)


def test_overlays_that_karpenter_never_looks_at_suggest_the_feature_gate():
    judged = {"type": "ValidationSucceeded", "status": "True"}
    overlays = [stored("old", 100), stored("older", 50), stored("new", 990), stored("judged", 10, judged)]
    [problem] = verdicts.problems([], verdicts.unevaluated(overlays, now=1000))
    assert (problem.subject.name, problem.reason) == ("older", "FeatureGateOff")


def test_a_verdict_on_an_earlier_spec_is_not_reported():
    refusal = {"type": "ValidationSucceeded", "status": "False"}
    overlays = [stored(f"seen-{n}", 0, refusal | {"observedGeneration": n}) for n in (1, 2)]
    assert [each.name for each in verdicts.rejected(overlays)] == ["seen-2"]


def test_the_loop_counts_as_stuck_a_minute_past_its_interval():
    reconciler = Reconciler(config(), catalog(), None, lambda: True)
    assert [reconciler.is_stuck(time.monotonic() + wait) for wait in (30, 91)] == [False, True]


@pytest.mark.parametrize(
    ("pool_says", "overlay_says", "higher", "note"),
    [
        ([], ["family In m5"], [], ""),
        ([], ["family In c5"], [], "matches nothing"),
        (["zone In a"], ["zone In b"], [], "matches nothing"),
        ([], ["family In m5"], ["arch In amd64"], "higher weight"),
        ([], ["family In m5"], ["zone In a"], ""),
        (["capacity In on-demand"], ["capacity In on-demand"], [], "alike"),
        ([], ["capacity In on-demand"], [], "spot, which is usually cheaper"),
        ([requirement("family Exists", minValues=2)], ["capacity In on-demand"], [], "minValues"),
    ],
)
def test_status_knows_when_an_overlay_changes_no_launch(pool_says, overlay_says, higher, note):
    overlays = [
        parse_overlay(overlay(f"w{weight}", *says, weight=weight, priceAdjustment="-10%"))
        for weight, says in enumerate((overlay_says, higher), 1)
        if says
    ]
    pools = [parse_nodepool(pool("main", "family In m5 m6g", *pool_says))]
    effect = Effects(overlays, pools, catalog()).of(overlays[0])
    assert (note in effect.note, bool(effect.note)) == (True, bool(note))


def test_a_discount_on_the_whole_of_a_cover_pool_has_an_effect():
    discount = parse_overlay(overlay("cover-discount", "capacity In on-demand", priceAdjustment="-90%"))
    cover = pool("main--2-m5", "family In m5", "capacity In on-demand")
    cover["metadata"]["labels"] = OURS | {"veneer.io/source-nodepool": "main"}
    assert Effects([discount], [parse_nodepool(cover)], catalog()).of(discount).note == ""
