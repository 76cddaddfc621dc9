"""The labels that Karpenter gives a node, and how each provider spells them."""

from collections.abc import Iterable
from typing import NamedTuple

OUR_DOMAIN = "veneer.io/"
MANAGED_BY = "app.kubernetes.io/managed-by"
SOURCE_POOL = "veneer.io/source-nodepool"
NODEPOOL = "karpenter.sh/nodepool"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
ARCH = "kubernetes.io/arch"
OS = "kubernetes.io/os"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
TENANCY = "karpenter.k8s.aws/instance-tenancy"

RESERVED, SPOT, ON_DEMAND = CAPACITY_TYPES = ("reserved", "spot", "on-demand")  # Karpenter's order

MAX_VALUE_LENGTH = 63
VALUE_PATTERN = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"

ALIASES = {
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/os": OS,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "failure-domain.beta.kubernetes.io/region": REGION,
    "topology.ebs.csi.aws.com/zone": ZONE,
}

# A label's name is its key without the domain. The catalog goes by names, so it serves every provider.
TYPE = "instance-type"
FAMILY = "instance-family"
SIZE = "instance-size"
CATEGORY = "instance-category"
GENERATION = "instance-generation"
HYPERVISOR = "instance-hypervisor"
CPU = "instance-cpu"
MEMORY = "instance-memory"


class Label(NamedTuple):
    name: str
    unit: str = ""  # set if the value is a whole number
    choices: tuple[str, ...] = ()  # set if no other value can ever exist


_BOOLEAN = ("true", "false")

_EVERY_EC2_NODE = (
    Label(FAMILY),
    Label(SIZE),
    Label(CATEGORY),
    Label(GENERATION, unit="generations"),
    Label(HYPERVISOR, choices=("nitro", "xen")),
    Label(CPU, unit="vCPUs"),
    Label("instance-cpu-manufacturer"),
    Label(MEMORY, unit="MiB"),
    Label("instance-local-nvme", unit="GB"),
    Label("instance-ebs-bandwidth", unit="Mbit/s"),
    Label("instance-network-bandwidth", unit="Mbit/s"),
    Label("instance-encryption-in-transit-supported", choices=_BOOLEAN),
    Label("instance-gpu-name"),
    Label("instance-gpu-manufacturer"),
    Label("instance-gpu-count", unit="GPUs"),
    Label("instance-gpu-memory", unit="MiB"),
)
_NOT_IN_AUTO_MODE = (
    Label("instance-cpu-sustained-clock-speed-mhz", unit="MHz"),
    Label("instance-capability-flex", choices=_BOOLEAN),
    Label("nitro-sandbox", choices=_BOOLEAN),
    Label("instance-accelerator-name"),
    Label("instance-accelerator-manufacturer"),
    Label("instance-accelerator-count", unit="accelerators"),
)
_EVERY_NODE = {
    INSTANCE_TYPE: Label(TYPE),
    ARCH: Label("arch", choices=("amd64", "arm64")),
    OS: Label("os", choices=("linux", "windows")),
    CAPACITY_TYPE: Label("capacity-type", choices=CAPACITY_TYPES),
    ZONE: Label("zone"),
    REGION: Label("region"),
}

CATALOG_LABELS = (_EVERY_NODE[INSTANCE_TYPE], _EVERY_NODE[ARCH], *_EVERY_EC2_NODE, *_NOT_IN_AUTO_MODE)


class Provider:
    """A kind of node, known by the API group of a pool's node class."""

    def __init__(self, domain: str = "", own: Iterable[Label] = (), more: Iterable[str] = ()) -> None:
        self.domain = domain
        self.labels = _EVERY_NODE | {f"{domain}/{label.name}": label for label in own}
        self.labels |= {key: Label(key.partition("/")[2]) for key in more}
        self.keys = {label.name: key for key, label in self.labels.items()}
        # Key to name, for the labels that the instance type decides.
        self.in_catalog = {key: label.name for key, label in self.labels.items() if label in CATALOG_LABELS}


_ZONE_ID = "topology.k8s.aws/zone-id"
EC2 = Provider(
    "karpenter.k8s.aws", _EVERY_EC2_NODE + _NOT_IN_AUTO_MODE, [_ZONE_ID, "node.kubernetes.io/windows-build"]
)
AUTO_MODE = Provider("eks.amazonaws.com", _EVERY_EC2_NODE, [_ZONE_ID])
OTHER_CLOUD = Provider()


def provider_of(node_class_group: str) -> Provider:
    if node_class_group == AUTO_MODE.domain:
        return AUTO_MODE
    return EC2 if node_class_group in (EC2.domain, "") else OTHER_CLOUD
