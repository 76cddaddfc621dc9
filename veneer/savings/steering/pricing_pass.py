"""How long Karpenter takes to price every type again, as it does after a write to a pool or an overlay."""

from collections.abc import Collection

from veneer.config import Config
from veneer.karpenter import stamps
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import AUTO_MODE, EC2, ON_DEMAND, OUR_DOMAIN, SPOT
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import capacity_types
from veneer.preferences.overlays import merged
from veneer.text import count
from veneer.times import format_duration

# Seconds for one pool and one overlay, with all of EC2's types: see docs/cost.md.
_TO_COMPARE = 0.045
_TO_REPRICE = 0.14  # on top of that, if the overlay matches every type, both spot and on demand
_TOO_LONG = 10


def seconds(pools: int, overlays: int) -> float:
    """Karpenter compares every overlay with every pool, whether or not it applies there."""
    return _TO_COMPARE * pools * overlays


def whole_pass(pools: int, overlays: Collection[Overlay], catalog: Catalog | None) -> float:
    """It also reprices what matches. Without a catalog, that part is left out."""
    repriced = sum(_repriced(overlay, pools, catalog) for overlay in overlays) if catalog else 0
    return seconds(pools, len(overlays)) + _TO_REPRICE * repriced


def _repriced(overlay: Overlay, pools: int, catalog: Catalog) -> float:
    """The pools that it applies to, times the share of all offerings that it matches."""
    if any(each.key.startswith(OUR_DOMAIN) for each in overlay.requirements):
        return 0  # a record, or a disabled overlay
    types = catalog.select(EC2, overlay.requirements) & catalog.select(AUTO_MODE, overlay.requirements)
    markets = {SPOT, ON_DEMAND}.intersection(capacity_types(overlay.requirements))
    share = types.bit_count() / catalog.all.bit_count() * len(markets) / 2
    return (len(overlay.pool_names) or pools) * share


def estimate(
    pools: int, overlays: Collection[Overlay], config: Config, catalog: Catalog | None = None
) -> tuple[str, bool]:
    """A sentence, and whether it is a warning."""
    taken = whole_pass(pools, overlays, catalog)
    text = (
        f"With {count(pools, 'pool')} and {count(len(overlays), 'overlay')}, a price change takes Karpenter "
        f"about {format_duration(taken) if taken >= 1 else 'a second or less'}."
    )
    if taken <= _TOO_LONG:
        return text, False
    own = [
        o
        for o in overlays
        if o.ours
        and o.labels.get(stamps.TYPE) == stamps.PREFERENCE
        and o.pool_names
        and stamps.NUMBER in o.labels
    ]
    fewer = len(overlays) - len(own) + len(list(merged(own)))
    if config.overlays.merge or fewer == len(overlays):
        cure = "Use fewer preferences, or let more pools share them at the same numbers, with overlays.merge."
    else:
        # Merged overlays reprice just as much, so only comparisons are saved.
        after = format_duration(taken - seconds(pools, len(overlays) - fewer))
        cure = f"Set overlays.merge: true, for {count(fewer, 'overlay')} and about {after}."
    return f"{text} {cure}", True
