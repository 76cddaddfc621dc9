"""What a first move leads to, so that the last one isn't left with a sliver of room that no node suits.

Say the room is 46 vCPUs, and the nodes hold 16, 16 and 60. Moving the small ones first leaves 14, which is
too little to evict the large one for. Moving the large one first fills the room, and the small ones stay.
"""

from collections.abc import Iterable

from veneer.savings.steering.moves.worth import LEAST_SHARE

# We would evict this much load for nothing, to fill one more vCPU.
_IDLE_WEIGHT = (1 - LEAST_SHARE) / LEAST_SHARE


def loss(first: float, others: Iterable[float], room: float) -> float:
    """The room that stays idle and the load that is evicted only to go back, as one figure in vCPUs."""
    room, too_large = room - first, []
    if room <= 0:
        return -room
    for load in sorted(others, reverse=True):
        if load <= room:
            room -= load
        else:
            too_large.append(load)
    return min([_IDLE_WEIGHT * room, *(load - room for load in too_large)])
