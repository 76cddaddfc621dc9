"""Splits one commitment's room between cover pools, and turns each part into a limit."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.instance_type import InstanceType
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.room import EMPTY
from veneer.savings.commitments.usage import Kind, Scope
from veneer.savings.steering.cover.pools import Cover, State
from veneer.savings.steering.situation import Situation

_MOST_OF_A_NODE = 0.75  # a source's rates are too rough to shed for less
_MEMORY_OPTIMIZED = 8 * 1024  # MiB a vCPU


class Candidate(NamedTuple):
    """A cover pool that may exist. Amounts are in its commitment's unit: $/h, or RIs."""

    cover: Cover  # with the limit and the state that are stored
    nodes: Sequence[NodeClaim]
    types: Sequence[InstanceType]  # that it can launch
    uses: float
    per_vcpu: float
    launching: bool  # it has NodeClaims whose size isn't known yet

    @property
    def scope(self) -> Scope:
        assert self.cover.scope
        return self.cover.scope

    @property
    def smallest(self) -> int:
        return min(each.vcpus for each in self.types)

    @property
    def unfilled(self) -> float:
        return max(0, self.cover.limit - self.cover.holds) * self.per_vcpu


def candidate(cover: Cover, types: Sequence[InstanceType], situation: Situation) -> Candidate:
    nodes = situation.nodes(cover.name)
    launching = any(not (claim.instance_type or claim.leaving) for claim in situation.claims[cover.name])
    if cover.scope and cover.scope.target.kind is Kind.RESERVED:
        return Candidate(cover, nodes, types, len(nodes), 1 / types[0].vcpus, launching)
    uses = sum(situation.draw(node.instance_type) for node in nodes)
    return Candidate(cover, nodes, types, uses, _rate(cover, types, situation), launching)


def _rate(cover: Cover, types: Sequence[InstanceType], situation: Situation) -> float:
    """From the nodes that it runs, else from its parent's of the same types. With neither, cautiously."""
    names = {each.name for each in types}
    alike = [node for node in situation.nodes(cover.parent) if node.instance_type in names]
    if nodes := situation.nodes(cover.name) or alike:
        return sum(situation.draw(node.instance_type) for node in nodes) / situation.vcpus(nodes)
    # Karpenter launches the rest only for pods that nothing else can hold.
    usual = [t for t in types if t.memory_mib <= _MEMORY_OPTIMIZED * t.vcpus and not t.accelerators]
    # Of the types that suit the pods it takes the cheapest, so the dearest case is that of the worst pods.
    by_shape = defaultdict(list)
    for each in usual or types:
        shape = each.labels["arch"], round(math.log2(each.memory_mib / each.vcpus))
        by_shape[shape].append(situation.draw(each.name) / each.vcpus)
    return max(map(min, by_shape.values()))


def over_their_share(candidates: Sequence[Candidate], available: float, room: float) -> list[Candidate]:
    """Those that must shed. `available` is what everyone else leaves for all of them."""
    holding = [each for each in candidates if each.nodes]
    excess = sum(each.uses for each in holding) - available
    if not holding or room > EMPTY or excess <= EMPTY:
        return []
    return [
        each
        for each in holding
        if each.uses > available / len(holding)
        if each.cover.state is State.SHEDDING or excess >= _MOST_OF_A_NODE * each.uses / len(each.nodes)
    ]


def limits(
    candidates: Sequence[Candidate], room: float, allowed: Mapping[str, int], situation: Situation
) -> list[int]:
    """One for each candidate. `allowed` is the vCPUs that each parent's annotation still leaves."""
    # While Karpenter is launching, what the pool holds isn't known, so its limit stands.
    room -= sum(each.unfilled for each in candidates if each.launching)
    free = [each for each in candidates if not each.launching]
    bought = dict.fromkeys((each.cover.name for each in free), 0)
    # First for what the parents run now, which can move in. Then evenly, for what they may launch.
    for at_most in (
        {
            e.cover.name: min(allowed[e.cover.parent], situation.vcpus(situation.nodes(e.cover.parent)))
            for e in free
        },
        {e.cover.name: allowed[e.cover.parent] for e in free},
    ):
        waiting = sorted(free, key=lambda e: (at_most[e.cover.name] - bought[e.cover.name], e.cover.name))
        for served, each in enumerate(waiting):
            part = min(
                max(0, room) / (len(waiting) - served) / each.per_vcpu,
                at_most[each.cover.name] - bought[each.cover.name],
            )
            vcpus = max(0, math.floor(part / each.smallest + EMPTY)) * each.smallest
            bought[each.cover.name] += vcpus
            room -= vcpus * each.per_vcpu
    return [e.cover.limit if e.launching else e.cover.holds + bought[e.cover.name] for e in candidates]


def steady(each: Candidate, wanted: int) -> int:
    """Each write makes Karpenter price every type again, so a limit with slack rises by large nodes."""
    stored, holds = each.cover.limit, each.cover.holds
    largest = max(instance.vcpus for instance in each.types)
    step = largest if stored - holds >= largest else each.smallest
    return stored if stored and holds <= stored < wanted < stored + step else wanted
