"""The part of the `values` rule for what node groups and Cluster Autoscaler read, and Karpenter doesn't."""

from collections.abc import Iterator

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.labels import CAPACITY_TYPE, NODEPOOL, ON_DEMAND, RESERVED, SPOT
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import Requirement, capacity_types
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Other
from veneer.scheduling.running import DO_NOT_DISRUPT
from veneer.text import quote

ID = "values"
SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
# Where each kind keeps its pods' metadata and spec.
POD_TEMPLATES = {
    "Pod": "",
    **dict.fromkeys(("Deployment", "StatefulSet", "ReplicaSet", "Job"), "spec.template."),
    "CronJob": "spec.jobTemplate.spec.template.",
}
_NODE_ANNOTATIONS = {SAFE_TO_EVICT: "false", "cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
_PURCHASE_KEYS = ("eks.amazonaws.com/capacityType", "node.kubernetes.io/lifecycle", "node-lifecycle")
_GROUP_KEYS = ("eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name")
_IMAGE_KEY = "eks.amazonaws.com/nodegroup-image"
_REQUIRED = "spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"


def of_pool(pool: NodePool) -> Iterator[Finding]:
    """As a label, a group's name is a fair way to let old selectors match. As a requirement it misleads."""
    for index, requirement in enumerate(pool.requirements):
        key, listed = requirement.key, index < len(pool.listed)
        if key in _PURCHASE_KEYS and not _is_true_of(requirement, pool):
            advice = f"Use {CAPACITY_TYPE}, with spot or on-demand."
        elif key in _GROUP_KEYS and listed:
            advice = f"Pods select a pool by {NODEPOOL}."
        elif key == _IMAGE_KEY and listed:
            advice = "The EC2NodeClass's amiSelectorTerms choose the AMI."
        else:
            continue
        yield warning(ID, pool.path(index), f"{key} is a node group's key, and limits nothing here. {advice}")
    if pool.spec and pool.spec["template"].get("metadata"):
        yield from _unprotected(pool.spec["template"], "spec.template.", _NODE_ANNOTATIONS)


def _is_true_of(purchase: Requirement, pool: NodePool) -> bool:
    """Whether Karpenter's own key already holds the pool to what this one says."""
    said = {SPOT if SPOT in value.lower() else ON_DEMAND for value in purchase.values}
    return purchase.operator != "In" or said >= set(capacity_types(pool.requirements)) - {RESERVED}


def of_workload(other: Other) -> Iterator[Finding]:
    prefix = POD_TEMPLATES[other.raw["kind"]]
    pod = field(other.raw, prefix[:-1], dict) if prefix else other.raw
    yield from _unprotected(pod, prefix, {SAFE_TO_EVICT: "false"})
    for key in _PURCHASE_KEYS:
        path = _demands(pod, key)
        if path and not any(each.key == key for pool in other.known.every_pool for each in pool.requirements):
            message = f"only node groups have {key}, so Karpenter launches no node for these pods."
            yield warning(ID, prefix + path, f"{message} Its own key is {CAPACITY_TYPE}.")


def _unprotected(template: Json, prefix: str, habits: dict[str, str]) -> Iterator[Finding]:
    annotations = field(template, "metadata.annotations", dict)
    for key, value in habits.items():
        if str(annotations.get(key)).lower() == value and DO_NOT_DISRUPT not in annotations:
            message = f'Karpenter ignores {key}: {quote(value)}. Add {DO_NOT_DISRUPT}: "true".'
            yield warning(ID, f"{prefix}metadata.annotations[{key}]", message)


def _demands(pod: Json, key: str) -> str:
    """The field by which the pod runs only on nodes with this label, if there is one."""
    if key in field(pod, "spec.nodeSelector", dict):
        return f"spec.nodeSelector[{key}]"
    terms = [mappings(term, "matchExpressions") for term in mappings(pod, _REQUIRED)]
    needed = (
        any(e.get("key") == key and e.get("operator") in ("In", "Exists") for e in term) for term in terms
    )
    return _REQUIRED if terms and all(needed) else ""
