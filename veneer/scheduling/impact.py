"""Which running nodes a change replaces, and what stands in the way of each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.scheduling import budgets, drift
from veneer.scheduling.blockers import ANNOTATION, BUDGET, Blocker, Tenants
from veneer.scheduling.budgets import DRIFTED, Budgets
from veneer.scheduling.causes import Cause, Pool, Way, drift_causes, is_frozen
from veneer.scheduling.causes import parse_pool as parse_pool  # released under this name
from veneer.scheduling.running import RunningNode
from veneer.text import count
from veneer.times import format_timestamp

_REACH_COVER = (Way.DRIFT, Way.SHEDDING)


class Change(NamedTuple):
    """What is to be applied, by name."""

    pools: Mapping[str, Pool]
    classes: Mapping[str, Json]  # their specs


class Effect(NamedTuple):
    """What a change does to one pool, and by way of it to its cover pools."""

    before: Pool
    after: Pool
    causes: Sequence[Cause]
    where: str = ""  # the file or rendering that defines it


class Replaced(NamedTuple):
    node: RunningNode
    why: str
    certain: bool = True
    blockers: Sequence[Blocker] = ()
    overridden: Sequence[Blocker] = ()  # they only delay it, by its terminationGracePeriod at most
    singletons: Sequence[str] = ()
    way: Way = Way.DRIFT

    def among(self, tenants: Tenants) -> "Replaced":
        node = self.node
        own = (
            [Blocker(ANNOTATION, node.name, "the node is annotated")]
            if node.do_not_disrupt and self.way is not Way.DELETION
            else []
        )
        pods = tenants.blockers(node.node)
        return self._replace(
            blockers=[*self.blockers, *own, *(() if node.grace else pods)],
            overridden=pods if node.grace else (),
            singletons=tenants.singletons(node.node),
        )


class PoolImpact(NamedTuple):
    name: str
    nodes: int
    at_once: int
    replaced: Sequence[Replaced]
    consolidated: Sequence[Replaced] = ()  # others, that Karpenter may now find a cheaper node for

    def among(self, tenants: Tenants) -> "PoolImpact":
        return self._replace(replaced=[each.among(tenants) for each in self.replaced])


Verdict = Callable[[RunningNode], Replaced | None]


def as_things_are(stored: Mapping[str, Pool], nodes: Iterable[RunningNode], now: float) -> list[PoolImpact]:
    """Every node, as if it had drifted."""

    def verdict(node: RunningNode) -> Replaced:
        return Replaced(node, f"it has drifted ({node.drifted})" if node.drifted else "if it drifted today")

    members = _by_pool(nodes)
    return [_impact(name, stored[name].budgets, members[name], verdict, now) for name in sorted(stored)]


def of_applying(
    change: Change,
    stored: Mapping[str, Pool],
    classes: Mapping[str, Json],
    nodes: Iterable[RunningNode],
    now: float,
) -> list[PoolImpact]:
    """The drift in the proposed pools, their cover pools, and the pools of the proposed classes."""
    changed = {name: drift.class_changes(classes.get(name, new), new) for name, new in change.classes.items()}
    effects = []
    for name, after in {**stored, **change.pools}.items():
        if name in change.pools or (after.node_class in changed and not after.parsed.managed):
            before = stored.get(name, after)
            effects.append(
                Effect(before, after, [*drift_causes(before, after, changed.get(after.node_class, ()))])
            )
    return on_nodes(effects, stored, nodes, now)


def on_nodes(
    effects: Iterable[Effect], stored: Mapping[str, Pool], nodes: Iterable[RunningNode], now: float
) -> list[PoolImpact]:
    """An effect on a pool without a name stands for every stored pool of its class."""
    members, reached = _by_pool(nodes), defaultdict(list)
    for effect in effects:
        name, node_class = effect.after.parsed.name, effect.after.node_class
        if name:
            reached[name].append(effect)
        for other, pool in stored.items():
            # The reconciler passes a parent's template and budgets on to its cover pools.
            managed = pool.parsed.managed
            if name and managed and managed.parent == name:
                reached[other].append(
                    effect._replace(causes=[c for c in effect.causes if c.way in _REACH_COVER])
                )
            elif not name and pool.node_class == node_class:
                reached[other].append(effect._replace(after=pool))
    impacts = []
    for name, its in sorted(reached.items()):
        is_cover = name in stored and stored[name].parsed.managed
        causes = [c for effect in its for c in effect.causes if is_cover or c.way is not Way.SHEDDING]
        impacts.append(_impact(name, its[0].after.budgets, members[name], _verdict(causes), now))
    return impacts


def held_in_cover(stored: Mapping[str, Pool], nodes: Iterable[RunningNode], catalog: Catalog) -> Counter[str]:
    """The vCPUs in each parent's cover pools."""
    members, held = _by_pool(nodes), Counter[str]()
    for name, pool in stored.items():
        if managed := pool.parsed.managed:
            types = filter(None, (catalog.by_name.get(node.instance_type) for node in members[name]))
            held[managed.parent] += max(managed.cpu, sum(each.vcpus for each in types))
    return held


def _verdict(causes: Sequence[Cause]) -> Verdict:
    ordered = sorted(causes, key=lambda cause: (not cause.certain, cause.way is Way.CONSOLIDATION))

    def verdict(node: RunningNode) -> Replaced | None:
        cause = next((cause for cause in ordered if _reaches(cause, node)), None)
        return cause and Replaced(node, cause.why, cause.certain, way=cause.way)

    return verdict


def _reaches(cause: Cause, node: RunningNode) -> bool:
    if cause.spares:
        return bool(node.instance_type and drift.unmet(cause.spares, node.labels))
    return not drift.unmet(cause.only, node.labels) and (bool(node.drifted) or not cause.only_drifted)


def _impact(name: str, limits: Budgets, nodes: list[RunningNode], verdict: Verdict, now: float) -> PoolImpact:
    counted = [node for node in nodes if node.counted]
    allowed = budgets.allowed(limits, DRIFTED, len(counted), now)
    at_once = max(0, allowed - sum(node.leaving or not node.ready for node in counted))
    blockers = [Blocker(BUDGET, name, _closed(limits, allowed, now))] if counted and not at_once else []
    verdicts = [found for node in nodes if not node.leaving and (found := verdict(node))]
    replaced = [
        each._replace(blockers=blockers if each.way is Way.DRIFT else ())
        for each in verdicts
        if each.way is not Way.CONSOLIDATION
    ]
    if any(each.way is Way.DELETION for each in replaced):
        at_once = len(nodes)
    return PoolImpact(
        name, len(nodes), at_once, replaced, [v for v in verdicts if v.way is Way.CONSOLIDATION]
    )


def _closed(limits: Budgets, allowed: int, now: float) -> str:
    for index, budget in enumerate(limits):
        if budget.error:
            return f"Karpenter can't read the schedule of budgets[{index}], so allows nothing: {budget.error}"
    if allowed:
        return f"it allows {count(allowed, 'node')}, and as many are leaving or not ready"
    if is_frozen(limits):
        return "it never allows drift"
    until = budgets.reopens(limits, DRIFTED, now)
    return f"it allows no drift until {format_timestamp(until)}" if until else "it allows no drift now"


def _by_pool(nodes: Iterable[RunningNode]) -> dict[str, list[RunningNode]]:
    members = defaultdict(list)
    for node in sorted(nodes, key=lambda node: node.claim):
        members[node.pool].append(node)
    return members
