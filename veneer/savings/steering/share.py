"""This cluster's part of a commitment that other clusters draw on too."""

import math
from typing import NamedTuple

from veneer.savings.commitments.usage import Scope
from veneer.savings.steering.situation import Situation


class Stake(NamedTuple):
    """This cluster's cover pools for one commitment. Amounts are in its unit: $/h, or RIs."""

    scope: Scope
    uses: float
    node: float  # what the smallest node that they can launch would use


def may_add(stake: Stake, situation: Situation) -> float:
    """How much of the room this cluster may take now."""
    ours = situation.shared.balances[stake.scope]
    return max(0, ours.remaining) * situation.share if ours else 0


def must_shed(stake: Stake, situation: Situation) -> float:
    """The part of an overdraft, from 0 to 1, that falls to this cluster."""
    return 1


def next_turn(situation: Situation) -> float:
    """When time alone changes these answers."""
    return math.inf
