"""Builders for what ties a pod to a place: rules about other pods, host ports and volumes."""

from tests.builders import requirement
from tests.launches import deployment

HOST, ZONE, CAPACITY = "kubernetes.io/hostname", "topology.kubernetes.io/zone", "karpenter.sh/capacity-type"
_PATHS = {
    "NodePool": "/apis/karpenter.sh/v1/nodepools",
    "NodeClaim": "/apis/karpenter.sh/v1/nodeclaims",
    "EC2NodeClass": "/apis/karpenter.k8s.aws/v1/ec2nodeclasses",
    "Node": "/api/v1/nodes",
    "PersistentVolume": "/api/v1/persistentvolumes",
    "StorageClass": "/apis/storage.k8s.io/v1/storageclasses",
    "DaemonSet": "/apis/apps/v1/namespaces/default/daemonsets",
    "ClusterRole": "/apis/rbac.authorization.k8s.io/v1/clusterroles",
}


def store(plane, manifest):
    """Creates an object with its status, and returns its path."""
    kind = manifest["kind"]
    collection = _PATHS.get(kind, f"/api/v1/namespaces/default/{kind.lower()}s")
    path = f"{collection}/{manifest['metadata']['name']}"
    response = plane.request("POST", collection, manifest)
    assert response.ok, response.text
    if manifest.get("status"):
        plane.request("PATCH", f"{path}/status", {"status": manifest["status"]}).raise_for_status()
    return path


def app(name="web", replicas=1, *rules, ports=(), claims=(), **more):
    """A Deployment whose pods have the label app=NAME. `rules` come from `spread`, `near` and `apart`."""
    manifest = deployment(name, replicas=replicas, **more)
    template = manifest["spec"]["template"]
    template["metadata"] = {"labels": {"app": name}}
    spec = template["spec"]
    spec["containers"][0] |= {"image": "app", "ports": [{"containerPort": n, "hostPort": n} for n in ports]}
    resources = spec["containers"][0]["resources"]
    resources["limits"] = {name: amount for name, amount in resources["requests"].items() if "/" in name}
    spec["volumes"] = [{"name": each, "persistentVolumeClaim": {"claimName": each}} for each in claims]
    for (*parents, key), rule in rules:
        place = spec
        for parent in parents:
            place = place.setdefault(parent, {})
        place.setdefault(key, []).append(rule)
    return manifest


def _term(key, name):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}}


def spread(key, name="web", skew=1, soft=False, **more):
    when = "ScheduleAnyway" if soft else "DoNotSchedule"
    return ("topologySpreadConstraints",), {
        **_term(key, name),
        "maxSkew": skew,
        "whenUnsatisfiable": when,
        **more,
    }


def near(key, name="web", soft=False, kind="podAffinity", **more):
    term = _term(key, name) | more
    path = ("affinity", kind, f"{'preferred' if soft else 'required'}DuringSchedulingIgnoredDuringExecution")
    return path, {"weight": 1, "podAffinityTerm": term} if soft else term


def apart(key, name="web", soft=False, **more):
    return near(key, name, soft, "podAntiAffinity", **more)


def pod_of(manifest, name, node=""):
    template = manifest["spec"]["template"]
    metadata = {"name": name, "namespace": "default", **template["metadata"]}
    spec = template["spec"] | ({"nodeName": node} if node else {})
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def volume(name, zone):
    """A claim, and the volume that it is bound to."""
    size = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    affinity = {"required": {"nodeSelectorTerms": [{"matchExpressions": [requirement(f"zone In {zone}")]}]}}
    csi = {"driver": "ebs.csi.aws.com", "volumeHandle": name}
    bound = {"pv.kubernetes.io/bind-completed": "yes"}
    return [
        {
            "apiVersion": "v1",
            "kind": "PersistentVolume",
            "metadata": {"name": name},
            "spec": {**size, "capacity": {"storage": "1Gi"}, "csi": csi, "nodeAffinity": affinity},
        },
        {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": name, "namespace": "default", "annotations": bound},
            "spec": {**size, "resources": {"requests": {"storage": "1Gi"}}, "volumeName": name},
        },
    ]
