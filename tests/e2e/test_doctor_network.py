"""`doctor` compares network.mode with the CNI's own objects."""

import pytest

from dev.cluster.processes import wait_until
from tests.builders import catalog, config, open_crd
from veneer.doctor.network import check_network

PREFIXES = {"ipam": "eni", "aws-enable-prefix-delegation": "true"}


@pytest.fixture
def examine(plane):
    def results(*objects, **network):
        if objects:
            plane.apply(*objects)
        return {r.check: r for r in check_network(plane.api, config(network=network).network, catalog())}

    yield results
    for each in (
        "daemonset/aws-node",
        "daemonset/cilium",
        "configmap/cilium-config",
        "crd/ciliumnodes.cilium.io",
    ):
        plane.kubectl("delete", each, "--namespace=kube-system", "--ignore-not-found")


def aws_node(*switches, **pod):
    env = [{"name": name, "value": "true"} for name in switches]
    spec = {"containers": [{"name": "aws-node", "image": "cni", "env": env}], **pod}
    labels = {"k8s-app": "aws-node"}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": "aws-node", "namespace": "kube-system"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        },
    }


def cilium_agent(*compute_types):
    on = {"key": "eks.amazonaws.com/compute-type", "operator": "In", "values": list(compute_types)}
    required = {"nodeSelectorTerms": [{"matchExpressions": [on]}]}
    agent = aws_node(affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}})
    return agent | {"metadata": {"name": "cilium", "namespace": "kube-system"}}


def cilium(data):
    metadata = {"name": "cilium-config", "namespace": "kube-system"}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def cilium_node(name, instance_type, **eni):
    return {
        "apiVersion": "cilium.io/v2",
        "kind": "CiliumNode",
        "metadata": {"name": name},
        "spec": {"eni": {"instance-type": instance_type}},
        "status": {"eni": {"enis": {"eni-1": {"addresses": ["10.0.0.16"], **eni}}}},
    }


@pytest.mark.parametrize(
    ("objects", "mode"),
    [
        ([aws_node()], "vpc-cni"),
        ([aws_node("ENABLE_PREFIX_DELEGATION")], "vpc-cni-prefix"),
        ([aws_node("ENABLE_PREFIX_DELEGATION", "ENABLE_IPv6")], "ipv6"),
        ([aws_node(), cilium({"cni-chaining-mode": "aws-cni", "ipam": "cluster-pool"})], "vpc-cni"),
        ([aws_node(), cilium({"ipam": "cluster-pool"})], "overlay"),
        ([cilium({"ipam": "eni"})], "vpc-cni"),
        ([cilium({"ipam": "cluster-pool", "cni-chaining-mode": "portmap"})], "overlay"),
        ([aws_node(), cilium({"ipam": "cluster-pool"}), cilium_agent("hybrid")], "vpc-cni"),
        ([aws_node(), cilium({"ipam": "cluster-pool"}), cilium_agent("hybrid", "ec2")], "overlay"),
    ],
)
def test_the_mode_to_set_is_named(examine, objects, mode):
    by_default = examine(*objects)["network"]
    assert (by_default.status, f"Set network.mode to {mode}," in by_default.detail) == ("warning", True)
    assert [examine(mode=each)["network"].status for each in ("cilium-prefix", mode)] == ["failed", "ok"]


def test_custom_networking_reserves_an_eni(examine):
    assert (
        "reservedENIs"
        in examine(aws_node("AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"), mode="vpc-cni")["network"].detail
    )
    assert examine(mode="vpc-cni", reservedENIs=1)["network"].status == "ok"


@pytest.mark.parametrize(
    ("cni", "reserved"),
    [
        (aws_node("ENABLE_POD_ENI"), 1),
        (aws_node("ENABLE_POD_ENI", "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG"), 2),
        (cilium({"ipam": "eni", "cni-config": '{"eni": {"first-interface-index": 1}}'}), 1),
    ],
)
def test_a_trunk_for_security_groups_and_ciliums_first_index_reserve_enis(examine, cni, reserved):
    assert f"Set network.reservedENIs to {reserved}." in examine(cni, mode="vpc-cni")["network"].detail


def test_an_aws_node_that_is_switched_off_is_no_evidence(examine):
    assert examine(aws_node(nodeSelector={"none": "true"}))["network"].status == "skipped"


def test_cilium_must_really_hand_out_prefixes(examine, plane):
    assert "CiliumNodes can't be read" in examine(cilium(PREFIXES))["prefixes"].detail
    plane.apply(open_crd("cilium.io/v2", "CiliumNode"))
    wait_until(lambda: "no Nitro node" in examine()["prefixes"].detail, "the CRD")
    given = {"prefixes": ["10.0.0.16/28"]}
    assert (
        examine(cilium_node("old", "m5.large"), cilium_node("xen", "m4.large"))["prefixes"].status == "failed"
    )
    partly = examine(cilium_node("new", "m5.large", **given))["prefixes"]
    assert (partly.status, "1 of 2 Nitro nodes: old." in partly.detail) == ("warning", True)
    assert [result.status for result in examine(cilium_node("old", "m5.large", **given)).values()] == [
        "ok",
        "ok",
    ]
