"""Karpenter launches into a class's capacity reservations only for pools that allow the type `reserved`."""

from collections.abc import Iterator

from veneer.karpenter.labels import CAPACITY_TYPE, RESERVED
from veneer.karpenter.requirements import capacity_types
from veneer.policy.findings import Finding, warning
from veneer.policy.known import class_name
from veneer.policy.subject import Subject
from veneer.text import quote

ID = "reservation"


def check(subject: Subject) -> Iterator[Finding]:
    pool, node_class = subject.reach.pool, subject.node_class
    if not (node_class and node_class.reserves_capacity) or RESERVED in capacity_types(pool.requirements):
        return
    others = (each for each in subject.known.every_pool if each.name != pool.name)
    if not any(
        class_name(o) == node_class.name and RESERVED in capacity_types(o.requirements) for o in others
    ):
        index = next(i for i, each in enumerate(pool.requirements) if RESERVED not in capacity_types([each]))
        message = (
            f"EC2NodeClass {quote(node_class.name)} selects capacity reservations, which stay empty and are "
            f"billed: no pool of it allows them. Add {RESERVED} to {CAPACITY_TYPE}."
        )
        yield warning(ID, pool.path(index), message)
