"""State that must outlive the process, kept on NodeOverlays that match nothing.

That needs no right beyond those that the reconciler has, and no GitOps tool owns them.
"""

import json
import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.stamps import REASON, RECORD, TYPE, own_labels
from veneer.times import format_timestamp, parse_timestamp

PAUSE = "veneer-pause"
PAUSED_UNTIL = "veneer.io/paused-until"
SETTLED = "veneer.io/settled"


def record(name: str, annotations: Mapping[str, str]) -> Overlay:
    never = Requirement("veneer.io/record", "In", ("true",))
    return Overlay(name, 1, (never,), "+0%", labels=own_labels(RECORD), annotations=annotations)


def is_record(overlay: Overlay) -> bool:
    return overlay.ours and overlay.labels.get(TYPE) == RECORD


def pause(until: float) -> Overlay:
    ends = "resumed" if until == math.inf else format_timestamp(until)
    return record(PAUSE, {REASON: "Someone ran `veneer pause`. `veneer resume` ends it.", PAUSED_UNTIL: ends})


def paused_until(overlays: Mapping[str, Overlay], pools: Iterable[NodePool] = ()) -> float:
    """0 if there is no pause. One whose end can't be read lasts until it is resumed.

    A cluster without the NodeOverlay CRD has its pause on its cover pools.
    """
    ends = [value for pool in pools if pool.managed for key, value in pool.annotations if key == PAUSED_UNTIL]
    if (found := overlays.get(PAUSE)) and found.ours and not found.status.deleting:
        ends.append(found.annotations.get(PAUSED_UNTIL, ""))
    return max((parse_timestamp(end) or math.inf for end in ends), default=0)


class Settled(NamedTuple):
    """Which way a consolidation loop was ended, and the figures that decided it."""

    on: bool
    pools: tuple[str, ...]
    rival: str  # the type that Karpenter moved to
    load: int  # the pools' vCPUs
    room: int  # the vCPUs that the commitment has for them
    ratio: float | None  # the rival's price over the covered type's, once both are known

    def encode(self) -> str:
        return json.dumps(self._asdict())


def settled_in(overlay: Overlay | None) -> Settled | None:
    """A record that was damaged by hand counts as none: the loop would be seen, and settled, again."""
    if overlay is None or not overlay.ours or SETTLED not in overlay.annotations:
        return None
    try:
        on, pools, rival, load, room, ratio = Settled(**json.loads(overlay.annotations[SETTLED]))
        ratio = None if ratio is None else float(ratio)
        return Settled(bool(on), tuple(map(str, pools)), str(rival), int(load), int(room), ratio)
    except (ValueError, TypeError, OverflowError):
        return None
