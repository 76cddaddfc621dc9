import re

import pytest
import yaml

from dev.cluster.lumina import Scrape
from tests.builders import overlay, pool, requirement
from tests.launches import deployment, explained, note

ARM = {1: "kubernetes.io/arch=arm64 adjust=-30%"}
ROWS = ("m5.large on-demand 0.10", "m5.large spot 0.0345", "m6g.large on-demand 0.11", "m6g.large spot 0.06")
GAP = ("capacity In on-demand", "family In m6i m8g")
PLAN = Scrape().compute(400, 120)


def advised_caps(text):
    return [yaml.safe_load(cap) for cap in re.findall(r"\{key: .*?\}", text)]


def test_a_size_gap_is_named_and_each_remedy_works(tmp_path):
    def run(*more):
        manifest = pool("p", *GAP, *more, preferences=ARM)
        return explained(tmp_path, manifest, flags="--cpu 6 --memory 8Gi --replicas 20")

    report = run("cpu Lt 129")
    text = note(report, "Packing removed")
    assert report["candidates"][0]["instanceType"] == "m6i.32xlarge"
    assert "between 96 and 128 vCPUs" in text
    assert "m8g.48xlarge, with 192 vCPUs" in text
    for mended in (run("cpu Lt 129", *advised_caps(text)), run("cpu Lt 193")):
        assert mended["candidates"][0]["overlay"] == "pref-p-1"
        assert not note(mended, "Packing removed")


def test_a_gap_in_memory_gets_a_cap_on_memory(tmp_path):
    def run(*more):
        manifest = pool("p", "family In c8g r6i", "cpu Lt 17", *more, preferences=ARM)
        return explained(tmp_path, manifest, flags="--cpu 1 --memory 8Gi --replicas 10")

    text = note(run(), "Packing removed")
    assert "end at 16 vCPUs and 32 GiB" in text
    assert [cap["key"] for cap in advised_caps(text)] == ["karpenter.k8s.aws/instance-memory"]
    assert "pref-p-1" in {each["overlay"] for each in run(*advised_caps(text))["candidates"]}


def test_no_cap_is_advised_for_a_pod_that_is_too_big_alone(tmp_path):
    report = explained(tmp_path, pool("p", "family In m6i m7g", preferences=ARM), flags="--cpu 70")
    assert "One pod alone is too big" in note(report, "Packing removed")


@pytest.mark.parametrize(
    ("preferences", "flags"),
    [
        ({1: "kubernetes.io/arch=arm64 adjust=+30%"}, "--cpu 6 --replicas 20"),
        (
            {1: "kubernetes.io/arch=arm64 karpenter.sh/capacity-type=spot adjust=-30%"},
            "--cpu 6 --replicas 20",
        ),
        (ARM, "--cpu 6 --replicas 20 --selector kubernetes.io/arch=amd64"),
        (ARM, "--cpu 6 --replicas 15"),
    ],
)
def test_packing_is_not_blamed_for_what_it_did_not_do(tmp_path, preferences, flags):
    report = explained(tmp_path, pool("p", *GAP, "cpu Lt 129", preferences=preferences), flags=flags)
    assert report["candidates"]
    assert not note(report, "Packing removed")


@pytest.mark.parametrize(("preferences", "needed"), [({}, 66), (ARM, 56)])
def test_the_discount_that_is_named_is_the_least_that_beats_spot(tmp_path, preferences, needed):
    def run(percent):
        compute = {"computeSavingsPlan": {"priceAdjustment": f"-{percent}%"}}
        return explained(tmp_path, pool(preferences=preferences), rows=ROWS, scrape=PLAN, overlays=compute)

    assert f"It takes -{needed}%: set overlays.computeSavingsPlan" in note(run(50), "can't beat spot")
    assert (run(needed - 1)["capacityType"], run(needed)["capacityType"]) == ("spot", "on-demand")
    assert not note(run(needed), "can't beat spot")


def test_a_discount_from_estimates_says_so(tmp_path):
    text = note(explained(tmp_path, pool(), scrape=PLAN), "can't beat spot")
    assert text.count("~$") == 2
    assert "going by estimated prices" in text


def test_under_min_values_no_discount_beats_spot(tmp_path):
    report = explained(tmp_path, pool("p", requirement("family Exists", minValues=2)), rows=ROWS, scrape=PLAN)
    assert "nor would any discount" in note(report, "can't beat spot")


def test_a_spot_only_pool_is_left_alone_by_a_plan(tmp_path):
    report = explained(tmp_path, pool("p", "capacity In spot"), rows=ROWS, scrape=PLAN)
    assert report["allocationStrategy"] == "price-capacity-optimized"
    assert not note(report, "spot")


def test_a_family_plan_hides_a_preference_and_a_compute_plan_does_not(tmp_path):
    manifest = pool("p", "capacity In on-demand", preferences=ARM)
    hidden = explained(tmp_path, manifest, rows=ROWS, scrape=Scrape().compute(400, 120).plan("m6g", 10, 5))
    assert note(hidden, "hides").startswith(
        "cost-aware-ec2-sp-m6g-us-west-2 hides the preference pref-p-1 on 1 "
    )
    assert not note(explained(tmp_path, manifest, rows=ROWS, scrape=PLAN), "hides the preference")


def test_weights_without_room_hide_a_preference_and_are_reported(tmp_path):
    weights = {"weights": {"ec2InstanceSavingsPlan": 15}}
    report = explained(tmp_path, pool("p", preferences=ARM), rows=ROWS, scrape=PLAN, overlays=weights)
    assert note(report, "cost-aware-compute-sp-global hides the preference pref-p-1")
    assert note(report, "leave no room")


def test_a_changed_spot_strategy_names_its_cause(tmp_path):
    ours = explained(tmp_path, pool(preferences=ARM), rows=ROWS)
    theirs = explained(tmp_path, pool(), overlay("theirs", priceAdjustment="-5%"), rows=ROWS)
    assert note(ours, "spare capacity first").startswith("Veneer's overlays")
    assert note(theirs, "spare capacity first").startswith("Overlays that aren't Veneer's")


def test_a_dropped_overlay_prices_nothing(tmp_path):
    rival = overlay("theirs", "family In m6g", weight=1, priceAdjustment="+5%")
    report = explained(tmp_path, pool("p", preferences=ARM), rival, rows=ROWS)
    assert note(report, "drops pref-p-1 whole: it conflicts with theirs")
    assert {candidate["overlay"] for candidate in report["candidates"]} == {None, "theirs"}


def test_disabled_overlays_price_nothing(tmp_path):
    report = explained(tmp_path, pool(preferences=ARM), rows=ROWS, scrape=PLAN, overlays={"disabled": True})
    assert note(report, "overlays.disabled")
    assert {candidate["overlay"] for candidate in report["candidates"]} == {None}


def test_stale_commitments_are_mentioned(tmp_path):
    stale = Scrape().compute(400, 120).aged(savings_plans=9999)
    assert "stale" in note(explained(tmp_path, pool(), scrape=stale), "commitments are unknown")


def test_gaps_in_the_inputs_are_mentioned(tmp_path):
    manifest = pool("p", "family In m5 z9z", preferences={1: "nonsense"})
    report = explained(tmp_path, manifest, rows=["m5.large on-demand 1", "q1.large on-demand 1"])
    for words in (
        "no spot price",
        "lacks: q1.large",
        "lacks them: z9z",
        "NodePool p: veneer.io/preference.1",
    ):
        assert note(report, words)


def test_what_the_model_ignores_is_named(tmp_path):
    spread = deployment(resourceClaims=[{"name": "gpu"}], more={"ephemeral-storage": "1Gi"})
    report = explained(tmp_path, pool(), spread, flags="")
    assert "resourceClaims, requests for ephemeral-storage" in note(report, "Ignored")
    assert "live EC2 capacity" in note(report, "Not modelled")
