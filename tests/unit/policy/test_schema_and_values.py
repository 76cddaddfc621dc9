"""What the CRD would refuse or drop, and keys and limits that don't do what they seem to."""

import pytest

from tests.builders import pool
from tests.judging import judged, message, rules


def disrupted(**fields):
    return pool("web", "family In m6i", disruption={"consolidateAfter": "1m", **fields})


def with_node(**fields):
    manifest = pool("web", "family In m6i")
    manifest["spec"]["template"]["spec"] |= fields
    return manifest


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (with_node(kubelet={"maxPods": 58}), "It went to spec.kubelet of the EC2NodeClass."),
        (disrupted(expireAfter="1h"), "It belongs in spec.template.spec."),
        (with_node(taint=[]), 'Did you mean "taints"?'),
    ],
)
def test_a_stray_field_is_told_where_it_belongs(manifest, said):
    verdict = judged(manifest)
    assert (said in message(verdict, "schema"), verdict.outcome) == (True, "allow")


@pytest.mark.parametrize(
    "manifest",
    [
        with_node(expireAfter="30d"),
        with_node(taints=[{"key": "a", "effect": "NoScheduled"}]),
        pool("web", "family In m6i", labels={"team": "x" * 70}),
        pool("web", "family In m6i", weight=101),
        disrupted(budgets=[{"nodes": 5}]),
        disrupted(budgets=[{"nodes": "5", "duration": "1h"}]),
    ],
)
def test_what_the_crd_refuses_is_denied(manifest):
    assert rules(judged(manifest), "error") == ["schema"]


def test_a_placeholder_is_no_schema_error():
    assert judged(with_node(expireAfter="${TTL}")).findings == ()


@pytest.mark.parametrize(
    ("requirement", "meant"),
    [
        ("node.kubernetes.io/instance-family In m6i", "karpenter.k8s.aws/instance-family"),
        ("karpenter.k8s.aws/capacity-type In spot", "karpenter.sh/capacity-type"),
        ("example.com/instance-type In gpu", None),
    ],
)
def test_a_key_that_only_looks_like_karpenters(requirement, meant):
    said = message(judged(pool("web", "generation Gt 5", requirement)), "values")
    assert ("limits nothing" in said and f'"{meant}"' in said) if meant else not said


@pytest.mark.parametrize(
    ("limits", "said"),
    [
        ({"cpu": 8}, "limits.cpu is 8, and its smallest type, r7i.4xlarge, has 16 vCPUs"),
        ({"memory": "64Gi"}, "has 128Gi"),
        ({"cpu": 16, "memory": "128Gi"}, None),
        ({"cpu": 0}, None),
    ],
)
def test_a_limit_below_one_node(limits, said):
    found = message(judged(pool("big", "type In r7i.4xlarge r7i.8xlarge", limits=limits)), "launchable")
    assert said in found if said else not found
