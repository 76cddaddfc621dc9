import json
import os
from pathlib import Path

import pytest

from tests.builders import catalog
from veneer.karpenter.fields import SchemaError
from veneer.karpenter.nodeclass import parse_node_class
from veneer.karpenter.quantities import MIB, parse_resources
from veneer.scheduling.allocatable import allocatable


def left(name, **spec):
    found = allocatable(catalog().by_name[name], parse_node_class({"spec": spec}))
    return found["cpu"], found["memory"] / MIB, found["pods"] / 1000


@pytest.mark.skipif(not os.environ.get("VENEER_REFERENCE_DIR"), reason="needs VENEER_REFERENCE_DIR")
def test_every_type_agrees_with_karpenters_own_figures():
    lines = Path(os.environ["VENEER_REFERENCE_DIR"], "data/instance-facts.jsonl").read_text().splitlines()
    expected = {row["name"]: parse_resources(row["allocatable"], "") for row in map(json.loads, lines)}
    assert len(expected) > 1000
    for name, resources in expected.items():
        found = allocatable(catalog().by_name[name], parse_node_class({}))
        assert {key: found[key] for key in ("cpu", "memory", "pods")} == resources, name


def test_the_hypervisor_the_kubelet_and_eviction_take_their_shares():
    assert left("m5.large") == (2000 - 60 - 10, 8192 - 615 - (255 + 11 * 29) - 100, 29)


def test_graviton_keeps_64_mib_more():
    assert left("m6g.large")[1] == 8128 - 610 - (255 + 11 * 29) - 100


def test_amazon_linux_reserves_memory_by_enis_even_under_max_pods():
    assert left("m5.large", amiFamily="AL2023", kubelet={"maxPods": 110}) == (*left("m5.large")[:2], 110)


@pytest.mark.parametrize(
    "spec",
    [
        {"amiFamily": "Bottlerocket", "kubelet": {"maxPods": 110}},
        {
            "amiSelectorTerms": [{"alias": "bottlerocket@latest"}],
            "kubelet": {"maxPods": 110, "podsPerCore": 2},
        },
        {"amiFamily": "Windows2022"},
    ],
)
def test_bottlerocket_and_windows_reserve_memory_by_max_pods(spec):
    assert left("m5.large", **spec)[1:] == (8192 - 615 - (255 + 11 * 110) - 100, 110)


def test_kubelet_settings_replace_the_defaults():
    kubelet = {
        "podsPerCore": 4,
        "kubeReserved": {"memory": "1Gi"},
        "systemReserved": {"cpu": "100m"},
        "evictionHard": {"memory.available": "500Mi"},
    }
    assert left("m5.large", kubelet=kubelet) == (1830, 7577 - 1024 - 500, 8)


@pytest.mark.parametrize(("threshold", "mib"), [("10%", 757.7), ("100%", 0)])
def test_an_eviction_threshold_may_be_a_share(threshold, mib):
    memory = left("m5.large", kubelet={"evictionHard": {"memory.available": threshold}})[1]
    assert memory == pytest.approx(7577 - 574 - mib)


@pytest.mark.parametrize("max_pods", [[110], -1])
def test_a_bad_max_pods_is_named(max_pods):
    with pytest.raises(SchemaError, match=r"spec\.kubelet\.maxPods"):
        left("m5.large", kubelet={"maxPods": max_pods})
