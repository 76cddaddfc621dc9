"""Which running nodes a change replaces, and what stands in the way of each."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.fields import Json, field
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.scheduling import budgets, drift
from veneer.scheduling.blockers import ANNOTATION, BUDGET, Blocker, Tenants
from veneer.scheduling.budgets import DRIFTED, Budgets
from veneer.scheduling.running import RunningNode
from veneer.text import count, quote, some
from veneer.times import format_timestamp


class Pool(NamedTuple):
    parsed: NodePool
    budgets: Budgets
    node_class: str  # the name of its EC2NodeClass, if it has one


def parse_pool(raw: Json) -> Pool:
    pool, node_class = parse_nodepool(raw), field(raw, "spec.template.spec.nodeClassRef.name", str)
    return Pool(pool, budgets.parse_budgets(pool.spec), node_class if pool.provider is EC2 else "")


class Change(NamedTuple):
    """What is to be applied, by name."""

    pools: Mapping[str, Pool]
    classes: Mapping[str, Json]  # their specs


class Replaced(NamedTuple):
    node: RunningNode
    why: str
    certain: bool = True
    blockers: Sequence[Blocker] = ()
    overridden: Sequence[Blocker] = ()  # they only delay it, by its terminationGracePeriod at most
    singletons: Sequence[str] = ()

    def among(self, tenants: Tenants) -> "Replaced":
        node = self.node
        own = [Blocker(ANNOTATION, node.name, "the node is annotated")] if node.do_not_disrupt else []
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
    """The proposed pools, their cover pools, and the pools of the proposed classes."""
    members, impacts = _by_pool(nodes), []
    changed = {name: drift.class_changes(classes.get(name, new), new) for name, new in change.classes.items()}
    for name, pool in sorted({**stored, **change.pools}.items()):
        # The reconciler passes a parent's template and budgets on to its cover pools.
        managed = pool.parsed.managed
        source = managed.parent if managed and managed.parent in change.pools else name
        after = change.pools.get(source, pool)
        if source in change.pools or after.node_class in changed:
            verdict = _verdict(stored.get(source, after), after, changed.get(after.node_class, ()))
            impacts.append(_impact(name, after.budgets, members[name], verdict, now))
    return impacts


def _verdict(before: Pool, after: Pool, class_changes: Sequence[drift.Change]) -> Verdict:
    of_class = f"EC2NodeClass {quote(after.node_class)}"
    fields = drift.template_changes(before.parsed.spec, after.parsed.spec)
    surely, perhaps = ([c.path for c in class_changes if c.certain is sure] for sure in (True, False))
    added = [each for each in after.parsed.listed if each not in before.parsed.listed]
    released = _frozen(before.budgets) and not _frozen(after.budgets)

    def verdict(node: RunningNode) -> Replaced | None:
        if fields:
            return Replaced(node, f"a change to {some(fields)}")
        if surely:
            return Replaced(node, f"a change to {some(surely)} of {of_class}")
        if node.instance_type and (failed := drift.unmet(added, node.labels)):
            return Replaced(node, f"it doesn't meet {failed}")
        if released and node.drifted:
            return Replaced(node, f"it has drifted ({node.drifted}), and the new budgets let it go")
        if perhaps:
            return Replaced(node, f"{some(perhaps)} of {of_class} may select differently", certain=False)
        return None

    return verdict


def _impact(name: str, limits: Budgets, nodes: list[RunningNode], verdict: Verdict, now: float) -> PoolImpact:
    counted = [node for node in nodes if node.counted]
    allowed = budgets.allowed(limits, DRIFTED, len(counted), now)
    at_once = max(0, allowed - sum(node.leaving or not node.ready for node in counted))
    blockers = [Blocker(BUDGET, name, _closed(limits, allowed, now))] if counted and not at_once else []
    verdicts = (verdict(node) for node in nodes if not node.leaving)
    return PoolImpact(name, len(nodes), at_once, [v._replace(blockers=blockers) for v in verdicts if v])


def _closed(limits: Budgets, allowed: int, now: float) -> str:
    for index, budget in enumerate(limits):
        if budget.error:
            return f"Karpenter can't read the schedule of budgets[{index}], so allows nothing: {budget.error}"
    if allowed:
        return f"it allows {count(allowed, 'node')}, and as many are leaving or not ready"
    if _frozen(limits):
        return "it never allows drift"
    until = budgets.reopens(limits, DRIFTED, now)
    return f"it allows no drift until {format_timestamp(until)}" if until else "it allows no drift now"


def _frozen(limits: Budgets) -> bool:
    return any(budget.error for budget in limits) or DRIFTED in budgets.outlook(limits).frozen


def _by_pool(nodes: Iterable[RunningNode]) -> dict[str, list[RunningNode]]:
    members = defaultdict(list)
    for node in sorted(nodes, key=lambda node: node.claim):
        members[node.pool].append(node)
    return members
