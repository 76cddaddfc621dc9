"""Karpenter's search for a cheaper home for a node's pods, and why it finds none."""

import re

from veneer.karpenter.labels import AUTO_MODE, SPOT
from veneer.scheduling.packing import Packing
from veneer.text import count, some
from veneer.why.causes import UNKNOWN, Cause
from veneer.why.machines import Machine
from veneer.why.pending import closest_refusal
from veneer.why.scene import PoolRecord, Scene
from veneer.why.shrinking import Candidate, Shrinking, Waste

_SPOT_TYPES = 15  # cheaper ones that Karpenter wants before it replaces a spot node with another
NO_CHEAPER, _SPOT_OFF, _SPOT_FEW = "no-cheaper-type", "spot-to-spot-off", "spot-to-spot-types"
_SEVERAL, _NO_PLACE = "several-replacements", "pods-cannot-move"
# Karpenter's Unconsolidatable Events, for the outcomes of its simulation.
_OUTCOMES = {
    "SpotToSpotConsolidation is disabled": _SPOT_OFF,
    "SpotToSpotConsolidation requires": _SPOT_FEW,
    "Can't replace with a cheaper node": NO_CHEAPER,
    "Can't remove without creating": _SEVERAL,
    "Not all pods would schedule": _NO_PLACE,
    "Filtering by price": "min-values",
}


class Simulation:
    """Karpenter's Event tells the outcome, and the model why. With no Event, the model tells both."""

    def __init__(
        self, machine: Machine, pool: PoolRecord, waste: Waste, scene: Scene, shrinking: Shrinking
    ) -> None:
        self._machine, self._pool, self._waste = machine, pool, waste
        self._scene, self._shrinking = scene, shrinking

    def cause(self) -> Cause:
        machine, waste = self._machine, self._waste
        # An Event from before the last pod came or went was about other pods.
        said = self._scene.testimony.latest(
            machine.subjects, "Unconsolidatable", since=machine.claim.last_pod_event
        )
        message = said.message if said and not waste.empty else ""
        outcome = next((outcome for words, outcome in _OUTCOMES.items() if message.startswith(words)), None)
        if not (said and outcome):
            return self._predicted()
        if outcome == _SPOT_OFF:
            return self._spot_off(waste.own)
        if outcome == _SPOT_FEW:
            return self._spot_few(int(re.findall("[0-9]+", f"0 {message}")[-1]))
        if outcome == "min-values":
            few = f"The cheaper types are too few for the pool's minValues. Karpenter says {said.quoted}."
            return Cause(outcome, few, f"Lower minValues in {self._pool.source}, or allow more types.")
        if outcome == NO_CHEAPER and not waste.cheaper:
            return self._no_cheaper(waste.own)
        packing = self._shrinking.repack(machine)
        if outcome == NO_CHEAPER:
            return self._no_cheaper(_first(packing) or waste.own)
        told = f"Karpenter says {said.quoted}."
        return self._several(packing, told) if outcome == _SEVERAL else self._no_place(packing, told)

    def _predicted(self) -> Cause:
        machine, waste = self._machine, self._waste
        if waste.empty or waste.elsewhere:
            return self._nothing()
        if not waste.cheaper and not waste.mostly_idle:
            return self._no_cheaper(waste.own)
        packing = self._shrinking.repack(machine)
        if packing.pending or not (candidate := _first(packing)):
            return self._no_place(packing)
        if len(packing.nodes) > 1:
            return self._several(packing)
        if not (cheaper := self._shrinking.seeming_cheaper(machine, waste, candidate).bit_count()):
            return self._no_cheaper(candidate)
        if machine.claim.capacity_type == SPOT and candidate.kinds(machine) == (SPOT,):
            # AWS runs Auto Mode's Karpenter, out of sight.
            if not self._scene.spot_to_spot and candidate.fit.pool.provider is not AUTO_MODE:
                return self._spot_off(candidate)
            if cheaper < _SPOT_TYPES:
                return self._spot_few(cheaper)
        return self._nothing()

    def _spot_off(self, candidate: Candidate) -> Cause:
        if not (
            cheaper := self._shrinking.seeming_cheaper(self._machine, self._waste, candidate).bit_count()
        ):
            return self._no_cheaper(candidate)  # Karpenter names the gate before it looks at any price
        message = (
            "Karpenter replaces a spot node with another only under its SpotToSpotConsolidation "
            "feature gate, which is off by default."
        )
        cure = "Set settings.featureGates.spotToSpotConsolidation=true in Karpenter's chart"
        if cheaper < _SPOT_TYPES:
            message += f" With it on, it also needs {_SPOT_TYPES} cheaper types, and this pool has {cheaper}."
            cure += f", and allow more families in {self._pool.source}"
        return Cause(_SPOT_OFF, message, f"{cure}.")

    def _spot_few(self, cheaper: int) -> Cause:
        message = (
            f"Karpenter replaces a spot node with another only if {_SPOT_TYPES} cheaper types would hold its "
            f"pods, and it has {cheaper}."
        )
        return Cause(_SPOT_FEW, message, f"Allow more families and sizes in {self._pool.source}.")

    def _no_cheaper(self, candidate: Candidate) -> Cause:
        machine, waste, other = self._machine, self._waste, candidate.fit.pool.name
        if not waste.cheaper:
            message = f"No cheaper type of NodePool {self._pool.name} holds its pods."
            return Cause(NO_CHEAPER, message, "Only smaller requests would save anything.")
        if (overlay := self._shrinking.overlay_on(machine, waste)) and overlay.apply(1) < 1:
            whose = "Veneer's NodeOverlay" if overlay.ours else "NodeOverlay"
            message = f"{whose} {overlay.name} lowers its price, so no other type looks cheaper to Karpenter."
            return Cause(NO_CHEAPER, message, "If that discount isn't meant, remove it or its preference.")
        if other != self._pool.name:
            message = f"Its pods would go to NodePool {other}, which is tried first and has nothing cheaper."
            return Cause(
                NO_CHEAPER, message, f"Allow smaller types in NodePool {other}, or lower its weight."
            )
        message = "By its own prices, and by what EC2 has in stock, Karpenter finds nothing cheaper."
        cure = "Give --prices, to see the same prices as Karpenter."
        # For a node that is well filled, Karpenter's prices are likelier to be right than ours.
        return Cause(NO_CHEAPER, message, cure, passing=not waste.mostly_idle)

    def _several(self, packing: Packing, told: str = "") -> Cause:
        rule = "Karpenter replaces a node with one other at most"
        covers = [node.fit.pool.name for node in packing.nodes if node.fit.pool.managed]
        if covers and len(self._shrinking.repack(self._machine, covers=False).nodes) == 1:
            return Cause(
                "cover-room",
                f"{rule}. It would fill the room in Veneer's cover pool {covers[0]} first, and need a second "
                "node for the other pods.",
                "Set cover.move, so that Veneer moves such a node itself.",
            )
        cure = "Loosen the pods' affinity or spread, or drain the node: that may launch several."
        if len(packing.nodes) < 2:
            return Cause(_SEVERAL, f"{rule}, and its pods need more. {told}", cure)
        return Cause(
            _SEVERAL, f"{rule}, and its pods need {len(packing.nodes)}: {_what_parts(packing)}.", cure
        )

    def _no_place(self, packing: Packing, told: str = "") -> Cause:
        if not packing.pending:
            cure = "Let some pool take that pod: it would be left pending if the node failed, too."
            return Cause(_NO_PLACE, f"One of its pods could run nowhere else. {told}", cure)
        first = packing.pending[0]
        lead = f"Its pod of {first.workload.name} could run nowhere else."
        return closest_refusal(first, packing).after(lead)._replace(id=_NO_PLACE)

    def _nothing(self) -> Cause:
        if self._pool.disruption("consolidationPolicy") == "Balanced" and not self._waste.empty:
            message = "Its pool's consolidationPolicy is Balanced, so a saving must be worth the evictions."
            return Cause("policy", message, f"Set it to WhenEmptyOrUnderutilized in {self._pool.source}.")
        return Cause(
            UNKNOWN,
            "Nothing that Veneer can see holds it, and Karpenter has given no reason.",
            "Ask again in ten minutes: after a search that finds nothing, Karpenter rests for five.",
        )


def _first(packing: Packing) -> Candidate | None:
    return next((Candidate(node.fit, node.types, node.requirements) for node in packing.nodes), None)


def _what_parts(packing: Packing) -> str:
    """Why the second node's first pod didn't join the first node."""
    first, second = packing.nodes[0], packing.nodes[1]
    workload, attempt = second.tenants[0]
    if rules := attempt.rules or [rule for _, each in first.tenants for rule in each.rules]:
        return f"{workload.name} is kept apart by {some([str(rule) for rule in rules])}"
    if first.fit is not second.fit:
        return f"some go to NodePool {first.fit.pool.name}, and {workload.name} to {second.fit.pool.name}"
    if attempt.requirements and not first.fit.matching(first.asking(attempt.requirements)):
        wanted = " and ".join(map(str, attempt.requirements))
        return f"{workload.name} asks for {wanted}, and other pods rule that out"
    return f"no type that the pool may launch holds more than {count(first.pods, 'pod')} of them"
