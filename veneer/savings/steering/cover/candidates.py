"""Every cover pool that exists or could: one for each commitment, and each pool that asks."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from veneer.karpenter import labels
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.requirements import capacity_types
from veneer.karpenter.typeset import TypeSet
from veneer.savings.commitments.billing import in_local_zone
from veneer.savings.commitments.draw import known_or_twin
from veneer.savings.commitments.usage import Kind, Scope, in_order_of_cover
from veneer.savings.steering import reach
from veneer.savings.steering.cover import families
from veneer.savings.steering.cover.parents import Parent
from veneer.savings.steering.cover.pools import CONSOLIDATES, POLICY, Cover, name_for
from veneer.savings.steering.cover.tariff import Tariff, cold_tariff, use_of
from veneer.savings.steering.cover.template import Narrowed, has_any, narrow, template_for
from veneer.savings.steering.problems import Problem, pool_subject
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Standing, Standings, Status

NEEDS_NONE = "it is on-demand only, so it uses the Compute plans as it is"
_UNPRICED = Tariff(1, 1, 1, 1, 1)


class Candidate(NamedTuple):
    cover: Cover  # with today's template, and with the limit and the state that are stored
    stored: NodePool | None
    standing: Standing
    barred: str = ""  # why this parent can't have this cover pool, however much room there is
    nodes: Sequence[NodeClaim] = ()
    launching: bool = False  # it has NodeClaims whose size isn't known yet
    uses: float = 0  # of its commitment
    tariff: Tariff = _UNPRICED

    @property
    def name(self) -> str:
        return self.cover.name

    @property
    def scope(self) -> Scope:
        assert self.cover.scope
        return self.cover.scope

    @property
    def live(self) -> bool:
        return self.standing.status is Status.LIVE and not self.barred

    @property
    def open(self) -> int:
        """The vCPUs that Karpenter may still launch under the stored limit."""
        return max(0, self.cover.limit - self.cover.holds)

    @property
    def counted(self) -> int:
        """The vCPUs that count against its limit. The pool's status can show a node for 5 s after it goes."""
        return max(self.cover.holds, self.stored.managed.cpu if self.stored and self.stored.managed else 0)


class Candidates:
    def __init__(
        self,
        stored: Sequence[Cover],
        parents: Mapping[str, Parent],
        standings: Standings,
        situation: Situation,
    ) -> None:
        self._parents, self._standings, self._situation = parents, standings, situation
        self._unreadable = {item.name for item in situation.observed.unreadable}
        self._tariff = cache(partial(cold_tariff, situation=situation))
        self._cheap_families = cache(partial(families.cheap_families, situation=situation))
        self.problems: list[Problem] = []
        self.all = [*map(self._review, stored), *self._new(stored)]
        self.all.sort(key=lambda each: in_order_of_cover(each.scope) if each.cover.scope else ())

    def _new(self, stored: Sequence[Cover]) -> Iterator[Candidate]:
        usage, taken = self._situation.reported, {cover.name for cover in stored}
        have = {(cover.parent, cover.scope) for cover in stored}
        for name, parent in self._parents.items():
            for scope in () if parent.obstacle else sorted(usage.balances):
                if (name, scope) in have or reach.out_of_reach(parent.pool, scope, self._situation):
                    continue
                own_name = name_for(name, scope, taken, alone=len(usage.by_zone(scope.target)) == 1)
                taken.add(own_name)
                cover = Cover(own_name, name, scope, {}, {}, None)
                if refusal := self._name_refusal(own_name):
                    message = f"It gets no cover for {scope}: {refusal}."
                    self.problems.append(Problem(pool_subject(parent.pool), "NoCover", message))
                    yield Candidate(cover, None, self._standing(cover), refusal)
                else:
                    yield self._review(cover)

    def _name_refusal(self, name: str) -> str:
        if len(name) > labels.MAX_VALUE_LENGTH:
            return f"the name {name} would pass {labels.MAX_VALUE_LENGTH} characters"
        if (holder := self._situation.pools.get(name)) and holder.managed:
            return f"NodePool {name} is still being deleted"
        if holder or name in self._unreadable:
            return f"NodePool {name} is someone else's. Rename or delete it"
        return ""

    def _review(self, cover: Cover) -> Candidate:
        situation = self._situation
        stored, parent = situation.pools.get(cover.name), situation.pools.get(cover.parent)
        nodes = situation.nodes(cover.name)
        launching = any(not (claim.instance_type or claim.leaving) for claim in situation.claims[cover.name])
        if not situation.observed.blind:
            cover = cover._replace(holds=situation.vcpus(nodes))
        found = Candidate(cover, stored, self._standing(cover), "", nodes, launching)
        if cover.parent in self._unreadable and cover.scope:
            return found
        if parent is None or parent.deleting:  # its own nodes are being drained, whatever its policy was
            cover = cover._replace(disruption=cover.disruption | {POLICY: CONSOLIDATES})
            return found._replace(cover=cover, barred="its parent is deleted")
        found = found._replace(cover=cover._replace(disruption=parent.spec.get("disruption") or {}))
        if cover.scope is None:
            return found._replace(barred="its commitment is not known")
        if barred := self._unwanted(parent, cover.scope):
            return found._replace(barred=barred)
        # Leaving the zone out now would drift those nodes, whatever protects their pods.
        if cover.scope.target.kind is Kind.RESERVED and any(in_local_zone(node.zone) for node in nodes):
            return found._replace(barred="it has nodes in a Local Zone, where RIs don't apply")
        narrowed = narrow(parent, cover.scope, stored, situation)
        if cover.scope.target.kind is Kind.COMPUTE and narrowed.types:
            cheap = self._cheap_families(narrowed.types, reach.billed_as(parent, situation))
            narrowed = families.keep_to(cheap, narrowed, parent, stored, situation)
        return self._narrowed(found, parent, narrowed)

    def _narrowed(self, found: Candidate, parent: NodePool, narrowed: Narrowed) -> Candidate:
        situation, cover = self._situation, found.cover._replace(excluded=narrowed.excluded)
        running = (known_or_twin(node.instance_type, situation.catalog) for node in found.nodes)
        # A template that can launch nothing would drift every node at once, so the stored one stays.
        if not narrowed.types or any(has_any(each, narrowed.excluded) for each in running):
            limited = f"a cover pool would escape its limit on {' and '.join(narrowed.excluded)}"
            too_large = (
                f"what it launches is larger than cover.maxNodeCpu ({situation.config.cover.max_node_cpu})"
            )
            return found._replace(cover=cover, barred=limited if narrowed.excluded else too_large)
        template = template_for(parent, narrowed.requirements, cover.template or None)
        cover = cover._replace(template=template, weight=parent.spec.get("weight"))
        return self._priced(found._replace(cover=cover), parent, narrowed.types)

    def _priced(self, found: Candidate, parent: NodePool, types: TypeSet) -> Candidate:
        """Karpenter will launch more of what the pool runs, or else of what its parent runs."""
        situation, target = self._situation, found.scope.target
        billed_as = reach.billed_as(found.stored if found.stored and found.nodes else parent, situation)
        tariff = self._tariff(target, types, billed_as)
        allowed = {name for name, some in situation.catalog.values(labels.FAMILY).items() if some & types}
        alike = [n for n in situation.nodes(parent.name) if n.instance_type.partition(".")[0] in allowed]
        if examples := found.nodes or alike:
            usual = use_of(examples, target, billed_as, situation) / situation.vcpus(examples)
            tariff = tariff._replace(usual=min(usual, tariff.dearest))
        return found._replace(uses=use_of(found.nodes, target, billed_as, situation), tariff=tariff)

    def _unwanted(self, parent: NodePool, scope: Scope) -> str:
        if self._situation.config.overlays.disabled:
            return "overlays.disabled is set"
        if parent.name not in self._parents:
            return "its parent has opted out"
        if obstacle := self._parents[parent.name].obstacle or reach.out_of_reach(
            parent, scope, self._situation
        ):
            return f"its parent can't have cover: {obstacle}"
        if scope.target.kind is Kind.COMPUTE and labels.SPOT not in capacity_types(parent.requirements):
            return NEEDS_NONE
        return ""

    def _standing(self, cover: Cover) -> Standing:
        """A cover pool is also in doubt when we can't see its nodes, or can't read its parent."""
        if cover.scope is None:
            return Standing(Status.ENDED)
        standing = self._standings.of_scope(cover.scope)
        unknown = (
            "its parent can't be read" if cover.parent in self._unreadable else self._situation.observed.blind
        )
        if unknown and standing.status is Status.LIVE:
            return self._standings.doubted(cover.scope.target, unknown)
        return standing
