"""Disks, extended resources, the AMI family and DaemonSets, and why nothing fits."""

import json

import pytest

from dev.cluster.lumina import Scrape
from tests.builders import node_class, overlay, pool
from tests.judging import AUTO_MODE
from tests.launches import deployment, explain, explained, note
from tests.releases import covered_pool

SCRATCH = pool("p", "family In i4i")


def ask(folder, *manifests):
    result = explain(folder, *manifests, flags="-o json")
    return result.exit_code, json.loads(result.stdout)


def disk(size, device="/dev/xvda", **more):
    return {"blockDeviceMappings": [{"deviceName": device, "ebs": {"volumeSize": size}, **more}]}


@pytest.mark.parametrize(
    ("spec", "asked", "fits"),
    [
        ({}, "17Gi", True),
        ({}, "18Gi", False),
        (disk("400Gi"), "300Gi", True),
        (disk("400Gi", "/dev/xvdb"), "300Gi", False),
        (disk("400Gi", "/dev/xvdb", rootVolume=True), "300Gi", True),
        (disk("400Gi", "/dev/xvdb") | {"ami": "bottlerocket@latest"}, "300Gi", True),
        ({"instanceStorePolicy": "RAID0"}, "300Gi", True),
        ({"kubelet": {"evictionHard": {"nodefs.available": "50%"}}}, "10Gi", False),
    ],
)
def test_ephemeral_storage_comes_from_the_class(tmp_path, spec, asked, fits):
    pods = deployment(more={"ephemeral-storage": asked})
    assert ask(tmp_path, SCRATCH, node_class(**spec), pods)[0] == (not fits)


def test_a_short_disk_has_its_cures_and_an_unknown_one_is_not_guessed(tmp_path):
    pods = deployment(more={"ephemeral-storage": "300Gi"})
    said = note(ask(tmp_path, SCRATCH, node_class(), pods)[1], "pending")
    assert all(words in said for words in ("is 20 GiB", "volumeSize", "instanceStorePolicy: RAID0"))
    code, report = ask(tmp_path, SCRATCH, pods)
    assert (code, "ephemeral-storage" in note(report, "Ignored")) == (0, True)


@pytest.mark.parametrize("resource", ["nvidia.com/gpu", "example.com/fuse"])
def test_an_overlay_adds_capacity(tmp_path, resource):
    objects = pool("p", "type In g6.2xlarge"), deployment(more={resource: "2"})
    share = overlay("share", "family In g6", capacity={resource: "8"})
    assert ask(tmp_path, *objects)[0] == 1
    assert ask(tmp_path, *objects, share)[0] == 0
    assert ask(tmp_path, *objects, share, overlay("less", capacity={resource: "1"}, weight=9))[0] == 1


def test_the_short_resource_is_named_with_the_daemonset_that_took_it(tmp_path):
    agent = deployment("agent", "100m", "4Gi", kind="DaemonSet")
    report = ask(tmp_path, pool("p", "type In r6i.xlarge r6i.2xlarge"), agent, deployment(memory="56Gi"))[1]
    assert (
        "memory is short. The type with the most, r6i.2xlarge, has 54.229 GiB left "
        "after DaemonSet agent took 4 GiB"
    ) in note(report, "pending")


@pytest.mark.parametrize(("cpu", "noted"), [("1200m", True), ("500m", False)])
def test_daemonsets_that_take_over_half_of_a_node(tmp_path, cpu, noted):
    agent = deployment("agent", cpu, kind="DaemonSet")
    report = ask(tmp_path, pool("p", "type In m5.large"), agent, deployment(cpu="100m"))[1]
    assert ("62% of the 1.93 vCPUs" in note(report, "DaemonSets take")) == noted


@pytest.mark.parametrize(
    ("manifest", "ami", "said"),
    [
        (pool("p", "family In m6i", "kubernetes.io/os In windows"), "al2023@latest", "boots linux"),
        (pool("p", "family In m6g"), "windows2022@latest", "needs amd64"),
        (pool("p", "family In m6i", "capacity In reserved"), "al2023@latest", "can't be seen from here"),
    ],
)
def test_why_a_pool_launches_nothing(tmp_path, manifest, ami, said):
    code, report = ask(tmp_path, manifest, node_class(ami=ami), deployment())
    assert (code, said in note(report, "pending")) == (1, True)


def test_a_pool_that_the_webhook_denies(tmp_path):
    report = ask(tmp_path, pool("p", "type In t3a.small", group=AUTO_MODE), deployment(cpu="200m"))[1]
    assert "[min-size]" in note(report, "The webhook denies NodePool p")
    assert note(report, "EC2NodeClass") == ""


def test_the_ebs_zone_label_is_the_zone(tmp_path):
    pods = deployment(nodeSelector={"topology.ebs.csi.aws.com/zone": "a"})
    assert [ask(tmp_path, pool("p", f"zone In {zone}"), pods)[0] for zone in "ab"] == [0, 1]


@pytest.mark.parametrize(("namespace", "vcpus"), [("default", 3), ("other", 0)])
def test_a_limit_range_fills_in_requests_in_its_namespace(tmp_path, namespace, vcpus):
    pods = deployment()
    del pods["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"]
    limits = {
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "defaults", "namespace": namespace},
        "spec": {"limits": [{"type": "Container", "default": {"cpu": "3", "memory": "9Gi"}}]},
    }
    assert ask(tmp_path, pool("p"), limits, pods)[1]["batch"] == {"pods": 1, "cpu": vcpus, "memoryMiB": 1024}


def pod(name, **more):
    spec = deployment(**more)["spec"]["template"]["spec"]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def owned(manifest, kind):
    return manifest | {
        "metadata": manifest["metadata"] | {"ownerReferences": [{"kind": kind, "name": "web"}]}
    }


def test_a_dump_counts_each_waiting_pod_once(tmp_path):
    replicas = owned(deployment(replicas=2, kind="ReplicaSet"), "Deployment")
    everything = (
        deployment(replicas=2),
        replicas,
        owned(pod("a"), "ReplicaSet"),
        owned(pod("b"), "ReplicaSet"),
    )
    running, ended = pod("b", nodeName="n"), pod("c") | {"status": {"phase": "Succeeded"}}
    for dump, pods in ((everything, 2), ((pod("a"), running, ended), 1), ((running,), 1)):
        assert ask(tmp_path, pool("p"), *dump)[1]["batch"]["pods"] == pods


def test_a_cover_pool_takes_the_first_node(tmp_path):
    given = {"scrape": Scrape().compute(400, 120), "cover": {"enabled": True}}
    report = explained(tmp_path, covered_pool("web"), **given)
    assert (report["nodePool"], report["capacityType"]) == ("web--1-compute", "on-demand")
    assert report["withoutVeneer"]["capacityType"] == "spot"
    assert "The rest goes to web" in note(report, "is a cover pool")
