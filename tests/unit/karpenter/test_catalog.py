import json
import os
from collections import defaultdict
from pathlib import Path

import pytest
from click.testing import CliRunner

import dev.catalog
from tests.builders import catalog, pool
from tests.judging import as_yaml, run
from veneer.errors import InputError
from veneer.files.catalog import load_catalog, read_descriptions
from veneer.karpenter.instance_type import labels_in_name
from veneer.karpenter.labels import EC2


def described(name, enis=3, **more):
    """One entry of `aws ec2 describe-instance-types`."""
    cards = [{"MaximumNetworkInterfaces": enis, "BaselineBandwidthInGbps": 0.75}]
    return {
        "InstanceType": name,
        "Hypervisor": "nitro",
        "ProcessorInfo": {
            "SupportedArchitectures": ["i386", "x86_64"],
            "Manufacturer": "AMD",
            "SustainedClockSpeedInGhz": 3.7,
        },
        "VCpuInfo": {"DefaultVCpus": 2},
        "MemoryInfo": {"SizeInMiB": 8192},
        "NetworkInfo": {
            "NetworkPerformance": "Up to 10 Gigabit",
            "NetworkCards": cards,
            "Ipv4AddressesPerInterface": 4,
        },
        **more,
    }


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="types.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return str(tmp_path / name)

    return saved


@pytest.mark.parametrize(
    ("name", "family", "size", "category", "generation"),
    [
        ("m7i-flex.large", "m7i-flex", "large", "m", "7"),
        ("u-6tb1.112xlarge", "u-6tb1", "112xlarge", "u", "1"),
        ("u7i-12tb.224xlarge", "u7i-12tb", "224xlarge", "u", "7"),
        ("hpc7g.metal-48xl", "hpc7g", "metal-48xl", "hpc", "7"),
    ],
)
def test_labels_in_a_name(name, family, size, category, generation):
    labels = labels_in_name(name)
    found = [labels[f"instance-{key}"] for key in ("family", "size", "category", "generation")]
    assert found == [family, size, category, generation]


def test_shipped_types():
    types = catalog().by_name
    assert [types[n].labels["instance-hypervisor"] for n in ("m4.large", "m5.large", "m5.metal")] == [
        "xen",
        "nitro",
        "",
    ]
    assert [types[n].pod_addresses for n in ("m7a.medium", "m7a.large", "hpc6id.32xlarge")] == [96, 432, 784]
    assert [types[n].accelerators for n in ("m5.large", "g5.12xlarge", "inf2.xlarge")] == [
        {},
        {"nvidia.com/gpu": 4},
        {"aws.amazon.com/neuron": 1},
    ]
    assert not [name for name in types if name.startswith("mac")]


def test_a_description_gives_karpenters_labels(saved):
    gpu = {"Name": "RTX PRO", "Manufacturer": "NVIDIA", "Count": 2, "MemoryInfo": {"SizeInMiB": 100}}
    disks = {"TotalSizeInGB": 75, "NvmeSupport": "required"}
    mac = described("mac9.metal", ProcessorInfo={"SupportedArchitectures": ["arm64_mac"]})
    entry = described("g99.large", GpuInfo={"Gpus": [gpu]}, InstanceStorageInfo=disks)
    (instance,) = read_descriptions(saved({"InstanceTypes": [entry, mac]}))
    assert {
        "arch": "amd64",
        "instance-cpu-manufacturer": "amd",
        "instance-cpu-sustained-clock-speed-mhz": "3700",
        "instance-gpu-name": "rtx-pro",
        "instance-local-nvme": "75",
        "instance-network-bandwidth": "750",
    }.items() <= instance.labels.items()
    assert (instance.accelerators, instance.pod_addresses) == ({"nvidia.com/gpu": 2}, 144)


@pytest.mark.parametrize(
    "wrap", [lambda e: {"InstanceTypes": [e], "NextToken": "x"}, lambda e: [e], lambda e: {"k": e}]
)
def test_an_extra_file_adds_and_replaces_types(saved, wrap):
    files = [saved(wrap(described("m99q.large")), "a"), saved(wrap(described("m5.large", enis=9)), "b")]
    wider = load_catalog(files)
    assert (len(wider.types), wider.by_name["m5.large"].enis) == (len(catalog().types) + 1, 9)


def test_a_type_from_an_extra_file_is_judged_like_any_other(saved):
    config = saved({"catalog": {"extraFiles": [saved([described("m99q.large", enis=2)])]}}, "config")
    manifest = as_yaml(pool("a", "type In m99q.large"))
    assert "warning [values]" in run("check", stdin=manifest).stdout
    known = run("check", "--config", config, stdin=manifest).stdout
    assert "warning [pod-density]" in known
    assert "[values]" not in known


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("INSTANCETYPES\tTrue", "--output json"),
        ([{"InstanceType": "m5.large"}], "an entry lacks 'ProcessorInfo'"),
        (["m5.large"], "its structure differs"),
        ([described("a1.large", VCpuInfo={"DefaultVCpus": float("inf")})], "its structure differs"),
        ({"InstanceTypes": []}, "holds no instance type"),
    ],
)
def test_a_wrong_extra_file_is_refused(saved, content, says):
    with pytest.raises(InputError, match=says):
        load_catalog([saved(content)])


def test_the_tool_merges_outputs_and_credits_them(saved, tmp_path):
    first, last = (
        saved([described("m9.xlarge"), described("c9.large")], "a"),
        saved([described("m9.xlarge", 7)], "b"),
    )
    result = CliRunner().invoke(
        dev.catalog.main, [first, last, "--credit", "a test", "--to", tmp_path / "out"]
    )
    credit, header, *rows = (tmp_path / "out").read_text().splitlines()
    assert (result.exit_code, credit) == (0, "# Built by dev/catalog.py from a test.")
    assert header == dev.catalog.SHIPPED.read_text().splitlines()[1]
    assert [row.split(",")[:4] for row in rows] == [
        ["c9.large", "3", "4", "amd64"],
        ["m9.xlarge", "7", "4", "amd64"],
    ]


def test_the_catalog_agrees_with_karpenters_tables():
    if not (folder := os.environ.get("VENEER_REFERENCE_DIR")):
        pytest.skip("VENEER_REFERENCE_DIR is not set")
    lines = Path(folder, "data", "instance-facts.jsonl").read_text().splitlines()
    differing = defaultdict(list)
    for facts in map(json.loads, lines):
        ours = catalog().by_name[facts["name"]]
        for key, label in EC2.in_catalog.items():
            # The tables have no nitro-sandbox label at all.
            if facts["labels"].get(key) != ours.labels.get(label) and label != "nitro-sandbox":
                differing[label].append(ours.family)
        if (facts.get("enis"), facts.get("ipv4PerEni")) != (ours.enis, ours.ipv4_per_eni):
            differing["other ENI limits" if facts.get("enis") else "no ENI limits"].append(ours.family)
    assert len(lines) == 1363
    assert {what: (len(families), set(families)) for what, families in differing.items()} == {
        # Karpenter reads these two from the EC2 API too: the two copies of its answer differ.
        "instance-ebs-bandwidth": (6, {"c8gn", "m8gn", "r8gn"}),
        "instance-cpu-sustained-clock-speed-mhz": (44, {"c9g", "c9gd", "m9g", "m9gd"}),
        # Karpenter takes this from AWS's manual, and we from the API.
        "instance-network-bandwidth": (8, {"g7", "i7i", "i8g", "i8ge"}),
        # The tables have no figure for these.
        "no ENI limits": (8, {"hpc6a", "hpc6id", "hpc7a", "hpc8a", "trn2"}),
    }
