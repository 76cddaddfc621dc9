"""Why a pod has no node."""

import re
from functools import partial
from typing import NamedTuple

from veneer.explain.doubts import about_inputs, judgeable
from veneer.explain.notes import nearest_first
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
    "has enough resources|had the required resources": Obstacle.SIZE,
    "incompatible requirements": Obstacle.SELECTOR,
    "did not tolerate": Obstacle.TAINT,
}
_POOL_IN_CLAUSE = re.compile(rf"(?:NodePool=|{NODEPOOL} In \[)([\w.-]+)")
_NO_TYPES = "NoCompatibleInstanceTypes"  # an Event about a pool, as when EC2 has refused all of its types


class _Prediction(NamedTuple):
    cause: Cause
    pool: str = ""  # the one that would launch a node


class Queue:
    """Answers for waiting pods. Replicas share one run of the model."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._predicted: dict[Shape, _Prediction] = {}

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
        latest = partial(self._scene.testimony.latest, [f"Pod/{pod.name}"], since=pod.created)
        said = latest(*POD_REASONS)
        if said and (cause := self._chosen_node(said)):
            return cause
        if pod.shape not in self._predicted:
            self._predicted[pod.shape] = self._predict(pod.shape)
        cause, pool = self._predicted[pod.shape]
        if not (said and said.reason == FAILED_SCHEDULING and cause.id in (_LAUNCHING, UNKNOWN)):
            return cause
        # For three minutes after EC2 has refused a launch, Karpenter acts as if those types didn't exist.
        earlier = latest(NOMINATED)
        return (earlier and self._chosen_node(earlier)) or self._refused(said, pool)

    def _chosen_node(self, said: Statement) -> Cause | None:
        """If Karpenter has chosen a node for the pod, the question is what keeps that."""
        scene, name = self._scene, next(iter(re.findall(r"nodeclaim/([^\s,]+)", said.message)), "")
        if refused := scene.testimony.latest([f"NodeClaim/{name}"], NO_CAPACITY):
            return refused_by_ec2(refused).after("Karpenter asked for a node for it.")
        if (machine := scene.by_name.get(name)) and not machine.started:
            return never_ready(machine, scene).after(f"It waits for {machine.about}.")
        return None

    def _refused(self, said: Statement, pool: str) -> Cause:
        """The model would launch a node in this pool, and Karpenter won't."""
        cure = "Allow more instance types, zones or capacity types in the pool."
        if self._scene.testimony.latest([f"NodePool/{pool}"], _NO_TYPES, since=said.time - PATIENCE):
            return Cause("launch-failed", f"Karpenter finds no type of NodePool {pool} on offer now.", cure)
        if pool and len(self._scene.pools) > 1:
            said = said._replace(message=_about(pool, said.message))
        message = f"Karpenter says {said.quoted}."
        if obstacle := next((o for words, o in _IN_EVENTS.items() if re.search(words, said.message)), None):
            return Cause(obstacle, message, _CURES[obstacle])
        if "offering" in said.message:
            return Cause("launch-failed", f"EC2 has none of its types in stock. {message}", cure)
        return Cause(UNKNOWN, message, "Karpenter's log has the whole reason.")

    def _predict(self, shape: Shape) -> _Prediction:
        scene, fits = self._scene, list(self._scene.fits.values())
        if shape.unreadable:
            message = f"Veneer can't read it: {sentence(shape.unreadable)}"
            return _Prediction(Cause(UNKNOWN, message, "Correct that field."))
        if not fits:
            return _Prediction(Cause(Obstacle.POOL, "The cluster has no NodePool.", _CURES[Obstacle.POOL]))
        doubts = list(about_inputs(scene.model._replace(pools=[]), [shape.workload]))
        workloads = judgeable(scene.storage.attach(shape.workload), fits, scene.pods.neighbours, doubts)
        packing = Packing(fits, workloads, scene.pods.neighbours)
        if packing.pending:
            return _Prediction(closest_refusal(packing.pending[0], packing))
        node = packing.nodes[0]
        choice = scene.model.launch(node, scene.model.overlays).selection.candidates[0]
        what = f"{choice.capacity_type} {choice.instance.name}"
        launch = f"NodePool {node.fit.pool.name} would launch one {what} for it."
        cure = "Wait a minute. If no NodeClaim appears, check that Karpenter runs, and read its log."
        cause = Cause(UNKNOWN if doubts else _LAUNCHING, " ".join([*doubts, launch]), cure, passing=True)
        return _Prediction(cause, node.fit.pool.name)


def _about(pool: str, message: str) -> str:
    """Karpenter's Event has a clause for each pool, and most only say that the pod is meant for another."""
    clauses = [(clause, _POOL_IN_CLAUSE.findall(clause)) for clause in message.split("; ")]
    own = [clause for clause, pools in clauses if pool in pools]
    unnamed = [c for c, pools in clauses if not (pools or re.search("incompatible req|not tolerate", c))]
    return "; ".join(own or unnamed) or message.partition(",")[0]


def closest_refusal(pending: Pending, packing: Packing) -> Cause:
    """The pool that came nearest to taking the pod has the smallest cure."""
    workload = pending.workload
    if workload.obstacle:
        return Cause(Obstacle.VOLUME, f"No node will do: {workload.obstacle}.", _CURES[Obstacle.VOLUME])
    name = nearest_first(pending, packing)[0]
    objection, others = pending.objections[name], len(pending.objections) - 1
    lead = (
        f"None of the {count(others + 1, 'pool')} takes it, and {name} comes closest"
        if others
        else f"NodePool {name} doesn't take it"
    )
    return Cause(objection.obstacle, f"{lead}: {sentence(objection.text)}", _CURES[objection.obstacle])
