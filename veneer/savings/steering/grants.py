"""What one pool gets of one commitment."""

from enum import StrEnum
from typing import NamedTuple

from veneer.savings.commitments.usage import Scope


class Means(StrEnum):
    COVER = "cover"
    OVERLAY = "overlay"


class Grant(NamedTuple):
    scope: Scope
    pool: str  # a user's pool, never a cover pool
    means: Means | None  # None if the pool gets nothing, and `reason` then says why
    amount: float = 0  # $/h, or RIs. An overlay has no quantity, so all its pools draw on the same amount
    vcpus: int = 0  # the most that the cover pool may come to hold
    reason: str = ""
