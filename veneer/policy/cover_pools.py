"""How the policy treats a cover pool, which Veneer writes as a narrower copy of a stored pool.

Anyone can type its labels, so they earn only that the pool is never patched. It gets its parent's leave by
being no wider than the parent: it is then judged as an update of it, and adds no offender.
"""

from collections.abc import Mapping

from veneer.karpenter.nodeclass import class_ref
from veneer.karpenter.nodepool import NodePool


def parent_name(pool: NodePool) -> str:
    """The pool that this one says it covers. Empty for any other."""
    return pool.managed.parent if pool.managed and pool.name.startswith(f"{pool.managed.parent}--") else ""


def proven_parent(pool: NodePool, stored: Mapping[str, NodePool]) -> NodePool | None:
    """The stored parent, if the pool has its class and all its requirements."""
    parent = stored.get(parent_name(pool))
    if parent is None or parent.managed or class_ref(parent) != class_ref(pool):
        return None
    kept = {each._replace(min_values=0) for each in pool.requirements}
    return parent if all(each._replace(min_values=0) in kept for each in parent.requirements) else None
