"""An EC2 instance type, with the labels that Karpenter derives for it."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.karpenter.labels import CATEGORY, CPU, FAMILY, GENERATION, HYPERVISOR, MEMORY, SIZE, TYPE

SMALL_SIZES = ("nano", "micro", "small", "medium", "large", "xlarge")
ADDRESSES_PER_PREFIX = 16

_FAMILY = re.compile(r"([a-z]+)(?:-[0-9]+tb)?([0-9]+)")
_MULTIPLE = re.compile(r"([0-9]{1,6})xlarge")
_ARCHITECTURES = {"x86_64": "amd64", "arm64": "arm64"}


class InstanceType(NamedTuple):
    name: str
    labels: Mapping[str, str]  # by label name
    enis: int = 0  # on the default network card
    ipv4_per_eni: int = 0

    @property
    def family(self) -> str:
        return self.labels[FAMILY]

    @property
    def vcpus(self) -> int:
        return int(self.labels[CPU])

    @property
    def memory_mib(self) -> int:
        return int(self.labels[MEMORY])

    @property
    def metal(self) -> bool:
        return "metal" in self.labels[SIZE]

    @property
    def accelerators(self) -> dict[str, int]:
        """The extended resources that a node of this type offers."""
        gpus = int(self.labels.get("instance-gpu-count", 0))
        chips = int(self.labels.get("instance-accelerator-count", 0))
        gpu = {"nvidia": "nvidia.com/gpu", "amd": "amd.com/gpu", "habana": "habana.ai/gaudi"}
        if gpus and (resource := gpu.get(self.labels["instance-gpu-manufacturer"])):
            return {resource: gpus}
        if chips and self.labels["instance-accelerator-manufacturer"] == "aws":
            return {"aws.amazon.com/neuron": chips}
        return {}

    @property
    def pod_addresses(self) -> int:
        """With prefix delegation on every ENI. Each keeps one address for itself."""
        return self.enis * (self.ipv4_per_eni - 1) * ADDRESSES_PER_PREFIX


def family_of(type_name: str) -> str:
    return type_name.partition(".")[0]


def size_rank(size: str) -> float:
    """Orders sizes. Bare metal, and a size that can't be read, rank above all others."""
    if size in SMALL_SIZES:
        return SMALL_SIZES.index(size) - len(SMALL_SIZES) + 2
    multiple = _MULTIPLE.fullmatch(size)
    return int(multiple[1]) if multiple else math.inf


def labels_in_name(name: str) -> dict[str, str]:
    family, _, size = name.partition(".")
    labels = {TYPE: name, FAMILY: family, SIZE: size}
    labels["instance-capability-flex"] = _flag("-flex" in family)
    if match := _FAMILY.match(family):
        labels[CATEGORY], labels[GENERATION] = match.groups()
    return labels


def guess(name: str, size: str) -> InstanceType:
    """A type that the catalog lacks. AWS has launched nothing on Xen since Nitro."""
    return InstanceType(
        name, labels_in_name(name) | {SIZE: size, HYPERVISOR: "" if "metal" in size else "nitro"}
    )


def from_description(raw: Json) -> InstanceType | None:
    """From one entry of `aws ec2 describe-instance-types`. None for Macs, which Karpenter can't launch."""
    processor, network = raw["ProcessorInfo"], raw["NetworkInfo"]
    architectures = [_ARCHITECTURES[a] for a in processor["SupportedArchitectures"] if a in _ARCHITECTURES]
    if not architectures:
        return None
    derived = {
        "arch": architectures[0],
        HYPERVISOR: raw.get("Hypervisor", ""),
        CPU: int(raw["VCpuInfo"]["DefaultVCpus"]),
        MEMORY: int(raw["MemoryInfo"]["SizeInMiB"]),
        "instance-cpu-manufacturer": processor.get("Manufacturer", ""),
        "instance-cpu-sustained-clock-speed-mhz": round(processor.get("SustainedClockSpeedInGhz", 0) * 1000),
        "instance-encryption-in-transit-supported": _flag(network.get("EncryptionInTransitSupported")),
        "nitro-sandbox": _flag(raw.get("NitroEnclavesSupport") == "supported"),
        **_storage(raw),
        **_bandwidth(network),
        **_devices(raw),
    }
    labels = {name: str(value).lower().replace(" ", "-") for name, value in derived.items()}
    card = network.get("NetworkCards", [network])[network.get("DefaultNetworkCardIndex", 0)]
    return InstanceType(
        raw["InstanceType"],
        labels_in_name(raw["InstanceType"]) | labels,
        int(card["MaximumNetworkInterfaces"]),
        int(network["Ipv4AddressesPerInterface"]),
    )


def _flag(value: object) -> str:
    return "true" if value else "false"


def _storage(raw: Json) -> Json:
    labels = {}
    disks, ebs = raw.get("InstanceStorageInfo", {}), raw.get("EbsInfo", {})
    if "TotalSizeInGB" in disks and disks.get("NvmeSupport") != "unsupported":
        labels["instance-local-nvme"] = disks["TotalSizeInGB"]
    if "EbsOptimizedInfo" in ebs and ebs.get("EbsOptimizedSupport") == "default":
        labels["instance-ebs-bandwidth"] = ebs["EbsOptimizedInfo"]["MaximumBandwidthInMbps"]
    return labels


def _bandwidth(network: Json) -> Json:
    """Karpenter copies this from AWS's manual: the fixed rate if there is one, else the baseline."""
    stated = network.get("NetworkPerformance", "")
    if "Gigabit" not in stated:  # "Low" or "Moderate"
        return {}
    if fixed := re.fullmatch(r"(?:([0-9]+)x )?([0-9.]+) Gigabit", stated):
        gigabits = int(fixed[1] or 1) * float(fixed[2])
    else:
        gigabits = sum(card.get("BaselineBandwidthInGbps", 0) for card in network.get("NetworkCards", []))
    return {"instance-network-bandwidth": round(gigabits * 1000)} if gigabits else {}


def _devices(raw: Json) -> Json:
    labels = {}
    neuron = [
        {"Manufacturer": "aws", **device} for device in raw.get("NeuronInfo", {}).get("NeuronDevices", [])
    ]
    gpus = raw.get("GpuInfo", {}).get("Gpus", [])
    accelerators = neuron or raw.get("InferenceAcceleratorInfo", {}).get("Accelerators", [])
    for kind, devices in (("gpu", gpus), ("accelerator", accelerators)):
        if len(devices) == 1:
            labels[f"instance-{kind}-name"] = devices[0]["Name"]
            labels[f"instance-{kind}-manufacturer"] = devices[0]["Manufacturer"]
            labels[f"instance-{kind}-count"] = int(devices[0]["Count"])
    if len(gpus) == 1:
        labels["instance-gpu-memory"] = gpus[0]["MemoryInfo"]["SizeInMiB"]
    return labels
