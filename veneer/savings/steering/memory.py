"""What one pass hands to the next."""

from collections.abc import Mapping
from typing import NamedTuple

from veneer.savings.commitments.usage import Target
from veneer.savings.steering.cover.resting import OpenRoom
from veneer.savings.steering.discount.settling import Withdrawal
from veneer.savings.steering.moves.history import PastMove


class Memory(NamedTuple):
    """Losing this to a restart can delay an overlay, but never removes one."""

    wanted: frozenset[Target] = frozenset()  # so that one deleted by hand comes straight back
    compute_eligible_since: float | None = None
    loops: Mapping[Target, Withdrawal] = {}  # each may be the start of one
    ends: Mapping[Target, float] = {}
    open_room: Mapping[str, OpenRoom] = {}  # by cover pool
    moves: tuple[PastMove, ...] = ()  # those of the last hour


# For a command that runs once: whatever the source shows counts as having held.
ALREADY_WAITED = Memory(compute_eligible_since=float("-inf"))
