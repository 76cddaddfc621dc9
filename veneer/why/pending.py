"""Why a pod has no node."""

import re

from veneer.explain.doubts import about_inputs, judgeable
from veneer.karpenter.labels import NODEPOOL
from veneer.scheduling.fit import Obstacle
from veneer.scheduling.packing import Packing, Pending
from veneer.text import count, some
from veneer.why.causes import PATIENCE, UNKNOWN, Cause, Finding, State, sentence
from veneer.why.never_ready import NO_CAPACITY, never_ready, refused_by_ec2
from veneer.why.occupancy import Shape, Waiting
from veneer.why.scene import Scene
from veneer.why.testimony import FAILED_SCHEDULING, NOMINATED, POD_REASONS, Statement

_LAUNCHING = "launching"
_CURES = {
    Obstacle.POOL: "Add a NodePool that can launch a node for it.",
    Obstacle.TAINT: "Give the pod that toleration, or add a pool without the taint.",
    Obstacle.SELECTOR: "Correct the pod's nodeSelector or affinity, or widen the pool.",
    Obstacle.VOLUME: "Give the pod volumes that exist, in one zone where a pool can launch.",
    Obstacle.SIZE: "Lower the pod's requests, or let the pool launch a type that has enough.",
    Obstacle.PORT: "Use another host port, or keep the DaemonSet off these nodes.",
    Obstacle.TOPOLOGY: "Let a pool launch where the rule needs it to, or make the rule a preference.",
    Obstacle.MIN_VALUES: "Lower minValues, or allow more types in the pool.",
    Obstacle.LIMITS: "Raise the pool's spec.limits.",
    Obstacle.UNREADY: "Correct the pool's node class, or the reference to it.",
}
# Words in Karpenter's FailedScheduling Event, for when the model sees no obstacle.
_IN_EVENTS = {
    "exceed limits|limits have been exhausted": Obstacle.LIMITS,
    "unsatisfiable topology": Obstacle.TOPOLOGY,
    "volume requirements": Obstacle.VOLUME,
    "enough resources|satisfied resources": Obstacle.SIZE,
    "incompatible requirements": Obstacle.SELECTOR,
    "did not tolerate": Obstacle.TAINT,
}


class Queue:
    """Answers for waiting pods. Replicas share one run of the model."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._predicted: dict[Shape, Cause] = {}

    def finding(self, pod: Waiting) -> Finding:
        cause = self._cause(pod)
        stuck = not cause.passing or self._scene.now - pod.created > PATIENCE
        return Finding(f"Pod/{pod.name}", State.PENDING, cause, stuck=stuck)

    def _cause(self, pod: Waiting) -> Cause:
        if pod.gates:
            message = f"Nothing tries to place it while it has the scheduling gate {some(pod.gates)}."
            return Cause(
                "gated", message, "Ask the controller that set the gate, such as Kueue.", passing=True
            )
        if pod.shape.daemon:
            told = f" kube-scheduler says {pod.scheduled.quoted}." if pod.scheduled.message else ""
            message = f"It is a DaemonSet's, and Karpenter launches no node for one.{told}"
            return Cause("daemon", message, "Give the DaemonSet a priority high enough to make room.", True)
        said = self._scene.testimony.latest([f"Pod/{pod.name}"], *POD_REASONS, since=pod.created)
        if said and said.reason == NOMINATED and (cause := self._nominated(said)):
            return cause
        if pod.shape not in self._predicted:
            self._predicted[pod.shape] = self._predict(pod.shape)
        predicted = self._predicted[pod.shape]
        if said and said.reason == FAILED_SCHEDULING and predicted.id in (_LAUNCHING, UNKNOWN):
            return self._refused(said)
        return predicted

    def _nominated(self, said: Statement) -> Cause | None:
        """Karpenter has chosen a node for the pod, so the question is what keeps that."""
        scene, name = self._scene, next(iter(re.findall(r"nodeclaim/([^\s,]+)", said.message)), "")
        if refused := scene.testimony.latest([f"NodeClaim/{name}"], NO_CAPACITY):
            return refused_by_ec2(refused).after("Karpenter asked for a node for it.")
        if (machine := scene.by_name.get(name)) and not machine.started:
            return never_ready(machine, scene).after(f"It waits for {machine.about}.")
        return None

    def _refused(self, said: Statement) -> Cause:
        message = f"Karpenter says {said.quoted}."
        if obstacle := next((o for words, o in _IN_EVENTS.items() if re.search(words, said.message)), None):
            return Cause(obstacle, message, _CURES[obstacle])
        if "offering" in said.message:
            cure = "Allow more instance types, zones or capacity types in the pool."
            return Cause("launch-failed", f"EC2 has none of its types in stock. {message}", cure)
        return Cause(UNKNOWN, message, "Karpenter's log has the whole reason.")

    def _predict(self, shape: Shape) -> Cause:
        scene, fits = self._scene, list(self._scene.fits.values())
        if shape.unreadable:
            return Cause(
                UNKNOWN, f"Veneer can't read it: {sentence(shape.unreadable)}", "Correct that field."
            )
        if not fits:
            return Cause(Obstacle.POOL, "The cluster has no NodePool.", _CURES[Obstacle.POOL])
        doubts = list(about_inputs(scene.model._replace(pools=[]), [shape.workload]))
        workloads = judgeable(scene.storage.attach(shape.workload), fits, scene.pods.neighbours, doubts)
        packing = Packing(fits, workloads, scene.pods.neighbours)
        if packing.pending:
            return _closest(packing.pending[0], packing)
        node = packing.nodes[0]
        choice = scene.model.launch(node, scene.model.overlays).selection.candidates[0]
        what = f"{choice.capacity_type} {choice.instance.name}"
        launch = f"NodePool {node.fit.pool.name} would launch one {what} for it."
        cure = "Wait a minute. If no NodeClaim appears, check that Karpenter runs, and read its log."
        return Cause(UNKNOWN if doubts else _LAUNCHING, " ".join([*doubts, launch]), cure, passing=True)


def _closest(pending: Pending, packing: Packing) -> Cause:
    """The pool that came nearest to taking the pod has the smallest cure."""
    workload = pending.workload
    if workload.obstacle:
        return Cause(Obstacle.VOLUME, f"No node will do: {workload.obstacle}.", _CURES[Obstacle.VOLUME])
    named = [each for each in workload.terms[0] if each.key == NODEPOOL]

    def nearness(name: str) -> tuple[bool, bool, int]:
        obstacle = pending.objections[name].obstacle
        return all(each.allows(name) for each in named), name in parents, list(Obstacle).index(obstacle)

    parents = {fit.pool.name for fit in packing.fits if not fit.pool.managed}
    name = max(pending.objections, key=nearness)
    objection, others = pending.objections[name], len(pending.objections) - 1
    lead = (
        f"None of the {count(others + 1, 'pool')} takes it, and {name} comes closest"
        if others
        else f"NodePool {name} doesn't take it"
    )
    return Cause(objection.obstacle, f"{lead}: {sentence(objection.text)}", _CURES[objection.obstacle])
