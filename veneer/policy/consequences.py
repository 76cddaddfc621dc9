"""What an update sets off besides drift: cover pools that shed, and consolidation at new prices."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

from veneer.karpenter.labels import NODEPOOL
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import Requirement
from veneer.preferences.annotations import valid_preferences
from veneer.preferences.cover import COVER_CPU, cover_cpu, obstacle
from veneer.scheduling.budgets import UNDERUTILIZED
from veneer.scheduling.causes import Cause, Pool, Way, is_frozen
from veneer.text import quote

Matchers = tuple[Requirement, ...]


def shedding(before: NodePool, after: NodePool | None, held: int | None = None) -> Cause | None:
    """`after` is None for a deletion. `held` is the vCPUs in the pool's cover pools, if that is known."""
    if not (had := cover_cap(before)):
        return None
    if after is None:
        return Cause("its parent is deleted", way=Way.SHEDDING)
    if reason := obstacle(after):
        return Cause(f"its parent can have no cover: {reason}", way=Way.SHEDDING)
    if not (cap := cover_cap(after)):
        return Cause(f"its parent loses {COVER_CPU}", way=Way.SHEDDING)
    if cap < had and (held is None or held > cap):
        holding = f", and its cover pools hold {held:,}" if held else ""
        return Cause(f"{COVER_CPU} falls to {cap:,}{holding}", certain=False, way=Way.SHEDDING)
    return None


def cover_cap(pool: NodePool) -> int:
    """The most vCPUs that its cover pools may hold."""
    with suppress(ValueError):
        return 0 if not (cap := cover_cpu(pool)) or obstacle(pool) else cap
    return 0


def consolidation(
    before: Pool, after: Pool, old_overlays: Iterable[Overlay] = (), new_overlays: Iterable[Overlay] = ()
) -> Iterator[Cause]:
    """Karpenter replaces a node when another is cheaper, so a price that moves can move nodes."""
    if not _consolidates(after):
        return
    if not _consolidates(before):
        yield Cause("the pool starts to consolidate", False, Way.CONSOLIDATION)
        return
    shifts: dict[Matchers, float] = defaultdict(float)
    names: dict[Matchers, str] = {}
    for sign, pool, overlays in ((-1, before, old_overlays), (1, after, new_overlays)):
        for name, matchers, factor in _prices(pool.parsed, overlays):
            shifts[matchers] += sign * (factor - 1)
            names[matchers] = name
    for matchers, shift in shifts.items():
        # A price for every type alike moves nothing.
        if matchers and (shift := round(shift, 9)):
            spares, only = (matchers, ()) if shift < 0 else ((), matchers)
            yield Cause(f"{names[matchers]} changes prices", False, Way.CONSOLIDATION, spares, only)


def _consolidates(pool: Pool) -> bool:
    return pool.parsed.consolidates and not is_frozen(pool.budgets, UNDERUTILIZED)


def _prices(pool: NodePool, overlays: Iterable[Overlay]) -> Iterator[tuple[str, Matchers, float]]:
    """What sets a price in this pool, for which nodes, and what it makes of a price of 1."""
    for preference in valid_preferences(pool):
        yield preference.key, preference.matchers, 1 + float(preference.percent) / 100
    for overlay in overlays:
        if all(each.allows(pool.name) for each in overlay.requirements if each.key == NODEPOOL):
            matchers = tuple(each for each in overlay.requirements if each.key != NODEPOOL)
            yield f"NodeOverlay {quote(overlay.name)}", matchers, overlay.apply(1)
