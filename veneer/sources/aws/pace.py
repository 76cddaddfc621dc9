"""How long each of AWS's answers lasts. Most regions of most accounts are empty, and are asked rarely."""

import zlib

from veneer.config import Config
from veneer.savings.commitments.usage import INSTANCES, PLANS, RESERVATIONS
from veneer.sources import stale_after

# Karpenter draws on the same EC2 throttle. Just short of a minute is every second pass of a reconciler.
_USUAL = {INSTANCES: 55, PLANS: 900, RESERVATIONS: 900}
_QUIET = {INSTANCES: 720, RESERVATIONS: 3000}


class Pace:
    """In seconds. A lower `commitments.staleAfter` shortens each."""

    def __init__(self, config: Config) -> None:
        self._limits = stale_after(config)

    @property
    def of_publishing(self) -> float:
        """A minute: just over the time that instances last, so that each pass counts them again."""
        return min(60, 1.1 * self.usual(INSTANCES))

    def usual(self, data_type: str) -> float:
        return min(_USUAL[data_type], self._limits[data_type] / 4)

    def quiet(self, data_type: str, place: str) -> float:
        """It differs from place to place, so that they don't all fall due in the same pass.

        A cluster counts its own launches until they are stale, so its place is asked before then.
        """
        spread = 0.6 + 0.4 * zlib.crc32(place.encode()) / 2**32
        return spread * min(_QUIET[data_type], 0.8 * self._limits[data_type])
