"""The rules `startup-taint`, `ami`, `reservation` and `overlay`, and the habits of node groups."""

import pytest

from tests.builders import config, node_class, overlay, pool
from tests.judging import judged, message, policy
from tests.repositories import deployment
from veneer.policy.cilium import NOT_READY
from veneer.policy.engine import Policy
from veneer.policy.known import Known

KEEPS = {"consolidationPolicy": "WhenEmpty", "consolidateAfter": "Never"}
RESERVING = node_class(capacityReservationSelectorTerms=[{"id": "cr-1"}])
SAFE_TO_EVICT, HOLD = (
    "cluster-autoscaler.kubernetes.io/safe-to-evict",
    {"karpenter.sh/do-not-disrupt": "true"},
)
PURCHASE = "eks.amazonaws.com/capacityType"


def web(*requirements, node=None, **spec):
    manifest = pool("web", "family In m6i", *requirements, **spec)
    manifest["spec"]["template"]["spec"] |= node or {}
    return manifest


def cilium(**data):
    settings = {"set-cilium-node-taints": "true"} | {key.replace("_", "-"): v for key, v in data.items()}
    return {"kind": "ConfigMap", "metadata": {"name": "cilium-config"}, "data": settings}


def tainted(name, key):
    return web(node={name: [{"key": key, "effect": "NoExecute"}]})


def says(text, said):
    return said in text if said else not text


@pytest.mark.parametrize(
    ("manifest", "beside", "said"),
    [
        (web(), [cilium()], f"Add {{key: {NOT_READY}, effect: NoSchedule}} to startupTaints"),
        (tainted("startupTaints", NOT_READY), [cilium(agent_not_ready_taint_key="a/b")], "nodes with a/b,"),
        (tainted("taints", NOT_READY), [cilium()], "Move it to startupTaints."),
        (tainted("taints", "ebs.csi.aws.com/agent-not-ready"), [], "the EBS CSI driver lifts"),
        (tainted("startupTaints", NOT_READY), [cilium()], None),
        (web(), [cilium(set_cilium_node_taints="false")], None),
        (web(), [cilium(), node_class(ami="windows2022@latest")], None),
        (web(node={"taints": "${taints}"}), [], None),
    ],
)
def test_a_taint_that_an_agent_lifts(manifest, beside, said):
    assert says(message(judged(manifest, *beside), "startup-taint"), said)


@pytest.mark.parametrize(
    ("term", "expiry", "disruption", "said"),
    [
        ({"alias": "al2023@latest"}, "Never", KEEPS, "follows al2023@latest. Pin the AMI, or add a budget"),
        ({"name": "base-*"}, "Never", KEEPS | {"budgets": [{"nodes": "1"}]}, "follows base-*."),
        ({"ssmParameter": "/aws/eks/recommended/image_id"}, "Never", KEEPS, "each new AMI"),
        ({"alias": "al2023@v20260115"}, "Never", KEEPS, None),
        ({"alias": "al2023@latest"}, "720h", KEEPS, None),
        ({"alias": "al2023@latest"}, "Never", None, None),
        (
            {"alias": "al2023@latest"},
            "Never",
            KEEPS | {"budgets": [{"nodes": "1", "reasons": ["Drifted"]}]},
            None,
        ),
    ],
)
def test_a_pool_that_keeps_its_nodes_and_follows_each_ami(term, expiry, disruption, said):
    manifest = web(node={"expireAfter": expiry}, disruption=disruption)
    assert says(message(judged(manifest, node_class(amiSelectorTerms=[term])), "ami"), said)


@pytest.mark.parametrize(
    ("capacity", "beside", "said"),
    [
        ("on-demand", [RESERVING], "Add reserved to karpenter.sh/capacity-type."),
        ("on-demand", [RESERVING, pool("other", "capacity In spot")], "no pool of it allows them"),
        ("on-demand", [RESERVING, pool("other", "capacity In reserved")], None),
        ("on-demand reserved", [RESERVING], None),
        ("on-demand", [node_class()], None),
    ],
)
def test_reservations_that_no_pool_may_use(capacity, beside, said):
    assert says(message(judged(web(f"capacity In {capacity}"), *beside), "reservation"), said)


def cheaper(name, *requirements, weight=5):
    return overlay(name, *requirements, priceAdjustment="-10%", weight=weight)


def with_fuse(name):
    return overlay(name, "family In m6i", capacity={"example.com/fuse": 1}, weight=5)


@pytest.mark.parametrize(
    ("subject", "beside", "said"),
    [
        (cheaper("a", "capacity In spot"), [cheaper("b", "family In r5"), web()], 'NodeOverlay "b" has its'),
        (cheaper("a", "pool In x"), [cheaper("b", "family In m6i")], "drops this one whole"),
        (with_fuse("a"), [with_fuse("b")], "drops this one whole"),
        (cheaper("a", "arch In arm64"), [web(preferences={5: "arch=arm64 adjust=-5%"})], "preference.5 of"),
        (cheaper("a", "family In m6i", "arch In arm64"), [], "matches no instance type"),
        (cheaper("b", "capacity In spot"), [cheaper("a", "family In m6i")], None),  # the one that is kept
        (cheaper("a", "family In m6i"), [cheaper("b", "family In m6i", weight=6)], None),
        (cheaper("a", "family In m6i"), [cheaper("b", "family In c6i")], None),
        (cheaper("a", "capacity In spot"), [cheaper("b", "capacity In on-demand")], None),
        (cheaper("a", "pool In x"), [cheaper("b", "pool In y")], None),
        (cheaper("a", "family In m6i"), [with_fuse("b")], None),
    ],
)
def test_overlays_that_karpenter_would_drop(subject, beside, said):
    assert says(message(policy().judge(subject, known=Known.of([subject, *beside])), "overlay"), said)


def test_an_overlay_with_a_commitments_weight():
    settings = config()
    subject = cheaper("a", "family In m6i", weight=settings.overlays.weights.own[0])
    assert "commitment overlays use weight" in message(
        Policy(settings, policy().catalog).judge(subject), "overlay"
    )


@pytest.mark.parametrize(
    ("manifest", "said"),
    [
        (web(f"{PURCHASE} In SPOT"), "Use karpenter.sh/capacity-type, with spot or on-demand."),
        (web("capacity In on-demand", labels={PURCHASE: "SPOT"}), "is a node group's key"),
        (web("alpha.eksctl.io/nodegroup-name In a"), "Pods select a pool by karpenter.sh/nodepool."),
        (web("capacity In spot", labels={PURCHASE: "SPOT"}), None),
        (web(labels={"eks.amazonaws.com/nodegroup": "old"}), None),
    ],
)
def test_a_node_groups_key_in_a_pool(manifest, said):
    assert says(message(judged(manifest), "values"), said)


def test_cluster_autoscalers_annotation_on_a_pools_nodes():
    manifest = web()
    annotations = {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
    manifest["spec"]["template"]["metadata"] = {"annotations": annotations}
    assert 'Add karpenter.sh/do-not-disrupt: "true".' in message(judged(manifest), "values")


def needing(*terms):
    listed = [{"matchExpressions": [{"key": key, "operator": "In", "values": ["SPOT"]}]} for key in terms]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": listed}}
    return {"spec": {"affinity": {"nodeAffinity": required}}}


@pytest.mark.parametrize(
    ("template", "beside", "said"),
    [
        ({"metadata": {"annotations": {SAFE_TO_EVICT: "false"}}}, [], "Add karpenter.sh/do-not-disrupt"),
        (
            {"spec": {"nodeSelector": {PURCHASE: "SPOT"}}},
            [web()],
            "Its own key is karpenter.sh/capacity-type.",
        ),
        (needing(PURCHASE), [], "Karpenter launches no node for these pods"),
        ({"metadata": {"annotations": {SAFE_TO_EVICT: "false", **HOLD}}}, [], None),
        ({"metadata": {"annotations": {SAFE_TO_EVICT: "true"}}}, [], None),
        (needing(PURCHASE), [web(labels={PURCHASE: "SPOT"})], None),
        (needing(PURCHASE, "karpenter.sh/capacity-type"), [], None),
    ],
)
def test_what_a_workload_still_asks_of_node_groups(template, beside, said):
    workload = deployment(2)
    workload["spec"]["template"] = template
    assert says(message(policy().judge(workload, known=Known.of(beside)), "values"), said)
