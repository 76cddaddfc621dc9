"""The objects that a scenario is made of."""

from collections.abc import Sequence
from typing import NamedTuple

from dev.aws.fleets import SECURITY_GROUP, subnet
from dev.aws.karpenter_calls import IMAGES
from dev.karpenter_bench.market import ZONES
from dev.karpenter_bench.watching import PROTECTED
from veneer.karpenter.fields import Json

ZONE = "topology.kubernetes.io/zone"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
FAMILY = "karpenter.k8s.aws/instance-family"
_TEAM = "bench/team"
_SIZES = {"large": 2, "xlarge": 4} | {f"{n}xlarge": 4 * n for n in (2, 4, 8, 9, 12, 16, 18, 24, 32, 48)}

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


def node_pool(
    name: str,
    requirements: Sequence[Json] = (),
    annotations: Json | None = None,
    vcpus: tuple[int, int] = (2, 16),
    disruption: Json | None = None,
    grace: str = "",
) -> Json:
    """Nitro nodes in this range of vCPUs. `grace` is their terminationGracePeriod.

    `disruption` is laid over consolidation after 30 s, under Karpenter's default budget of 10%.
    """
    fewest, most = vcpus
    usual = [
        one_of("kubernetes.io/arch", "amd64"),
        one_of("karpenter.k8s.aws/instance-hypervisor", "nitro"),
        one_of(
            "karpenter.k8s.aws/instance-size", *(size for size, n in _SIZES.items() if fewest <= n <= most)
        ),
    ]
    node = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [*requirements, *usual],
        **({"terminationGracePeriod": grace} if grace else {}),
    }
    consolidation = {"consolidationPolicy": "WhenEmptyOrUnderutilized", "consolidateAfter": "30s"}
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": name, "annotations": annotations or {}},
        "spec": {
            "template": {"metadata": {"labels": {_TEAM: name}}, "spec": node},
            "disruption": consolidation | (disruption or {}),
        },
    }


class App(NamedTuple):
    name: str
    replicas: int
    cpu: float
    memory_gib: int
    spread: bool = False  # evenly over the zones
    pdb: int | str | None = None  # its maxUnavailable
    do_not_disrupt: bool = False
    team: str = ""  # selects a pool by a label, which its cover pools have too
    pool: str = ""  # selects a pool by its name, which rules its cover pools out

    def deployment(self, load: float = 1, version: int = 1) -> Json:
        labels = {"app": self.name}
        requests = {"cpu": str(self.cpu), "memory": f"{self.memory_gib}Gi"}
        spread = {
            "maxSkew": 1,
            "topologyKey": ZONE,
            "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": labels},
        }
        selector = {_TEAM: self.team, "karpenter.sh/nodepool": self.pool}
        pod = {
            "containers": [{"name": "app", "image": f"app:{version}", "resources": {"requests": requests}}],
            "topologySpreadConstraints": [spread] if self.spread else [],
            "nodeSelector": {key: value for key, value in selector.items() if value},
            "automountServiceAccountToken": False,
        }
        metadata = {
            "labels": labels | ({PROTECTED: "true"} if self.do_not_disrupt or self.pdb == 0 else {}),
            "annotations": {"karpenter.sh/do-not-disrupt": "true"} if self.do_not_disrupt else {},
        }
        return {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": self.name},
            "spec": {
                "replicas": round(self.replicas * load),
                "selector": {"matchLabels": labels},
                "template": {"metadata": metadata, "spec": pod},
            },
        }

    def disruption_budget(self) -> Json:
        return {
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"name": self.name},
            "spec": {"maxUnavailable": self.pdb, "selector": {"matchLabels": {"app": self.name}}},
        }
