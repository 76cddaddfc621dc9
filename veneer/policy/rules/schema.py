"""What the API server or Karpenter would refuse or drop. In a cluster they say so themselves."""

from collections.abc import Iterator
from contextlib import suppress

from veneer.karpenter import nodeclass, nodepool, overlay
from veneer.karpenter.fields import Json, SchemaError, field
from veneer.policy.crds.common import kind_with
from veneer.policy.crds.nodeclass import NODE_CLASS
from veneer.policy.crds.nodepool import CLASS_REFERENCE, NODEPOOL
from veneer.policy.crds.nodepool import MAX_BUDGETS as MAX_BUDGETS
from veneer.policy.crds.overlay import OVERLAY
from veneer.policy.crds.shapes import Anything, Fault, Section
from veneer.policy.crds.shapes import is_templated as is_templated
from veneer.policy.findings import Finding, Verdict, error, warning
from veneer.policy.rules.limits import MAX_FINDINGS
from veneer.policy.subject import Subject
from veneer.text import did_you_mean, nearest, quote

ID = "schema"

_KINDS = {
    "NodePool": (nodepool.API_VERSION, NODEPOOL),
    nodeclass.KIND: (nodeclass.API_VERSION, NODE_CLASS),
    "NodeOverlay": (overlay.API_VERSION, OVERLAY),
}
_ENVELOPE = kind_with(Anything())
_OF_AN_ACCOUNT = ("role", "instanceProfile", "subnetSelectorTerms", "securityGroupSelectorTerms")
_GONE = {
    "kubelet": "It went to spec.kubelet of the EC2NodeClass.",
    "kubeletConfiguration": "It went to spec.kubelet of the EC2NodeClass.",
    "apiVersion": "It became group, without the version.",
    "ttlSecondsAfterEmpty": "It became spec.disruption.consolidateAfter.",
    "ttlSecondsUntilExpired": "It became spec.template.spec.expireAfter.",
}


def unreadable(problem: SchemaError, raw: Json, stored: Json | None) -> Verdict:
    """For a pool that the CRD took. It is refused, unless it is stored so already or is being deleted."""
    finding = error(ID, problem.path, f"{problem}. Veneer can't judge the pool as it is.")
    with suppress(SchemaError):
        kept = stored and field(stored, "spec.template", dict) == field(raw, "spec.template", dict)
        if kept or field(raw, "metadata.deletionTimestamp", str):
            finding = finding.softened()
    return Verdict((finding,))


def check_offline(subject: Subject) -> Iterator[Finding]:
    """Of a pool's spec. `of_envelope` has the rest, which a parsed pool no longer holds."""
    pool, stored, faults = subject.reach.pool, subject.stored, list[Fault]()
    NODEPOOL.fields["spec"].inspect(pool.spec, "spec", faults)
    if stored and stored.spec:
        if stored.static != pool.static:
            faults.append(Fault("spec.replicas", "can't be added to or taken from a pool that exists"))
        before, after = nodeclass.class_ref(stored), nodeclass.class_ref(pool)
        for key in ("group", "kind"):
            if after.get(key) and before.get(key) not in (None, after[key]):
                faults.append(Fault(f"spec.template.spec.nodeClassRef.{key}", "can't be changed"))
    return _findings(faults, "NodePool")


def of_envelope(pool: Json) -> Iterator[Finding]:
    """Of all that surrounds a pool's spec."""
    faults: list[Fault] = []
    _ENVELOPE.inspect(pool, "", faults)
    return _findings(faults, "NodePool")


def of_other(raw: Json) -> Iterator[Finding]:
    """Of an EC2NodeClass or a NodeOverlay. Any other kind has none."""
    kind, version, faults = str(raw.get("kind")), raw.get("apiVersion") or "", list[Fault]()
    if kind in _KINDS:
        served, shape = _KINDS[kind]
        if version == served or is_templated(version):
            shape.inspect(raw, "", faults)
        else:
            faults.append(Fault("apiVersion", f"is {quote(version)}, and Karpenter serves only {served}"))
    findings = _findings(faults, kind)
    return map(Finding.softened, findings) if _is_a_sketch(raw) else findings


def _is_a_sketch(raw: Json) -> bool:
    """A class that says nothing of any account is a patch, or is written for `veneer explain`."""
    spec = raw.get("spec")
    return (
        raw.get("kind") == nodeclass.KIND
        and isinstance(spec, dict)
        and bool(spec)
        and not spec.keys() & _OF_AN_ACCOUNT
    )


def _findings(faults: list[Fault], kind: str) -> Iterator[Finding]:
    for path, problem, section in sorted(faults, key=lambda fault: bool(fault.stray_in))[:MAX_FINDINGS]:
        if section is None:
            yield error(ID, path, f"{path} {problem}.")
        else:
            message = f"{path} {problem} of {_KINDS[kind][0]}, so it is dropped or refused."
            yield warning(ID, path, message + _whereabouts(path.rpartition(".")[2], section, kind))


def _whereabouts(key: str, section: Section, kind: str) -> str:
    if key in _GONE and kind == "NodePool":
        return f" {_GONE[key]}"
    if close := nearest(key, section.fields, cutoff=0.8):
        return did_you_mean(close)
    homes = (
        path for path, each in _KINDS[kind][1].sections() if path.startswith("spec") and key in each.fields
    )
    return next((f" It belongs in {home}." for home in homes if key not in CLASS_REFERENCE.fields), "")
