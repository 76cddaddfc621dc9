"""Why a change makes Karpenter replace a pool's nodes, said without knowing which nodes it has."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from veneer.karpenter.fields import Json, field
from veneer.karpenter.labels import EC2
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.scheduling import budgets, drift
from veneer.scheduling.budgets import DRIFTED, Budgets
from veneer.text import quote, some


class Pool(NamedTuple):
    parsed: NodePool
    budgets: Budgets
    node_class: str  # the name of its EC2NodeClass, if it has one

    @classmethod
    def using(cls, node_class: str) -> "Pool":
        """Any pool of that class. It has no name, and allows everything."""
        return parse_pool({"spec": {"template": {"spec": {"nodeClassRef": {"name": node_class}}}}})


def parse_pool(raw: Json) -> Pool:
    pool, node_class = parse_nodepool(raw), field(raw, "spec.template.spec.nodeClassRef.name", str)
    return Pool(pool, budgets.parse_budgets(pool.spec), node_class if pool.provider is EC2 else "")


class Way(Enum):
    DRIFT = auto()
    DELETION = auto()  # of the pool, which no budget slows
    SHEDDING = auto()  # of its cover pools
    CONSOLIDATION = auto()  # only where Karpenter finds something cheaper


class Cause(NamedTuple):
    why: str
    certain: bool = True
    way: Way = Way.DRIFT
    spares: tuple[Requirement, ...] = ()  # a node that meets all of these stays
    only: tuple[Requirement, ...] = ()  # and so does one that fails any of these
    only_drifted: bool = False


def drift_causes(
    before: Pool, after: Pool, class_changes: Sequence[drift.Change] = (), undecided: Sequence[str] = ()
) -> Iterator[Cause]:
    """The certain ones first. `undecided` are the pool's fields that hold a placeholder."""
    of_class = f"EC2NodeClass {quote(after.node_class)}"
    changed = drift.template_changes(before.parsed.spec, after.parsed.spec)
    if fields := [path for path in changed if not any(each.startswith(path) for each in undecided)]:
        yield Cause(f"a change to {some(fields)}")
    if surely := [change.path for change in class_changes if change.certain]:
        yield Cause(f"a change to {some(surely)} of {of_class}")
    for requirement in after.parsed.listed:
        if requirement not in before.parsed.listed:
            yield Cause(f"it doesn't meet {requirement}", spares=(requirement,))
    if is_frozen(before.budgets) and not is_frozen(after.budgets):
        yield Cause("it has drifted, and the new budgets let it go", only_drifted=True)
    if perhaps := [change.path for change in class_changes if not change.certain]:
        yield Cause(f"{some(perhaps)} of {of_class} may select differently", certain=False)
    if in_template := [path for path in undecided if path.startswith("spec.template.")]:
        yield Cause(f"{some(in_template)} holds a placeholder, so it may change", certain=False)


def is_frozen(limits: Budgets, reason: str = DRIFTED) -> bool:
    return any(budget.error for budget in limits) or reason in budgets.outlook(limits).frozen
