"""Everything that should exist after a pass, and why."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.overlay import Overlay
from veneer.savings.commitments.usage import Usage
from veneer.savings.steering.cover.pools import Cover
from veneer.savings.steering.discount.thresholds import Decision
from veneer.savings.steering.grants import Grant
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.moves.choosing import Moves
from veneer.savings.steering.problems import Problem


class Plan(NamedTuple):
    overlays: dict[str, Overlay]
    decisions: list[Decision]
    problems: list[Problem]
    adjusted: Usage | None  # the figures behind the decisions
    memory: Memory
    covers: Mapping[str, Cover] = {}  # a stored one that is missing here is empty, and can be deleted
    valid_until: float = math.inf  # when time alone changes it
    grants: Iterable[Grant] = ()  # one for each pair of commitment and pool
    moves: Moves = Moves()
