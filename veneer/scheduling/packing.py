"""Pending pods packed onto new nodes, largest first. No price plays a part."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from veneer.karpenter.quantities import CPU, MEMORY, ONE, PODS, Resources, total
from veneer.karpenter.typeset import TypeSet
from veneer.scheduling.fit import Fit, demand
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

    @property
    def pods(self) -> int:
        return self.requests.get(PODS, 0) // ONE

    def add(self, workload: Workload, attempt: Attempt, requests: Resources) -> bool:
        joined = bool(self.tenants) and self.tenants[-1][1] is attempt
        needed = total(self.requests, requests)
        types, requirements = self.fit.holding(needed, self.types), self.requirements
        if types and not joined:
            requirements = tuple(dict.fromkeys(requirements + attempt.requirements))
            types &= 0 if self.fit.barrier(attempt) else self.fit.matching(requirements)
        if not types or (types != self.types and self.fit.reach.unmet_min_values(types)):
            return False
        self.types, self.requirements, self.requests = types, requirements, needed
        if not joined:
            self.tenants.append((workload, attempt))
        return True


class Pending(NamedTuple):
    workload: Workload
    pods: int
    refusals: dict[str, str]  # by pool


class Packing:
    def __init__(self, fits: Iterable[Fit], workloads: Sequence[Workload]) -> None:
        self.fits = sorted(fits, key=lambda fit: (fit.spec.weight, fit.pool.name), reverse=True)
        self.nodes: list[Node] = []
        self.pending: list[Pending] = []
        self._room = {fit: fit.spec.room for fit in self.fits}
        for workload in sorted(
            workloads, key=lambda w: (-w.requests.get(CPU, 0), -w.requests.get(MEMORY, 0))
        ):
            left, refusals = workload.replicas, dict[str, str]()
            for attempt in workload.attempts():
                if left:
                    left, refusals = self._place(workload, attempt, left)
            if left:
                self.pending.append(Pending(workload, left, refusals))

    def _place(self, workload: Workload, attempt: Attempt, pods: int) -> tuple[int, dict[str, str]]:
        """Returns how many pods found no node, and each pool's reason."""
        requests = demand(workload)
        # The emptiest node is tried first. One that refuses a pod would refuse its replicas too.
        emptiest = [(node.pods, index) for index, node in enumerate(self.nodes)]
        heapq.heapify(emptiest)
        refusals: dict[str, str] = {}
        while pods:
            if not emptiest:
                if not self._start_node(attempt, requests, refusals):
                    break
                emptiest.append((0, len(self.nodes) - 1))
            held, index = heapq.heappop(emptiest)
            if self.nodes[index].add(workload, attempt, requests):
                heapq.heappush(emptiest, (held + 1, index))
                pods -= 1
        return pods, refusals

    def _start_node(self, attempt: Attempt, requests: Resources, refusals: dict[str, str]) -> bool:
        # Room only shrinks, so a pool that has refused once is not asked again.
        for fit in self.fits[len(refusals) :]:
            if reason := fit.refusal(attempt, requests, self._room[fit]):
                refusals[fit.pool.name] = reason
                continue
            affordable = fit.within(self._room[fit], fit.reach.types)
            types = fit.holding(requests, affordable & fit.matching(attempt.requirements))
            self._room[fit] = fit.room_after(self._room[fit], types)
            self.nodes.append(Node(fit, affordable, types, dict(refusals)))
            return True
        return False
