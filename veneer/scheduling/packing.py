"""Pending pods packed onto new nodes, largest first. No price plays a part."""

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from veneer.karpenter.quantities import CPU, MEMORY, ONE, PODS, Resources, total
from veneer.karpenter.typeset import TypeSet
from veneer.scheduling.fit import Fit, Objection, Obstacle, demand
from veneer.scheduling.neighbours import Neighbours
from veneer.scheduling.pod_rules import HOSTNAME, Port
from veneer.scheduling.topology import Group, Site, Ties, Topology
from veneer.scheduling.workload import Attempt, Term, Workload


@dataclass
class Node:
    """A node to be: a batch of pods, and the types that could still hold it."""

    fit: Fit
    affordable: TypeSet  # the types within the pool's limits when it was started
    types: TypeSet
    passed_over: dict[str, str]  # the pools that were tried first, and why they refused
    requirements: Term = ()
    requests: Resources = field(default_factory=dict)
    tenants: list[tuple[Workload, Attempt]] = field(default_factory=list)
    ports: tuple[Port, ...] = ()
    round: int = 0  # pods of a later round had to wait until the nodes of the one before were launched

    @property
    def pods(self) -> int:
        return self.requests.get(PODS, 0) // ONE

    def holding(self, attempt: Attempt, requests: Resources) -> TypeSet:
        """The types that would be left with one more pod."""
        if any(ours.clashes(theirs) for ours in attempt.ports for theirs in self.ports):
            return 0
        types = self.fit.holding(total(self.requests, requests), self.types)
        if types and not self._has(attempt):
            types &= 0 if self.fit.barrier(attempt) else self.fit.matching(self.asking(attempt.requirements))
            types = self.fit.with_free_ports(attempt.ports, types)
        return types

    def asking(self, more: Term) -> Term:
        return tuple(dict.fromkeys(self.requirements + more)) if more else self.requirements

    def add(
        self, workload: Workload, attempt: Attempt, requests: Resources, types: TypeSet, more: Term
    ) -> bool:
        """`types` are those `holding` the pod, and `more` is what its topology adds."""
        requirements = self.asking(attempt.requirements + more)
        types &= self.fit.matching(requirements) if more else types
        if not types or (types != self.types and self.fit.reach.unmet_min_values(types)):
            return False
        self.types, self.requirements, self.requests = types, requirements, total(self.requests, requests)
        self.ports += attempt.ports
        if not self._has(attempt):
            self.tenants.append((workload, attempt))
        return True

    def _has(self, attempt: Attempt) -> bool:
        return bool(self.tenants) and self.tenants[-1][1] is attempt


class Pending(NamedTuple):
    workload: Workload
    pods: int
    objections: dict[str, Objection]  # by pool

    @property
    def refusals(self) -> dict[str, str]:
        return {pool: objection.text for pool, objection in self.objections.items()}


class Vacated(NamedTuple):
    """A running node whose pods are to be packed anew."""

    name: str
    pool: str
    capacity: Resources  # which its pool's limits get back


_NO_NODE = Vacated("", "", {})


class _Pod(NamedTuple):
    """One try at placing a workload's pods."""

    workload: Workload
    attempt: Attempt
    requests: Resources
    ties: Ties


class Packing:
    def __init__(
        self,
        fits: Iterable[Fit],
        workloads: Sequence[Workload],
        neighbours: Neighbours | None = None,
        landing: Callable[[Node], Term] | None = None,
        vacated: Vacated = _NO_NODE,
    ) -> None:
        """`landing` tells where EC2 puts a node. Without it there is one round."""
        self.fits = sorted(fits, key=lambda fit: (fit.spec.weight, fit.pool.name), reverse=True)
        self.nodes: list[Node] = []
        self._room = {fit: fit.spec.room for fit in self.fits}
        for fit in (fit for fit in self.fits if fit.pool.name == vacated.pool):
            self._room[fit] = {
                name: left + vacated.capacity.get(name, 0) for name, left in fit.spec.room.items()
            }
        self._placed: list[tuple[Workload, int]] = []  # each pod that some rule counts, and its node
        self._round = self._launched = 0  # nodes before that index take no more pods
        self._topology = Topology(
            self.fits, workloads, neighbours := neighbours or Neighbours(), vacated.name
        )
        ordered = sorted(workloads, key=lambda w: (-w.requests.get(CPU, 0), -w.requests.get(MEMORY, 0)))
        self.pending = self._pack([Pending(each, each.replicas, {}) for each in ordered], retrying=False)
        # A node's zone is open until it is launched. Karpenter then tries the pods that hinged on it.
        landed: list[Term] = []
        while landing and len(self.nodes) > self._launched and any(map(_hinges, self.pending)):
            landed += [node.requirements + landing(node) for node in self.nodes[self._launched :]]
            self._round, self._launched = self._round + 1, len(self.nodes)
            self._topology = Topology(self.fits, workloads, neighbours, vacated.name)
            ties = {id(workload): self._topology.ties(workload) for workload in workloads}
            for workload, index in self._placed:
                ties[id(workload)].record(self._site(index, landed[index]))
            self.pending = self._pack(self.pending, retrying=True)

    def _pack(self, queue: list[Pending], retrying: bool) -> list[Pending]:
        """A pod may seek one that comes later in the queue, so it is gone through until nothing changes."""
        while True:
            before = len(self._placed)
            tried = (each if retrying and not _hinges(each) else self._relaxing(each) for each in queue)
            queue, retrying = [each for each in tried if each.pods], True
            if len(self._placed) == before:
                return queue

    def _relaxing(self, waiting: Pending) -> Pending:
        workload, left, objections = waiting
        if workload.obstacle:
            objection = Objection(Obstacle.VOLUME, workload.obstacle)
            return Pending(workload, left, {fit.pool.name: objection for fit in self.fits})
        ties, requests = self._topology.ties(workload), demand(workload)
        tries = [_Pod(workload, attempt, requests, ties) for attempt in workload.attempts()]
        index = 0
        while left and index < len(tries):
            # Once a pod is placed against a wish, the next may get its wish again.
            singly = index > 0 and ties.binding
            placed, objections = self._place(tries[index], 1 if singly else left)
            left, index = left - placed, 0 if singly and placed else index + 1
        return Pending(workload, left, objections)

    def _place(self, pod: _Pod, pods: int) -> tuple[int, dict[str, Objection]]:
        """Returns how many pods found a node, and each pool's objection to the next."""
        # The emptiest node is tried first. One that refuses a pod would refuse its replicas too,
        # unless it did so for its domain: that changes as other domains fill.
        emptiest = [(self.nodes[index].pods, index) for index in range(self._launched, len(self.nodes))]
        heapq.heapify(emptiest)
        objections: dict[str, Objection] = {}
        for placed in range(pods):
            later = []
            while emptiest:
                held, index = heapq.heappop(emptiest)
                if (outcome := self._join(index, pod)) is True:
                    later.append((held + 1, index))
                    break
                if isinstance(outcome, Group) and outcome.key != HOSTNAME:
                    later.append((held, index))
            else:
                if not self._start_node(pod, objections):
                    return placed, objections
                later.append((1, len(self.nodes) - 1))
            for entry in later:
                heapq.heappush(emptiest, entry)
        return pods, objections

    def _join(self, index: int, pod: _Pod) -> bool | Group:
        """Whether the node took the pod, or the group that kept it off."""
        node = self.nodes[index]
        if not (types := node.holding(pod.attempt, pod.requests)):
            return False
        more: Term | Group = ()
        if pod.ties.binding:
            more = pod.ties.narrow(pod.attempt, self._site(index, node.asking(pod.attempt.requirements)))
        if isinstance(more, Group):
            return more
        if (added := node.add(pod.workload, pod.attempt, pod.requests, types, more)) and pod.ties.counting:
            pod.ties.record(self._site(index, node.requirements))
            self._placed.append((pod.workload, index))
        return added

    def _start_node(self, pod: _Pod, objections: dict[str, Objection]) -> bool:
        if pod.ties.binding:
            objections.clear()
        # Room only shrinks, so a pool that has refused once is not asked again.
        for fit in self.fits[len(objections) :]:
            attempt, room = pod.attempt, self._room[fit]
            more = pod.ties.narrow(attempt, Site("", fit, attempt.requirements))
            objection = fit.objection(attempt, pod.requests, room)
            if isinstance(more, Group):
                objection = objection or Objection(Obstacle.TOPOLOGY, more.complaint())
            elif more and not objection:
                attempt = attempt._replace(requirements=attempt.requirements + more)
                if objection := fit.objection(attempt, pod.requests, room):
                    objection = Objection(Obstacle.TOPOLOGY, f"by its spread or affinity, {objection.text}")
            if objection:
                objections[fit.pool.name] = objection
                continue
            affordable = fit.within(room, fit.reach.types)
            passed_over = {pool: each.text for pool, each in objections.items()}
            self.nodes.append(node := Node(fit, affordable, affordable, passed_over, round=self._round))
            self._join(len(self.nodes) - 1, pod)
            self._room[fit] = fit.room_after(room, node.types)
            return True
        return False

    def _site(self, index: int, requirements: Term) -> Site:
        return Site(f"new node {index + 1}", self.nodes[index].fit, requirements)


def _hinges(pending: Pending) -> bool:
    """Whether its place depends on that of other pods."""
    return any(each.obstacle is Obstacle.TOPOLOGY for each in pending.objections.values())
