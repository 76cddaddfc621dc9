"""The `veneer.io/cover-cpu` annotation of a pool, and what rules cover out."""

import re
from collections.abc import Sequence

from veneer.karpenter.labels import (
    CAPACITY_TYPE,
    MAX_VALUE_LENGTH,
    NODEPOOL,
    ON_DEMAND,
    OTHER_CLOUD,
    RESERVED,
)
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.quantities import ONE, typed_cpu
from veneer.karpenter.requirements import Requirement, allowed, capacity_types

COVER_CPU = "veneer.io/cover-cpu"
SHORTEST_SUFFIX = "--2-m5"


def cover_cpu(pool: NodePool) -> int | None:
    """The most vCPUs that the pool's cover pools may hold. None if it asks for none. Raises ValueError."""
    if (text := dict(pool.annotations).get(COVER_CPU)) is None:
        return None
    try:
        vcpus, rest = divmod(typed_cpu(text), ONE)
    except ValueError:
        vcpus, rest = 0, 0
    if rest or not vcpus:
        raise ValueError('must be a whole number of vCPUs above 0, such as "400". Remove it to opt out')
    return vcpus


def obstacle(pool: NodePool) -> str:
    """Why this pool can't have cover, or nothing if it can."""
    kinds, limits = capacity_types(pool.requirements), pool.spec.get("limits")
    named = [
        value
        for r in pool.requirements
        if r.key == CAPACITY_TYPE and r.operator == "In"
        for value in r.values
    ]
    amounts = limits.values() if isinstance(limits, dict) else ()
    obstacles = {
        "it is a cover pool itself": pool.managed,
        "it launches no EC2 instances": pool.provider is OTHER_CLOUD,
        "it is static": pool.static,
        "it can't launch on-demand, and commitments never cover spot": ON_DEMAND not in kinds,
        "it uses capacity reservations, which cover would keep it from": RESERVED in named
        and RESERVED in kinds,
        "it has a limit of 0": any(re.fullmatch(r"[0.]+[a-zA-Z]*", str(amount)) for amount in amounts),
        f"its cover's name would pass {MAX_VALUE_LENGTH} characters": len(pool.name + SHORTEST_SUFFIX)
        > MAX_VALUE_LENGTH,
    }
    return next((reason for reason, holds in obstacles.items() if holds), "")


def selects_by_name(terms: Sequence[Sequence[Requirement]], parent: str) -> bool:
    """Whether pods that meet any one of these terms may run in the pool, and not in its cover pools."""
    return _admits(terms, parent) and not _admits(terms, parent + SHORTEST_SUFFIX)


def shuns_by_name(terms: Sequence[Sequence[Requirement]], parent: str) -> bool:
    """Whether they may run in its cover pools, and not in the pool."""
    return _admits(terms, parent + SHORTEST_SUFFIX) and not _admits(terms, parent)


def _admits(terms: Sequence[Sequence[Requirement]], pool: str) -> bool:
    return any(allowed(term, NODEPOOL, [pool]) for term in terms)
