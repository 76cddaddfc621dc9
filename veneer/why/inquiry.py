"""Puts the right question to each node and pod."""

from collections import Counter
from collections.abc import Iterable, Sequence

from veneer.times import format_duration, format_timestamp
from veneer.why import holds
from veneer.why.attribution import Circumstances, part_in, successors_of
from veneer.why.causes import HOURS_A_MONTH, PATIENCE, UNKNOWN, Cause, Finding, State
from veneer.why.departures import DELETED, INTERRUPTIONS, Departure, departure_of
from veneer.why.drifted import drifted
from veneer.why.machines import Machine
from veneer.why.never_ready import NO_CAPACITY, never_ready, refused_by_ec2, without_a_claim
from veneer.why.pending import Queue
from veneer.why.scene import Scene
from veneer.why.shrinking import Shrinking
from veneer.why.stays import is_well_used, stays
from veneer.why.tariff import list_price
from veneer.why.testimony import Testimony


class Inquiry:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._shrinking, self._queue = scene, Shrinking(scene), Queue(scene)

    def stuck(self, namespace: str = "") -> list[Finding]:
        """With a namespace: its waiting pods, and the nodes that run its others."""
        scene = self._scene
        machines = [
            machine
            for machine in scene.machines
            if not namespace
            or any(s.workload.namespace == namespace for s in scene.pods.movers(machine.claim.node))
        ]
        pods = (pod for pod in scene.pods.waiting if namespace in ("", pod.shape.workload.namespace))
        findings = (
            *(self._machine(machine) for machine in machines if not self._is_fine(machine)),
            *(() if namespace else without_a_claim(scene)),
            *map(self._queue.finding, pods),
        )
        return _dearest_first([finding for finding in findings if finding.stuck])

    def node(self, name: str) -> Finding | None:
        """By the name of a Node, a NodeClaim or an instance that exists."""
        if machine := self._scene.by_name.get(name):
            return self._machine(machine)
        if name not in self._scene.nodes:
            return None
        message = "It has no NodeClaim, so neither Karpenter nor Veneer will ever replace it."
        cause = Cause("not-karpenter", message, "Ask what launched it, such as its node group.")
        return Finding(f"Node/{name}", State.STAYS, cause, stuck=False, node=name)

    def pod(self, name: str) -> Finding | None:
        """By namespace/name, if it waits for a node."""
        return next((self._queue.finding(pod) for pod in self._scene.pods.waiting if pod.name == name), None)

    def _is_fine(self, machine: Machine) -> bool:
        """Most nodes are, and this spares them the search for a cause."""
        claim, fit = machine.claim, self._scene.fits.get(machine.claim.pool)
        if not (fit and machine.started) or claim.leaving or claim.drift:
            return False
        return is_well_used(self._shrinking.waste(machine, fit))

    def _machine(self, machine: Machine) -> Finding:
        scene, claim = self._scene, machine.claim
        pool, monthly = scene.pools.get(claim.pool), list_price(claim, scene.model.prices) * HOURS_A_MONTH
        if not machine.started:
            cause = never_ready(machine, scene)
            young = cause.passing and (age := scene.now - machine.created) < PATIENCE
            cause = (
                cause.after(f"It is only {format_duration(age)} old, so this may pass.") if young else cause
            )
            finding = Finding(machine.about, State.NEVER_READY, cause, monthly, stuck=not young)
        elif claim.leaving:
            finding = self._leaving(machine, monthly)
        elif pool is None:
            message = "Its NodePool is gone or can't be read, and Karpenter disrupts no node without one."
            cause = Cause(
                "no-pool" if claim.pool else UNKNOWN, message, "Delete the NodeClaim, which drains the node."
            )
            finding = Finding(machine.about, State.STAYS, cause)
        else:
            finding = (
                drifted(machine, pool, scene) if claim.drift else stays(machine, pool, scene, self._shrinking)
            )
        return finding._replace(node=claim.node, pool=claim.pool)

    def _leaving(self, machine: Machine, monthly: float) -> Finding:
        scene, claim = self._scene, machine.claim
        successors = successors_of(claim, [each.claim for each in scene.machines])
        now = Circumstances(
            {name: pool.spec.pool for name, pool in scene.pools.items()}, scene.model.overlays
        )
        part = part_in(claim, successors, now, scene.model.catalog)
        # Only the reconciler knows of a discount that was withdrawn, so nothing is ruled out here.
        part = part if part.text or claim.disruption != "Underutilized" else part._replace(kind="")
        departure = departure_of(claim, now.pools.get(claim.pool), scene.now, part, successors)
        going = departure.interrupted(scene.testimony).finding()
        overdue = scene.now - (claim.leaving or 0) > PATIENCE
        if machine.deleted and not claim.terminated and (hold := holds.by_pods(machine, scene)):
            cause = hold.after(f"{going.cause.message} It can't be drained.")
            return going._replace(state=State.STAYS, cause=cause, dollars_per_month=monthly, stuck=overdue)
        if late := [each.name for each in successors if not machine.deleted and not each.initialized]:
            cause = going.cause._replace(message=f"{going.cause.message} It waits until {late[0]} is ready.")
            going = going._replace(cause=cause, waits_for="replacement", stuck=overdue)
        return (
            going._replace(state=State.DRIFTED)
            if claim.disruption == "Drifted" and not machine.deleted
            else going
        )


def gone(name: str, departures: Sequence[Departure], testimony: Testimony) -> Finding | None:
    """A node that no longer exists, by the reconciler's record, or else by what Events remain."""
    # EC2 hands out an address again, and with it a node's name, so the latest counts.
    if record := next((d for d in reversed(departures) if name in (d.claim, d.node, d.instance)), None):
        return record.interrupted(testimony).finding()
    for kind in ("NodeClaim", "Node"):
        about = [f"{kind}/{name}"]
        if said := testimony.latest(about, NO_CAPACITY):
            return Finding(about[0], State.NEVER_READY, refused_by_ec2(said))
        if said := testimony.latest(about, "DisruptionTerminating") or testimony.latest(
            about, *INTERRUPTIONS
        ):
            reason = (
                DELETED
                if said.reason in INTERRUPTIONS
                else said.message.rpartition(": ")[2].partition("/")[0]
            )
            claim, node = (name, "") if kind == "NodeClaim" else ("", name)
            departure = Departure(claim, format_timestamp(said.time), reason, node=node, part="")
            return departure.interrupted(testimony).finding()
    return None


def _dearest_first(findings: Iterable[Finding]) -> list[Finding]:
    """Those with the same cause stay together."""
    listed, totals = list(findings), Counter[tuple[State, str]]()
    for each in listed:
        totals[each.state, each.cause.id] += round(each.dollars_per_month)
    return sorted(
        listed,
        key=lambda f: (-totals[f.state, f.cause.id], f.state, f.cause.id, -f.dollars_per_month, f.about),
    )
