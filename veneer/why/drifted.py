"""What a node has drifted from, and what its replacement waits for."""

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.template_hash import HASH
from veneer.scheduling.budgets import DRIFTED
from veneer.scheduling.drift import template_changes, unmet
from veneer.text import some
from veneer.times import format_timestamp, parse_timestamp
from veneer.why import holds
from veneer.why.attribution import MOVE, own_part
from veneer.why.causes import Cause, Finding, State
from veneer.why.departures import drift_cause
from veneer.why.machines import Machine
from veneer.why.scene import PoolRecord, Scene

_COPIED = (
    "nodeClassRef",
    "taints",
    "startupTaints",
    "expireAfter",
    "terminationGracePeriod",
)  # to a NodeClaim
_FEW = 3  # fields. A writer that owns more has applied the whole object, which tells nothing


def drifted(machine: Machine, pool: PoolRecord, scene: Scene) -> Finding:
    claim = machine.claim
    # The mark hides a change that was made to the pool since.
    changed = claim.mark and field(pool.raw, "metadata.annotations", dict).get(HASH) not in (
        None,
        claim.mark.true_hash,
    )
    part = own_part(claim._replace(disruption=DRIFTED, mark=None if changed else claim.mark), pool.spec.pool)
    cause = drift_cause(claim.drift, part.kind == MOVE)
    wait = _wait(machine, pool, scene)
    detail = "" if part.kind == MOVE else _detail(machine, pool, scene)
    message = " ".join(filter(None, (cause.message, detail, part.text, wait.message)))
    cure = cause.cure if wait.passing else wait.cure
    return Finding(
        machine.about, State.DRIFTED, Cause(cause.id, message, cure), waits_for=wait.id, veneer=part.text
    )


def _detail(machine: Machine, pool: PoolRecord, scene: Scene) -> str:
    reason, node_class = machine.claim.drift, scene.classes.get(machine.class_name)
    if reason == "RequirementsDrifted" and (failed := unmet(pool.spec.pool.listed, machine.labels)):
        return (
            f"The pool requires {failed}, and the node has {machine.labels.get(failed.key, 'no such label')}."
        )
    if reason == "NodePoolDrifted":
        fields = _differing(machine, field(pool.raw, "spec.template", dict))
        return f"It differs in {some(fields)}." if fields else "A label or an annotation was removed."
    if reason == "AMIDrift" and node_class:
        amis = {
            ami.get("id"): str(ami.get("name") or ami.get("id"))
            for ami in mappings(node_class.raw, "status.amis")
        }
        runs = f"It runs {machine.image or 'another'}"
        return f"{runs}, and EC2NodeClass {machine.class_name} now resolves {some(list(amis.values()), 2)}."
    return _last_edit(node_class.raw, machine.created) if node_class else ""


def _differing(machine: Machine, template: Json) -> list[str]:
    """A NodeClaim has a copy of its template, among labels and annotations of its own."""
    metadata, spec = field(template, "metadata", dict), field(template, "spec", dict)
    added = [
        f"spec.template.metadata.{kind}[{key}]"
        for kind, own in (("labels", machine.labels), ("annotations", machine.annotations))
        for key, value in field(metadata, kind, dict).items()
        if own.get(key) != value
    ]
    then, now = (
        {"template": {"spec": {k: each[k] for k in _COPIED if each.get(k)}}} for each in (machine.spec, spec)
    )
    return added + template_changes(then, now)


def _last_edit(raw: Json, since: float) -> str:
    """A NodeClaim has only a hash of its class. The API server, though, notes who last wrote which fields."""
    edits = [
        (parse_timestamp(entry.get("time")) or 0, str(entry.get("manager")), list(fields))
        for entry in mappings(raw, "metadata.managedFields")
        if (fields := field(entry, "fieldsV1", dict).get("f:spec"))
    ]
    when, who, keys = max(edits, default=(0, "", []))
    if when < since:
        return ""
    names = [f"spec.{key.removeprefix('f:')}" for key in keys if key != "."]
    what = some(names) if len(names) <= _FEW else "it"
    return f"The class was last written at {format_timestamp(when)}, when {who} set {what}."


def _wait(machine: Machine, pool: PoolRecord, scene: Scene) -> Cause:
    # With a terminationGracePeriod, drift goes ahead whatever protects the pods.
    protected = None if machine.spec.get("terminationGracePeriod") else holds.by_pods(machine, scene)
    if hold := holds.by_node(machine) or protected or holds.by_budget(pool, DRIFTED, scene):
        return hold.after("It can't be replaced yet.")
    said = scene.testimony.latest(machine.subjects, holds.BLOCKED, since=machine.condition(DRIFTED).time)
    if said and said.message.startswith("Not all pods would schedule"):
        message = f"It waits until its pods can run elsewhere. Karpenter says {said.quoted}."
        return Cause("pods-cannot-move", message, "Let some pool take those pods.")
    return Cause(
        "its-turn", "Nothing holds it up: Karpenter takes the longest drifted first.", "", passing=True
    )
