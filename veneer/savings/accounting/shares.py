"""What plans and spot cost, as shares of list price, for the types that are used."""

from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.draw import PLAN_SHARE_OF_LIST
from veneer.savings.commitments.usage import Kind, Sku, Target, Usage

# Where AWS's own prices aren't known, assume these: a one-year plan with nothing up front, and spot.
_USUAL = {Kind.COMPUTE: PLAN_SHARE_OF_LIST, Kind.EC2_INSTANCE: 0.63}
_USUAL_SPOT = 0.38

Offers = Mapping[Kind, Mapping[str, float]]  # the $/h that a new plan would charge, by type


class Share(NamedTuple):
    value: float
    origin: str


class Given(NamedTuple):
    """The shares that the user gave as flags. Each replaces whatever the source knows."""

    rate: float | None = None
    family_rate: float | None = None
    spot: float | None = None


class Shares:
    """`mix` says how much each type was used, so that a mean share counts the common types most."""

    def __init__(
        self, given: Given, offers: Offers, usage: Usage, prices: Valuation, mix: Mapping[str, float]
    ) -> None:
        self._given, self._offers, self._usage, self._prices, self._mix = given, offers, usage, prices, mix

    @property
    def spot(self) -> Share:
        if self._given.spot is not None:
            return Share(self._given.spot, "as given")
        if not self._prices.spot_share:
            return Share(_USUAL_SPOT, "assumed")
        share = self._mean(self._mix, self._prices.spot) or self._prices.spot_share
        return Share(min(1, share), "by today's prices")

    def of_new(self, target: Target) -> Share:
        if given := (target.family and self._given.family_rate) or self._given.rate:
            return Share(given, "as given")
        if offered := self._of(target, self._offers.get(target.kind, {})):
            return Share(offered, "AWS's offer for one year with nothing up front")
        if held := self._of_own(target):
            return Share(held, "like the plans that you hold")
        return Share(_USUAL[target.kind], "assumed")

    def of_held(self, target: Target) -> float:
        return self._of_own(target) or self.of_new(target).value

    def _of_own(self, target: Target) -> float | None:
        known = self._usage.rates.get(target, {})
        return self._of(target, {s.instance_type: r for s, r in known.items() if s == Sku(s.instance_type)})

    def _of(self, target: Target, rates: Mapping[str, float]) -> float | None:
        names = [name for name in rates if target.family in ("", family_of(name))]
        return self._mean([name for name in names if self._mix.get(name)] or names, rates.__getitem__)

    def _mean(self, names: Iterable[str], price: Callable[[str], float]) -> float | None:
        shares = {name: price(name) / self._prices.listed(name) for name in names}
        return fmean(shares.values(), [self._mix.get(name) or 1 for name in shares]) if shares else None


def typical_types(mix: Mapping[str, float], usage: Usage) -> list[str]:
    """The types whose rates we ask AWS for.

    Those that ran in the past are best. A usage file names none, so fall back on those that run now.
    """
    running = {group.instance_type for group in usage.instances}
    return sorted(mix or running or ("c6i.large", "m6i.large", "r6i.large"))
