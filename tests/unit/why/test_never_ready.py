"""Why a NodeClaim never becomes a node, and why a pod has none."""

import pytest

from tests.builders import node_class, overlay
from tests.launches import tainted
from tests.placing import ZONE, near, volume
from tests.troubles import ago, event, finding, findings, general, machine, pods, said, why
from veneer.errors import InputError

JOINED = ("Launched", "Registered")
CILIUM = {"key": "node.cilium.io/agent-not-ready", "effect": "NoExecute"}
NO_STOCK = "NodeClaim gone-1 event: insufficient capacity, with fleet error(s), VcpuLimitExceeded: x"


def resolving(name):
    return node_class(amiFamily="AL2023") | {"status": {"amis": [{"id": "ami-1", "name": name}]}}


def unlaunched(*conditions):
    claim, _ = machine(true=(), conditions=conditions)
    claim["status"] = {"conditions": claim["status"]["conditions"]}
    return claim


def test_a_failed_launch():
    [found] = findings(
        [general(), unlaunched(said("Launched", "Unknown", "Unauthorized", "User is not authorized", 5))]
    )
    assert (found["state"], found["cause"]) == ("never-ready", "launch-failed")
    assert "IAM role" in found["cure"]


def test_a_launch_that_left_only_an_event():
    refused = event("NodeClaim/gone-1", "InsufficientCapacityError", NO_STOCK)
    assert findings([general(), refused]) == findings([general(), refused], "gone-1")
    assert "quota" in finding(general(), refused, name="gone-1")["cure"]


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        ("bottlerocket-aws-k8s-1.33-x86_64-v1.40.0", "ami-family"),
        ("amazon-eks-node-1.32-v20250101", "ami-family"),
        ("amazon-eks-node-al2023-x86_64-standard-1.33-v20260101", "not-registered"),
        ("our-own-build", "not-registered"),
    ],
)
def test_an_instance_that_never_registers(image, cause):
    claim, _ = machine(true=["Launched"])
    [found] = findings([general(), resolving(image), claim])
    assert (found["cause"], found["dollarsPerMonth"] > 1000) == (cause, True)


def test_a_young_node_is_listed_only_if_it_is_sure_to_fail():
    claim, _ = machine(true=(), conditions=[said("Launched", age=20)])
    assert findings([general(), claim]) == []
    assert "this may pass" in finding(general(), claim)["message"]
    assert findings([general(), claim, resolving("bottlerocket-aws")])


def test_a_startup_taint_that_stays():
    waiting = said("Initialized", "Unknown", "StartupTaintsExist")
    claim, node = machine(true=JOINED, conditions=[waiting], startupTaints=[CILIUM])
    node["spec"]["taints"] = [CILIUM]
    found = finding(general(), claim, node)
    assert (found["cause"], "Cilium's agent" in found["cure"]) == ("startup-taint", True)
    node["status"]["conditions"] = [said("Ready", "False", message="cni plugin not initialized")]
    assert "cni plugin not initialized" in finding(general(), claim, node)["message"]


def test_a_resource_that_never_appears():
    waiting = said("Initialized", "Unknown", "ResourceNotRegistered", 'Resource "x.io/fuse" was requested')
    objects = [general(), *machine(true=JOINED, conditions=[waiting])]
    assert finding(*objects)["cause"] == "resource-missing"
    assert (
        finding(*objects, overlay("gpus", "family In g5", capacity={"x.io/fuse": 1}))["cause"]
        == "resource-missing"
    )
    found = finding(*objects, overlay("fuse", "family In m6i", capacity={"x.io/fuse": 1}))
    assert (found["cause"], "NodeOverlay fuse promised" in found["message"]) == ("overlay-resource", True)


def test_a_pool_whose_class_is_not_ready():
    status = {
        "conditions": [said("Ready", "False"), said("SubnetsReady", "False", message="No subnets match")]
    }
    found = findings([general(), node_class() | {"status": status}, *pods(replicas=1, node="")])
    assert [(each["about"], each["cause"]) for each in found] == [
        ("NodePool/general", "pool-not-ready"),
        ("Pod/default/web-0", "pool-not-ready"),
    ]
    assert all("No subnets match" in each["message"] for each in found)


def waiting(*rules, **more):
    [pod] = pods("web", 1, *rules, node="", **more)
    pod["metadata"]["creationTimestamp"] = ago(30)
    return pod


@pytest.mark.parametrize(
    ("objects", "cause", "words"),
    [
        ([waiting()], "no-pool", "no NodePool"),
        ([tainted(general(), CILIUM), waiting()], "taint", "doesn't tolerate"),
        ([general(), waiting(nodeSelector={"team": "a"})], "selector", "lack that label"),
        (
            [general(), tainted(general(name="z"), CILIUM), waiting(cpu="999")],
            "too-large",
            "general comes closest",
        ),
        ([general(), waiting(claims=["data"])], "volume", "PersistentVolumeClaim data, which doesn't exist"),
        (
            [general("zone In a"), waiting(claims=["data"]), *volume("data", "b")],
            "volume",
            "the pool has In [a]",
        ),
        ([general("zone In a"), waiting(near(ZONE, "db"))], "topology", "there are none"),
        ([general(), waiting(schedulingGates=[{"name": "kueue"}])], "gated", "kueue"),
        ([general(), waiting()], "launching", "one on-demand c6i.large"),
        (
            [
                general(),
                waiting(),
                event("Pod/web-0", "FailedScheduling", "Failed to schedule pod, types exceed limits"),
            ],
            "limits",
            "Karpenter says",
        ),
        (
            [general(), waiting(), event("Pod/web-0", "FailedScheduling", "0/3 nodes are available")],
            "launching",
            "would launch",
        ),
        (
            [
                general(),
                waiting(),
                event("Pod/web-0", "Nominated", "Pod should schedule on: nodeclaim/n0"),
                unlaunched(said("Launched", "Unknown", "InvalidAMIID")),
            ],
            "launch-failed",
            "It waits for NodeClaim/n0",
        ),
    ],
)
def test_a_pending_pod(objects, cause, words):
    found = finding(*objects, name="pod/web-0")
    assert (found["about"], found["state"], found["cause"]) == ("Pod/default/web-0", "pending", cause)
    assert words in found["message"]


def test_a_pool_that_the_pod_selects_is_closer_than_one_that_it_tolerates():
    objects = [tainted(general(), CILIUM), general("family In r6i", name="other")]
    pod = waiting(nodeSelector={"karpenter.k8s.aws/instance-family": "c6i"})
    assert finding(*objects, pod, name="pod/web-0")["cause"] == "taint"


OTHERS = (
    "Failed to schedule pod, incompatible requirements, key team, team In [a] not in team In [b]; "
    "all available instance types exceed limits for nodepool (NodePool=full)"
)
OWN = "; no instance type has the required offering, requirements=karpenter.sh/nodepool In [general]"
TIME = {"lastTimestamp": ago(10)}  # taken with those of the other Events, however late a test runs
NOMINATED = event("Pod/web-0", "Nominated", "Pod should schedule on: nodeclaim/gone-1", age=20)


@pytest.mark.parametrize(
    ("message", "events", "cause", "words"),
    [
        (OTHERS, [], "unknown", 'says "Failed to schedule pod".'),
        (OTHERS + OWN, [], "launch-failed", 'says "no instance type has the required offering'),
        (OTHERS, [event("NodePool/general", "NoCompatibleInstanceTypes", "")], "launch-failed", "no type of"),
        (
            OTHERS,
            [NOMINATED, event("NodeClaim/gone-1", "InsufficientCapacityError", NO_STOCK)],
            "launch-failed",
            "Vcpu",
        ),
        (
            "Failed to schedule pod, would schedule against uninitialized nodeclaim/n0",
            [machine(true=["Launched"])[0]],
            "not-registered",
            "It waits for NodeClaim/n0",
        ),
    ],
)
def test_what_karpenter_says_of_other_pools_is_not_the_cause(message, events, cause, words):
    [pod], refusal = pods("web", 1, node=""), event("Pod/web-0", "FailedScheduling", message)
    found = finding(general(), general(name="full"), pod, refusal | TIME, *events, name="pod/web-0")
    assert (found["cause"], words in found["message"]) == (cause, True)


def test_a_pod_that_runs_stands_for_its_node():
    assert finding(general(), *machine(), *pods(), name="pod/web-0")["about"] == "NodeClaim/n0"


@pytest.mark.parametrize(
    "name", ["n0", "ip-n0", "i-n0", "node/ip-n0", "nodeclaim.karpenter.sh/n0", " NodeClaim/n0"]
)
def test_a_node_answers_to_each_of_its_names(name):
    assert finding(general(), *machine(), name=name)["about"] == "NodeClaim/n0"


@pytest.mark.parametrize(
    ("name", "words"),
    [("pod/x", "no pod"), ("x", "replacements.remember"), ("svc/x", "can't ask"), ("pod/", "can't ask")],
)
def test_a_name_that_is_not_there(name, words):
    with pytest.raises(InputError, match=words):
        why([general()], name)


def test_what_others_wrote_cannot_drive_the_terminal():
    objects = [general(), unlaunched(said("Launched", "Unknown", "LaunchFailed", "\x1b[2J[bold]x"))]
    assert "\\x1b[2J[bold]x" in why(objects).stdout
