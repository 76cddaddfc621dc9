"""Where commitments are read. A source is a folder here with a `connect` that returns a `Source`."""

from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Protocol

from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import InputError
from veneer.karpenter.pricing import Price
from veneer.savings.accounting.idle import History
from veneer.savings.commitments.usage import INSTANCES, PLANS, RESERVATIONS, Usage

# Called after each query with its `query_type`, its duration, and its count of results or None if it failed.
Observer = Callable[[str, float, int | None], None]


class NoRegionError(InputError):
    """Neither the settings nor the source can tell the region."""


class Source(Protocol):
    config: Config  # with `aws.region` filled in, if the source can learn it

    def read(self, instance_ids: Sequence[str] = ()) -> Usage:
        """Called every `reconcileInterval`. A failure is part of the reading: it makes figures unknown.

        Its census must answer for `instance_ids`, which this cluster has lately launched or disrupted.
        """

    def check(self) -> Iterable[Result]:
        """What `veneer doctor` says about this source."""


def connect(config: Config, observe: Observer = lambda *_: None) -> Source:
    """Only the source in use is imported, as each brings a slow library."""
    source: Source = import_module(f"{__name__}.{config.commitments.source}").connect(config, observe)
    return source


def history(config: Config, seconds: float, now: float) -> History:
    """How much of the Savings Plans was idle over the last `seconds`."""
    idle: History = import_module(f"{__name__}.{config.commitments.source}.history").idle(
        config, seconds, now
    )
    return idle


def prices(config: Config) -> list[Price]:
    """What Linux instances cost in the region now, if the source has a price list."""
    if config.commitments.source == "lumina":
        return []
    found: list[Price] = import_module(f"{__name__}.{config.commitments.source}").prices(config)
    return found


def stale_after(config: Config) -> dict[str, float]:
    """The age at which each data type is in doubt."""
    limits = config.commitments.stale_after
    return {PLANS: limits.savings_plans, RESERVATIONS: limits.reserved_instances, INSTANCES: limits.instances}
