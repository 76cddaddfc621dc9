"""A taint that an agent lifts once it runs belongs in `startupTaints`, where Karpenter waits for it to go."""

from collections.abc import Iterator

from veneer.karpenter.labels import EC2
from veneer.karpenter.nodepool import NodePool
from veneer.policy.cilium import NOT_READY, taint_of
from veneer.policy.findings import Finding, warning
from veneer.policy.subject import Subject
from veneer.text import clip

ID = "startup-taint"
_NODE = "spec.template.spec"
_LIFTED_BY = {
    NOT_READY: "Cilium",
    "ebs.csi.aws.com/agent-not-ready": "the EBS CSI driver",
    "efs.csi.aws.com/agent-not-ready": "the EFS CSI driver",
    "cni.istio.io/not-ready": "Istio",
}


def check(subject: Subject) -> Iterator[Finding]:
    pool = subject.reach.pool
    lasting = _keys(pool, "taints")
    for index, key in enumerate(lasting):
        if key in _LIFTED_BY:
            message = f"{_LIFTED_BY[key]} lifts {key}, but under taints it stops launches for other pods."
            yield warning(ID, f"{_NODE}.taints[{index}]", f"{message} Move it to startupTaints.")
    key = taint_of(subject.known.cilium)
    runs_cilium = pool.provider is EC2 and not (subject.node_class and subject.node_class.windows)
    if key and runs_cilium and key not in (*lasting, *_keys(pool, "startupTaints")):
        message = (
            f"Cilium taints new nodes with {clip(key)}, so Karpenter takes them for unusable and launches "
            f"more. Add {{key: {clip(key)}, effect: NoSchedule}} to startupTaints, which replaces its nodes."
        )
        yield warning(ID, f"{_NODE}.startupTaints", message)


def _keys(pool: NodePool, name: str) -> list[str]:
    taints = pool.spec["template"]["spec"].get(name) if pool.spec else None
    if not isinstance(taints, list):
        return []
    return [str(taint.get("key")) if isinstance(taint, dict) else "" for taint in taints]
