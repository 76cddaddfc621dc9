"""Each cause is brought about beside the real Karpenter, and `veneer why` must name it."""

import pytest

from dev.aws import karpenter_calls
from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.karpenter_bench.cluster import NO_COMMITMENTS, BenchCluster
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, node_pool, one_of
from dev.karpenter_bench.market import ZONES
from dev.karpenter_bench.watching import PODS, condition
from tests.builders import overlay
from tests.karpenter.stage import CLASSES, Stage
from tests.placing import HOST, apart, store, volume
from veneer.karpenter.labels import MANAGED_BY, SOURCE_POOL

SHUT = {"budgets": [{"nodes": "0"}]}
HOLD = {"karpenter.sh/do-not-disrupt": "true"}
IMAGES = {"ami-0b": "bottlerocket-aws-k8s-1.34-x86_64-v1.50.0", "ami-0c": "amazon-eks-node-1.34-v20260202"}
GONE = [
    ("taken", "interrupted"),
    ("retired", "pool-deleted"),
    ("emptied", "empty"),
    ("shrinks", "underutilized"),
    ("expires", "expired"),
]
SETTINGS = {"overlays": NO_COMMITMENTS, "replacements": {"remember": True}}


def _images(asked):
    named = [
        {"ImageId": image, "Name": name, "Architecture": "x86_64", "CreationDate": "2026-02-02T00:00:00Z"}
        for image, name in IMAGES.items()
        if image in str(asked.request)
    ]
    return {"Images": named} if named else karpenter_calls._images(asked)


def _set_staying(stage):
    stage.pool("policy", consolidationPolicy="WhenEmpty")
    stage.pool("budget", **SHUT)
    stage.pool("spot", "spot")
    stage.pool("smallest", vcpus=(16, 16), families=["c5"])
    for name in ("soon", "pdb", "annotated", "apart", "room", "homeless", "shrinks"):
        stage.pool(name)
    budget = {
        "metadata": {"name": "pdb"},
        "spec": {"minAvailable": 1, "selector": {"matchLabels": {"app": "pdb"}}},
    }
    stage.send("POST", "/apis/policy/v1/namespaces/default/poddisruptionbudgets", budget)
    return {
        **{name: [{}] for name in ("policy", "soon", "budget", "spot", "smallest", "pdb", "shrinks")},
        "homeless": [{}],
        "annotated": [{"annotations": HOLD}],
        "apart": [{"rules": [apart(HOST, "apart", soft=True)]} for _ in range(2)],
        "room": [{"cpu": "1200m"} for _ in range(3)],
    }


def _open_cover(stage):
    cover = node_pool("room--2-m5", [one_of(CAPACITY_TYPE, "on-demand"), one_of(FAMILY, "m5")])
    cover["metadata"]["labels"] = {MANAGED_BY: "veneer", SOURCE_POOL: "room"}
    cover["spec"]["template"]["metadata"]["labels"]["bench/team"] = "room"
    cover["spec"] |= {"weight": 10, "limits": {"cpu": "2"}}
    stage.cluster.add_pool(cover)


def _set_failing(stage):
    stage.cluster.account.sell_out("r5.*", code="VcpuLimitExceeded")
    stage.cluster.kubelets.absent |= {"family", "silent", "promised"}
    stage.pool("quota", families=["r5"])
    stage.pool("family", node=stage.node_class("family", "ami-0b"))
    stage.pool("silent")
    stage.pool(
        "tainted", node={"startupTaints": [{"key": "node.cilium.io/agent-not-ready", "effect": "NoExecute"}]}
    )
    stage.pool("promised")
    stage.send("POST", NODEOVERLAYS, overlay("fuse", "pool In promised", capacity={"example.com/fuse": "1"}))
    stage.pool("guarded", node={"taints": [{"key": "theirs", "effect": "NoSchedule"}]})
    stage.pool("full", spec={"limits": {"cpu": "1"}})
    stage.pool("zonal")
    for manifest in (*volume("one", ZONES[0]), *volume("two", ZONES[1])):
        store(stage.plane, manifest)


def _set_drifting(stage):
    stage.pool("ami", node=stage.node_class("ami"), **SHUT)
    stage.pool("class", node=stage.node_class("class"), **SHUT)
    stage.pool("template", consolidationPolicy="WhenEmpty")
    stage.pool("narrowed", **SHUT)
    stage.pool("expires", node={"expireAfter": "2m"})
    for name in ("emptied", "retired"):
        stage.pool(name)
    stage.pool("taken", "spot", consolidationPolicy="WhenEmpty")


def _drift(stage):
    stage.send("PATCH", f"{CLASSES}/ami", {"spec": {"amiSelectorTerms": [{"id": "ami-0c"}]}})
    stage.plane.kubectl("patch", "ec2nodeclass", "class", "--type=merge", "-p", '{"spec":{"tags":{"a":"b"}}}')
    stage.send("PATCH", f"{NODEPOOLS}/template", {"spec": {"template": {"spec": {"expireAfter": "100h"}}}})
    narrower = {"requirements": [one_of(FAMILY, "m6a")]}
    stage.send("PATCH", f"{NODEPOOLS}/narrowed", {"spec": {"template": {"spec": narrower}}})


def _remove(stage):
    account = stage.cluster.account
    account.fleets.interrupt(next(each for each in account.instances if each.pool == "taken"))
    stage.send("DELETE", f"{PODS}/emptied")
    stage.send("DELETE", f"{NODEPOOLS}/retired")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with BenchCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.account.aws.actions["ec2:DescribeImages"] = _images
        stage = Stage(cluster)
        stage.reconciler = cluster.start_veneer(SETTINGS)
        small = _set_staying(stage)
        _set_failing(stage)
        _set_drifting(stage)
        cluster.karpenter.wait_for_prices()
        running = ("ami", "class", "narrowed", "taken", "emptied", "retired")
        for pool in (*running, "quota", "family", "silent", "tainted", "guarded", "full"):
            stage.pod(pool)
        stage.pod("template", annotations=HOLD)
        stage.pod("promised", more={"example.com/fuse": "1"})
        stage.pod("zonal", claims=["one", "two"])
        stage.pod("zonal", "huge", cpu="64")
        stage.oversize(small)
        stage.pod("expires")
        stage.placed(*running, "template")
        stage.gone = {pool: stage.name(pool) for pool, _ in GONE}
        stage.join(stage.claim("promised"))
        _open_cover(stage)
        cluster.karpenter.wait_for_prices()
        _drift(stage)
        _remove(stage)
        stage.send("PATCH", f"{NODEPOOLS}/homeless", {"spec": {"limits": {"cpu": "0"}}})
        stage.lighten(*(pool for pool in small if pool != "soon"))
        stage.send("DELETE", f"{PODS}/soon-large")
        yield stage
        cluster.check()


@pytest.mark.parametrize(("pool", "cause"), [("family", "ami-family"), ("silent", "not-registered")])
def test_an_instance_that_never_joins(stage, pool, cause):
    assert stage.why(stage.name(pool))["cause"] == cause


@pytest.mark.parametrize(("pool", "cause"), [("tainted", "startup-taint"), ("promised", "overlay-resource")])
def test_a_node_that_joins_and_never_starts(stage, pool, cause):
    name = stage.name(pool, "Registered")
    assert (stage.why(name)["cause"], stage.why(f"pod/{pool}")["cause"]) == (cause, cause)
    assert not condition(stage.claim(pool), "Initialized")


def test_a_launch_that_ec2_refuses(stage):
    refused = stage.why(stage.event("InsufficientCapacityError", "quota-")["involvedObject"]["name"])
    assert (refused["cause"], "quota" in refused["cure"]) == ("launch-failed", True)
    stage.event("FailedScheduling", "quota", "Failed to schedule pod")
    assert stage.why("pod/quota")["cause"] == "launch-failed"


@pytest.mark.parametrize(
    ("pod", "cause"), [("guarded", "taint"), ("full", "limits"), ("zonal", "volume"), ("huge", "too-large")]
)
def test_a_pod_that_karpenter_gives_up_on(stage, pod, cause):
    stage.event("FailedScheduling", pod, "Failed to schedule pod")
    assert stage.why(f"pod/{pod}")["cause"] == cause


@pytest.mark.parametrize(
    ("pool", "cause", "words", "wait"),
    [
        ("ami", "ami", IMAGES["ami-0c"], "budget"),
        ("class", "node-class", "spec.tags", "budget"),
        ("template", "pool-template", "spec.template.spec.expireAfter", "do-not-disrupt"),
        ("narrowed", "requirements", "m6a", "budget"),
    ],
)
def test_a_node_that_has_drifted(stage, pool, cause, words, wait):
    found = stage.why(stage.name(pool, "Drifted"))
    assert (found["state"], found["cause"], found["waitsFor"]) == ("drifted", cause, wait)
    assert words in found["message"]


@pytest.mark.parametrize(("pool", "cause"), GONE)
def test_a_node_that_has_gone(stage, pool, cause):
    name = stage.gone[pool]
    stage.event("NodeReplaced", pool, name)
    found = stage.why(name)
    assert (found["state"], found["cause"], found["veneer"]) == ("replaced", cause, None)
    assert stage.reconciler.metric("veneer_node_replacements_total", nodepool=pool, cause=cause) >= 1


# With what Karpenter's own Event says, where it has one.
STAYING = [
    ("policy", "policy", ("Unconsolidatable", "WhenEmpty")),
    ("pdb", "pdb", ("DisruptionBlocked", "Pdb")),
    ("annotated", "do-not-disrupt", ("DisruptionBlocked", "do-not-disrupt")),
    ("budget", "budget", ("DisruptionBlocked", "budget")),
    ("spot", "spot-to-spot-off", ("Unconsolidatable", "is disabled")),
    ("smallest", "no-cheaper-type", ("Unconsolidatable", "cheaper node")),
    ("apart", "several-replacements", ("Unconsolidatable", "creating 2")),
    ("room", "cover-room", ("Unconsolidatable", "creating 2")),
    ("homeless", "pods-cannot-move", ("Unconsolidatable", "Not all pods")),
    ("soon", "consolidate-after", None),
]


@pytest.mark.parametrize(("pool", "cause", "said"), STAYING)
def test_a_node_that_stays(stage, pool, cause, said):
    if said:
        print(stage.event(said[0], pool, said[1])["message"])
    found = stage.why(stage.name(pool))
    assert (found["state"], found["cause"]) == ("stays", cause)
    assert found["dollarsPerMonth"] > 100
    assert len([each for each in stage.cluster.account.instances if each.pool == pool]) == 1


def test_the_model_alone_says_the_same(stage, monkeypatch):
    monkeypatch.setattr("veneer.why.testimony.Testimony.latest", lambda *_, **__: None)
    assert [stage.why(stage.name(pool))["cause"] for pool, _, _ in STAYING] == [c for _, c, _ in STAYING]
