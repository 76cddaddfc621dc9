"""The objects that a scenario is made of."""

from collections.abc import Sequence
from typing import NamedTuple

from dev.karpenter_bench.aws_calls import IMAGES, SECURITY_GROUP, subnet
from dev.karpenter_bench.market import ZONES
from veneer.karpenter.fields import Json

ZONE = "topology.kubernetes.io/zone"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
FAMILY = "karpenter.k8s.aws/instance-family"

NODE_CLASS = {
    "apiVersion": "karpenter.k8s.aws/v1",
    "kind": "EC2NodeClass",
    "metadata": {"name": "default"},
    # This needs no call to EKS, SSM or IAM.
    "spec": {
        "amiFamily": "AL2",
        "amiSelectorTerms": [{"id": image} for image in IMAGES],
        "instanceProfile": "bench",
        "subnetSelectorTerms": [{"id": subnet(zone)} for zone in ZONES],
        "securityGroupSelectorTerms": [{"id": SECURITY_GROUP}],
    },
}


def one_of(key: str, *values: str) -> Json:
    return {"key": key, "operator": "In", "values": list(values)}


def node_pool(name: str, requirements: Sequence[Json], annotations: Json | None = None) -> Json:
    """Nitro nodes of 2 to 16 vCPUs, under Karpenter's default budget of 10%."""
    usual = [
        one_of("kubernetes.io/arch", "amd64"),
        one_of("karpenter.k8s.aws/instance-hypervisor", "nitro"),
        one_of("karpenter.k8s.aws/instance-size", "large", "xlarge", "2xlarge", "4xlarge"),
    ]
    node = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [*requirements, *usual],
    }
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": name, "annotations": annotations or {}},
        "spec": {
            "template": {"spec": node},
            "disruption": {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "30s"},
        },
    }


class App(NamedTuple):
    name: str
    replicas: int
    cpu: float
    memory_gib: int
    spread: bool = False  # evenly over the zones

    def deployment(self, load: float = 1, version: int = 1) -> Json:
        labels = {"app": self.name}
        requests = {"cpu": str(self.cpu), "memory": f"{self.memory_gib}Gi"}
        spread = {
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": labels},
        }
        pod = {
            "containers": [{"name": "app", "image": f"app:{version}", "resources": {"requests": requests}}],
            "topologySpreadConstraints": [spread] if self.spread else [],
            "automountServiceAccountToken": False,
        }
        return {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": self.name},
            "spec": {
                "replicas": round(self.replicas * load),
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": pod},
            },
        }
