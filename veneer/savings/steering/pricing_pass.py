"""How long Karpenter takes to price every type again, as it does after a write to a pool or an overlay."""

from collections.abc import Collection

from veneer.config import Config
from veneer.karpenter import stamps
from veneer.karpenter.overlay import Overlay
from veneer.preferences.overlays import merged
from veneer.text import count
from veneer.times import format_duration

_EACH = 0.05  # seconds for one pool and one overlay, with all of EC2's types: see docs/cost.md
_TOO_LONG = 10


def seconds(pools: int, overlays: int) -> float:
    return _EACH * pools * overlays


def estimate(pools: int, overlays: Collection[Overlay], config: Config) -> tuple[str, bool]:
    """A sentence, and whether it is a warning."""
    taken = seconds(pools, len(overlays))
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
        cure = "Let more pools share the same preferences at the same numbers, under overlays.merge."
    else:
        after = format_duration(seconds(pools, fewer))
        cure = f"Set overlays.merge: true, for {count(fewer, 'overlay')} and about {after}."
    return f"{text} {cure}", True
