"""Which guardrails a pool breaks, and what can be done about each.

A set of types is an integer, so `a & b` is those in both and `a & ~b` those only in `a`. Creating a pool
is an update from one that could launch nothing. The rows of "Updating a pool" in docs/guardrails.md are:

    Keeps offenders                               `Breach.new` is empty, so it is not `enforced`
    Adds offenders, by name                       `Breach.requests`, so it is not `fixable`
    Adds offenders otherwise                      `Breach.fix`, if `needed`
    Adds Xen types to a pool that had metal       `_gentlest_fix` passes over the fix that drops the metal
    Adds offenders to a pool that had some        every fix drops the old ones, which is an `obstacle`
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from veneer.karpenter.labels import FAMILY, HYPERVISOR, SIZE, TYPE
from veneer.karpenter.reach import Reach
from veneer.karpenter.requirements import MAX_REQUIREMENTS, Requirement
from veneer.karpenter.typeset import TypeSet
from veneer.policy.guardrail import Guardrail
from veneer.text import clip

Binding = Sequence[tuple[Guardrail, str]]  # each guardrail that binds a pool, with its mode


class Stored(NamedTuple):
    """What the stored pool can launch."""

    types: TypeSet = 0
    certain: TypeSet = 0  # less the unknown types that only the new pool names


class Request(NamedTuple):
    """A value in the pool that only offenders satisfy. A fix would silently undo what was asked for."""

    position: int
    value: str
    types: TypeSet


@dataclass(slots=True)
class Breach:
    guardrail: Guardrail
    mode: str
    offenders: TypeSet  # that the pool can launch
    new: TypeSet  # those of them that the stored pool can't
    fix: Requirement
    needed: bool = True  # false if none is new, or an earlier fix already keeps the new ones out
    requests: tuple[Request, ...] = ()
    obstacle: str = ""  # why the fix would do harm

    @property
    def enforced(self) -> bool:
        """It must be fixed, or the pool is denied."""
        return bool(self.new) and self.mode in ("fix", "deny")

    @property
    def fixable(self) -> bool:
        return not self.requests and (not self.needed or (self.mode == "fix" and not self.obstacle))


class _Patched(NamedTuple):
    """The pool as the fixes so far leave it."""

    types: TypeSet
    requirements: int

    def after(self, kept: TypeSet) -> "_Patched":
        return _Patched(self.types & kept, self.requirements + 1)


def find_breaches(guardrails: Iterable[tuple[Guardrail, str]], reach: Reach, stored: Stored) -> list[Breach]:
    breaches = []
    patched = _Patched(reach.types, len(reach.pool.listed))
    for guardrail, mode in guardrails:
        offending = guardrail.offenders(reach)
        if not (offenders := offending & reach.types):
            continue
        new = offenders & ~_inherited(offending, stored)
        # Nodes of these types may be running. A fix that drops one would have Karpenter replace them.
        running = stored.types & reach.types & ~new
        fix, kept = _gentlest_fix(guardrail.fixes(reach, offenders), reach, running)
        requests = _requests(reach, offending, new or offenders)
        breach = Breach(guardrail, mode, offenders, new, fix, bool(new & patched.types), requests)
        if breach.needed and not requests:
            breach.obstacle = _obstacle(reach, patched, patched.after(kept), dropped=running & ~kept)
            if breach.enforced and not breach.obstacle:
                patched = patched.after(kept)
        breaches.append(breach)
    return breaches


def _inherited(offending: TypeSet, stored: Stored) -> TypeSet:
    """A type that the catalog lacks might match any stored pool, so it alone proves no earlier breach."""
    return offending & stored.types if offending & stored.certain else 0


def _gentlest_fix(fixes: list[Requirement], reach: Reach, running: TypeSet) -> tuple[Requirement, TypeSet]:
    """The first that keeps every running type, or else the last; and the types that it keeps."""
    for fix in fixes:
        kept = reach.catalog.meeting(reach.pool.provider.in_catalog[fix.key], fix)
        if not running & ~kept:
            break
    return fix, kept


def _requests(reach: Reach, offending: TypeSet, judged: TypeSet) -> tuple[Request, ...]:
    sound = reach.types & ~offending
    named = map(Request._make, reach.named(TYPE, FAMILY, SIZE, HYPERVISOR))
    futile = [request for request in named if request.types & judged and not request.types & sound]
    # `t2` means offenders in any pool, `t3` only in a pool of small sizes. With no sound type every value
    # is futile, even `nitro`, so there only the first kind is blamed.
    outright = [request for request in futile if not request.types & ~offending]
    blamed = outright or (futile if sound else [])
    return tuple(request._replace(types=request.types & judged) for request in blamed)


def _obstacle(reach: Reach, before: _Patched, after: _Patched, dropped: TypeSet) -> str:
    """Why a fix would do harm, worded so that the fix can follow it."""
    if dropped:
        example = reach.catalog.examples(dropped, 1)[0].name
        return (
            f"A fix would also replace any running {clip(example)} nodes, which the stored pool allows. "
            "Undo this widening, or accept that and add"
        )
    if not after.types:
        return "Without them the pool could launch nothing. Widen its requirements, and add"
    if (unmet := reach.unmet_min_values(after.types)) and not reach.unmet_min_values(before.types):
        return f"Without them {unmet.key} would fall below minValues {unmet.min_values}. Lower that, and add"
    if after.requirements > MAX_REQUIREMENTS:
        return f"The pool already has {MAX_REQUIREMENTS} requirements. Merge some, and add"
    return ""
