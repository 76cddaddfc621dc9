"""Pod addresses by network, and what a pool's own EC2NodeClass changes."""

import re

import pytest
import yaml

from tests.builders import GUARDRAILS, catalog, config, node_class, pool
from tests.judging import AUTO_MODE, fixes, judged, message, rules
from veneer.policy.density import Density
from veneer.policy.engine import Policy
from veneer.policy.known import Known

PLAIN = {"network": {"mode": "vpc-cni"}}
CROWDED = node_class(kubelet={"maxPods": 110})


@pytest.mark.parametrize(
    ("mode", "reserved", "name", "addresses"),
    [
        ("cilium-prefix", 0, "m5.large", 432),
        ("cilium-prefix", 1, "m5.large", 288),
        ("vpc-cni", 0, "m5.large", 29),
        ("vpc-cni", 1, "m5.large", 20),
        ("vpc-cni-prefix", 0, "m5.large", 434),
        ("vpc-cni-prefix", 1, "m5.large", 290),
        ("vpc-cni-prefix", 0, "m4.large", 20),
        ("ipv6", 0, "t3.nano", float("inf")),
        ("overlay", 0, "t2.nano", float("inf")),
    ],
)
def test_pod_addresses(mode, reserved, name, addresses):
    assert Density(mode, reserved).addresses(catalog().by_name[name]) == addresses


@pytest.mark.parametrize(
    ("mode", "fixed"),
    [
        ("cilium-prefix", ["nitro", "min-size"]),
        ("vpc-cni-prefix", ["nitro", "min-size"]),
        ("vpc-cni", []),
        ("ipv6", ["nitro"]),
        ("overlay", []),
    ],
)
def test_the_network_decides_the_default_modes(mode, fixed):
    assert rules(judged(pool("open"), network={"mode": mode}), "fix") == fixed


def test_a_mode_that_is_set_wins_over_the_network():
    verdict = judged(pool("open"), network={"mode": "overlay"}, guardrails={"nitro": {"mode": "fix"}})
    assert rules(verdict, "fix") == ["nitro"]


@pytest.mark.parametrize(
    ("beside", "said"),
    [
        ([CROWDED], '29 addresses for 110 pods, by kubelet.maxPods of EC2NodeClass "default"'),
        ([node_class(kubelet={"maxPods": 110, "podsPerCore": 20})], "40 pods, by kubelet.podsPerCore"),
        ([node_class(userData="maxPods: 58")], "podDensity.maxPods, standing in for the userData"),
        ([], "110 pods, by guardrails.podDensity.maxPods"),
        ([CROWDED, node_class()], "110 pods, by guardrails.podDensity.maxPods"),
    ],
)
def test_the_message_names_the_figure_that_it_used(beside, said):
    assert said in message(judged(pool("web", "type In m5.large"), *beside, **PLAIN), "pod-density")


@pytest.mark.parametrize("spec", [{}, {"kubelet": {"maxPods": 29}}, {"userData": "# --max-pods=110"}])
def test_a_class_that_the_addresses_serve_is_quiet(spec):
    assert judged(pool("web", "type In m5.large"), node_class(**spec), **PLAIN).findings == ()


def test_auto_mode_has_its_own_network():
    assert message(judged(pool("web", "type In m5.large", group=AUTO_MODE), **PLAIN), "pod-density") == ""


def test_both_cures_work_when_pasted():
    manifest = pool("web", "family In m5 c5")
    advice = message(judged(manifest, CROWDED, **PLAIN), "pod-density")
    added, kubelet = map(yaml.safe_load, re.findall(r"\{.*?\}", advice))
    assert judged(pool("web", "family In m5 c5", added), CROWDED, **PLAIN).findings == ()
    assert judged(manifest, node_class(kubelet=kubelet), **PLAIN).findings == ()


def test_a_small_type_is_denied_for_a_reason_that_is_true():
    said = message(judged(pool("arm", "type In c7g.medium"), node_class()), "min-size")
    assert "takes only 8 pods" in said
    assert "110" not in said


@pytest.mark.parametrize("asked", ["t2.medium", "t3.small", "m4.large", "p3.2xlarge", "a1.medium"])
def test_a_suggested_type_passes_and_is_of_the_same_kind(asked):
    verdict = judged(pool("p", f"type In {asked}"))
    assert verdict.errors
    for finding in verdict.errors:
        [name] = re.findall(r"(?:Use|type, such as) ([a-z0-9-]+\.[0-9a-z]+)", finding.message)
        assert judged(pool("p", f"type In {name}")).findings == ()
        suggested, offender = catalog().by_name[name], catalog().by_name[asked]
        assert suggested.accelerators.keys() == offender.accelerators.keys()
        assert suggested.labels["arch"] == offender.labels["arch"]


@pytest.mark.parametrize(
    ("manifest", "spec", "said"),
    [
        (pool("p", "family In m6i", "kubernetes.io/os In windows"), {}, "boots linux, and the pool asks"),
        (pool("p", "family In m6g"), {"ami": "windows2022@latest"}, "boots Windows, which needs amd64"),
        (pool("p", "family In a1 m6g", *GUARDRAILS), {}, "a1 can't be launched"),
        (pool("p", "family In m6i", "capacity In reserved"), {}, "no capacityReservationSelectorTerms"),
        (pool("p", group="karpenter.k8s.aws/v1"), {}, "no guardrail ran. Write group: karpenter.k8s.aws"),
    ],
)
def test_a_class_that_cant_serve_the_pool(manifest, spec, said):
    verdict = judged(manifest, node_class(**spec))
    assert said in message(verdict, "node-class")
    assert (set(rules(verdict, "error")) - {"schema"}, fixes(verdict)[2:]) == (set(), [])


def test_another_clouds_class_is_left_alone():
    manifest = pool("p", group="karpenter.azure.com")
    manifest["spec"]["template"]["spec"]["nodeClassRef"]["kind"] = "AKSNodeClass"
    assert judged(manifest).findings == ()


def class_verdict(new, stored, **guardrails):
    running = pool("web", "type In m5.large") | {"status": {"resources": {"nodes": "4"}}}
    return Policy(config(guardrails=guardrails, **PLAIN), catalog()).judge(
        new, stored, Known.of((), [running])
    )


def test_a_class_is_denied_only_for_what_it_makes_worse():
    deny = {"podDensity": {"mode": "deny"}}
    verdict = class_verdict(CROWDED, node_class(), **deny)
    assert 'NodePool "web" allows 1 type' in verdict.errors[0].message
    assert message(verdict, "drift") == "changing spec.kubelet replaces the 4 nodes of web."
    assert class_verdict(node_class(kubelet={"maxPods": 58}), CROWDED, **deny).errors == []
    assert class_verdict(CROWDED, CROWDED, **deny).findings == ()
    assert class_verdict(CROWDED, node_class()).errors == []
