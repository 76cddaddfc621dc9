"""What the playground starts with: a small cluster on spot, in an account whose Compute plan is half idle.

No Karpenter runs there, so these objects carry what Karpenter and the kubelets would have written.
"""

import time
from pathlib import Path

import yaml

from dev.aws.account import Account, node_of
from dev.cluster.control_plane import EC2NODECLASSES, NODECLAIMS, NODEPOOLS, ControlPlane
from dev.cluster.lumina import REGION
from veneer.karpenter import labels
from veneer.karpenter.fields import Json
from veneer.karpenter.template_hash import HASH, VERSION
from veneer.times import DAY, format_timestamp

_TYPE, _ZONE = "m5.8xlarge", "a"
_NODES, _PODS_A_NODE = 5, 8
_ALLOCATABLE = {"cpu": "31850m", "memory": "118Gi", "pods": "110"}
_POD = {
    "containers": [{"name": "web", "image": "web", "resources": {"requests": {"cpu": "3", "memory": "12Gi"}}}]
}
_HASH = {HASH: "4950024026118264523", VERSION: "v3"}
_PODS = "/api/v1/namespaces/default/pods"


def populate(plane: ControlPlane, account: Account, manifests: Path) -> None:
    account.plan(6).run(20, "m5.xlarge")  # machines outside Kubernetes use $3/h of the plan's $6/h
    node_class, pool = (yaml.safe_load((manifests / name).read_text()) for name in ("class.yaml", "web.yaml"))
    plane.apply(node_class, pool)
    plane.request("PATCH", f"{NODEPOOLS}/web", {"metadata": {"annotations": _HASH}}).raise_for_status()
    resources = {"cpu": str(32 * _NODES), "nodes": str(_NODES)}
    _report(plane, f"{NODEPOOLS}/web", _holding("Ready") | {"resources": resources, "nodes": _NODES})
    _report(plane, f"{EC2NODECLASSES}/default", _holding("Ready"))
    _create(plane, "/api/v1/namespaces/default/serviceaccounts", "ServiceAccount", {"name": "default"})
    owner = _replica_set(plane)
    for number in range(1, _NODES + 1):
        account.run(
            1, _TYPE, _ZONE, InstanceLifecycle="spot", **node_of("playground", "web", time.time() - DAY)
        )
        instance = account.instances[REGION][-1]["InstanceId"]
        _node(plane, f"web-{number}", instance, pool["spec"]["template"]["spec"])
        for index in range(_PODS_A_NODE):
            metadata = {"name": f"web-{number}{index}", "labels": {"app": "web"}, "ownerReferences": [owner]}
            _create(plane, _PODS, "Pod", metadata, spec=_POD | {"nodeName": f"web-{number}"})
            _report(plane, f"{_PODS}/{metadata['name']}", _holding("Ready") | {"phase": "Running"})


def _replica_set(plane: ControlPlane) -> Json:
    """Returns the reference by which its pods name their owner."""
    template = {"metadata": {"labels": {"app": "web"}}, "spec": _POD}
    spec = {
        "replicas": _NODES * _PODS_A_NODE,
        "selector": {"matchLabels": {"app": "web"}},
        "template": template,
    }
    made = _create(
        plane, "/apis/apps/v1/namespaces/default/replicasets", "ReplicaSet", {"name": "web"}, spec=spec
    )
    uid = made["metadata"]["uid"]
    return {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": uid, "controller": True}


def _node(plane: ControlPlane, name: str, instance: str, template: Json) -> None:
    described = {
        labels.NODEPOOL: "web",
        labels.INSTANCE_TYPE: _TYPE,
        labels.CAPACITY_TYPE: labels.SPOT,
        labels.ZONE: REGION + _ZONE,
        labels.OS: "linux",
        "kubernetes.io/arch": "amd64",
        "karpenter.k8s.aws/instance-category": "m",
        "karpenter.k8s.aws/instance-family": "m5",
        "karpenter.k8s.aws/instance-size": "8xlarge",
        "karpenter.k8s.aws/instance-hypervisor": "nitro",
    }
    provider_id = {"providerID": f"aws:///{REGION}{_ZONE}/{instance}"}
    sizes = {"capacity": _ALLOCATABLE | {"cpu": "32", "memory": "128Gi"}, "allocatable": _ALLOCATABLE}
    _create(
        plane,
        NODECLAIMS,
        "NodeClaim",
        {"name": name, "labels": described, "annotations": _HASH},
        spec=template,
    )
    settled = _holding("Launched", "Registered", "Initialized", "Consolidatable", "Ready")
    _report(plane, f"{NODECLAIMS}/{name}", settled | provider_id | sizes | {"nodeName": name})
    metadata = {"name": name, "labels": described | {"karpenter.sh/initialized": "true"}}
    _create(plane, "/api/v1/nodes", "Node", metadata, spec=provider_id, status=_holding("Ready") | sizes)


def _create(plane: ControlPlane, path: str, kind: str, metadata: Json, **parts: Json) -> Json:
    version = "/".join(path.split("/")[2:4]) if path.startswith("/apis/") else "v1"
    response = plane.request(
        "POST", path, {"apiVersion": version, "kind": kind, "metadata": metadata, **parts}
    )
    response.raise_for_status()
    return dict(response.json())


def _report(plane: ControlPlane, path: str, status: Json) -> None:
    plane.request("PATCH", f"{path}/status", {"status": status}).raise_for_status()


def _holding(*kinds: str) -> Json:
    """A status in which these conditions have been true since yesterday."""
    since = {"status": "True", "message": "", "lastTransitionTime": format_timestamp(int(time.time() - DAY))}
    return {"conditions": [{"type": kind, "reason": kind} | since for kind in kinds]}
