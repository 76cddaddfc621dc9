"""Builders for what runs in a cluster: nodes, the pods on them, and their PDBs."""

from tests.builders import nodeclaim


def condition(kind, status="True"):
    stamp = "2026-01-01T00:00:00Z"
    return {"type": kind, "status": status, "reason": kind, "message": "", "lastTransitionTime": stamp}


def claim(name, pool="web", instance_type="m5.large", conditions=(), **spec):
    """Its Node is called ip-NAME."""
    raw = nodeclaim(name, instance_type)
    family = {"karpenter.k8s.aws/instance-family": instance_type.partition(".")[0]} if instance_type else {}
    raw["metadata"]["labels"] |= {"karpenter.sh/nodepool": pool, **family}
    raw["spec"] |= spec
    ready = [condition("Initialized"), *map(condition, conditions)]
    return raw | {"status": {"nodeName": f"ip-{name}", "conditions": ready} if instance_type else {}}


def cover_of(parent):
    name = parent["metadata"]["name"]
    labels = {"app.kubernetes.io/managed-by": "veneer", "veneer.io/source-nodepool": name}
    return parent | {"metadata": {"name": f"{name}--1-compute", "labels": labels}}


def pod(name, node, owner="", labels=None, annotations=None, status=None, **spec):
    """`owner` is like "ReplicaSet/web"."""
    metadata = {"name": name, "namespace": "shop", "labels": labels or {}, "annotations": annotations or {}}
    if owner:
        kind, owner = owner.split("/")
        # The garbage collector leaves a pod alone while it doesn't know the owner's group.
        reference = {"apiVersion": "test.example/v1", "kind": kind, "name": owner, "uid": owner}
        metadata["ownerReferences"] = [reference | {"controller": True}]
    spec = {"nodeName": node, "containers": [{"name": "app", "image": "app"}], **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": status or {}}


def pdb(name, labels, allowed=0, **spec):
    return {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": name, "namespace": "shop"},
        "spec": {"selector": {"matchLabels": labels}, **(spec or {"maxUnavailable": 1})},
        "status": {"disruptionsAllowed": allowed},
    }
