"""What forbids Karpenter to disrupt a node now, for any reason: an annotation, a PDB or a budget."""

import re

from veneer.scheduling import budgets
from veneer.scheduling.blockers import ANNOTATION, BUDGET, PDB
from veneer.scheduling.running import DO_NOT_DISRUPT
from veneer.text import count, some
from veneer.times import format_timestamp
from veneer.why.causes import Cause
from veneer.why.machines import Machine
from veneer.why.scene import PoolRecord, Scene

BLOCKED = "DisruptionBlocked"


def by_node(machine: Machine) -> Cause | None:
    if not (machine.node and machine.node.protected):
        return None
    cure = f"Remove {DO_NOT_DISRUPT} from the Node, and from the pool's template if it comes from there."
    return Cause(ANNOTATION, f"The node is annotated {DO_NOT_DISRUPT}.", cure)


def by_pods(machine: Machine, scene: Scene) -> Cause | None:
    blockers = scene.pods.tenants.blockers(machine.claim.node)
    if pods := [each for each in blockers if each.kind == ANNOTATION]:
        until = pods[0].why.partition(",")[2] if len(pods) == 1 else ""
        return Cause(
            ANNOTATION,
            f"{DO_NOT_DISRUPT} is on its pod {some([each.name for each in pods])}{until}.",
            "Remove the annotation, or give such pods a pool of their own so that they hold no other node.",
        )
    if blockers:
        name, why = blockers[0].name, blockers[0].why
        if "overlaps" in why:
            cure = "Narrow the PDBs' selectors, so that each pod has one."
        elif "never" in why:
            cure = "Set maxUnavailable: 1 in the PDB, or run more replicas than its minAvailable."
        else:
            cure = (
                "Bring the PDB's unhealthy pods back, or set its unhealthyPodEvictionPolicy to AlwaysAllow."
            )
        return Cause(PDB, f"PodDisruptionBudget {name} protects one of its pods, and {why}.", cure)
    # An Event may be out of date, so it stands in only where the PDBs themselves can't be read.
    said = None if scene.knows_pdbs else scene.testimony.latest(machine.subjects, BLOCKED)
    if said and re.search("pdb", said.message, re.IGNORECASE):
        return Cause(PDB, f"Karpenter says {said.quoted}.", "Let that PDB allow one eviction.")
    return None


def by_budget(pool: PoolRecord, reason: str, scene: Scene) -> Cause | None:
    """`reason` is Karpenter's word for why the node would go."""
    nodes = scene.headcounts[pool.name]
    allowed = budgets.allowed(pool.budgets, reason, nodes.total, scene.now)
    if allowed > nodes.disrupted:
        return None
    lead, where = f"The budgets of NodePool {pool.name}", f"in spec.disruption.budgets of {pool.source}"
    if error := next((budget.error for budget in pool.budgets if budget.error), None):
        message = f"{lead} allow nothing, as Karpenter can't read a schedule: {error}."
        return Cause(BUDGET, message, f"Correct the schedule {where}.")
    if allowed:
        busy = f"{count(nodes.disrupted, 'node')} leaving or not Ready"
        message = f"{lead} let {allowed} go at a time, and the pool already has {busy}."
        return Cause(BUDGET, message, f"Repair or finish draining those nodes, or allow more {where}.")
    opens = budgets.reopens(pool.budgets, reason, scene.now)
    until = f" until {format_timestamp(opens)}" if opens else ""
    cure = f"{'Wait, or allow' if opens else 'Allow'} at least one node for the reason {reason} {where}."
    return Cause(BUDGET, f"{lead} let no node go as {reason}{until}.", cure)
