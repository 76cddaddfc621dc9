"""Which Savings Plan would have cost the least over a history, and how safe it is to buy."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from veneer.savings.accounting.demand import UNKNOWN_FAMILY, Family, Load, PastUse, added
from veneer.savings.accounting.held import Held
from veneer.savings.accounting.shares import Share, Shares
from veneer.savings.commitments.usage import COMPUTE, Target, family_plan

_WEEK = 7 * 24
HOURS_TO_TEST = 2 * _WEEK  # use follows the week, so both the fit and the test need one
_LEAST_COMMITMENT = 0.001  # $/h. AWS sells nothing smaller


class Backtest(NamedTuple):
    """The same advice drawn from the older hours alone, and tried on the newer."""

    fitted_hours: int
    tested_hours: int
    covers: float
    utilization: float | None
    saving: float  # $/h
    best_saving: float  # $/h, of the size that hindsight would choose


class Advice(NamedTuple):
    target: Target
    covers: float  # $/h of list price
    rate: Share
    spot: Share
    load: Load  # the use that the commitments already held leave unpaid
    may_fall: float | None  # the share of demand that can go before it loses money
    backtest: Backtest | None

    @property
    def commitment(self) -> float:
        return self.covers * self.rate.value

    @property
    def utilization(self) -> float | None:
        return self.load.utilization(self.covers)

    @property
    def saving(self) -> float:
        return self.load.saving(self.covers, self.rate.value, self.spot.value)

    def cost(self, covers: float) -> float:
        return self.load.cost(covers, self.rate.value, self.spot.value)


def advice_for(past: PastUse, held: Held, shares: Shares) -> list[Advice]:
    """A Compute plan, and then the family plans that could be bought instead of it."""
    loads = _with_released(past, held.released)
    found = [_advise(None, loads, held, shares)]
    named = [family for family in loads if family.here and family != UNKNOWN_FAMILY]
    for family in sorted(named, key=lambda each: -sum(loads[each].on_demand)):
        if (advice := _advise(family, loads, held, shares)).covers:
            found.append(advice)
            # This plan frees some of the Compute plans for other families, so the next one gains less.
            covered = held.families.get(family, 0) + advice.covers
            held = held._replace(families={**held.families, family: covered})
    return found


def cautions(past: PastUse, advice: Sequence[Advice]) -> Iterator[str]:
    if len(past.hours) < HOURS_TO_TEST:
        yield (
            f"The history is too short to back-test: it has {len(past.hours):,} hours, and a test needs "
            f"{HOURS_TO_TEST}. Wait for more before you buy."
        )
    for each in advice:
        if each.covers and each.backtest and each.backtest.saving < 0:
            yield (
                f"In the back-test the {each.target} lost money, as demand fell. "
                "If it stays low, use --since to leave out the older hours."
            )


def _with_released(past: PastUse, released: Mapping[Family, float]) -> dict[Family, Load]:
    nothing = [0.0] * len(past.hours)
    loads = dict(past.loads) or {UNKNOWN_FAMILY: Load(nothing, nothing)}
    for family, dollars in released.items():
        load = loads.get(family, Load(nothing, nothing))
        loads[family] = load._replace(on_demand=[each + dollars for each in load.on_demand])
    return loads


def _advise(family: Family | None, loads: Mapping[Family, Load], held: Held, shares: Shares) -> Advice:
    target = family_plan(family.name) if family else COMPUTE
    rate, spot, load = shares.of_new(target), shares.spot, _open_to(family, loads, held)
    covers = load.best_cover(rate.value, spot.value)
    if covers * rate.value < _LEAST_COMMITMENT:
        return Advice(target, 0.0, rate, spot, load, None, None)

    def loses_after(percent: int) -> bool:
        # Halving the demand has the same effect as doubling every commitment, which is quicker to compute.
        larger = 100 / (100 - percent)
        left = _open_to(family, loads, held, larger)
        return left.saving(covers * larger, rate.value, spot.value) < -1e-9

    may_fall = bisect_left(range(1, 100), True, key=loses_after) / 100
    return Advice(target, covers, rate, spot, load, may_fall, _backtest(load, rate.value, spot.value))


def _open_to(family: Family | None, loads: Mapping[Family, Load], held: Held, scale: float = 1) -> Load:
    """The use that a new plan for this family, or a new Compute plan, would take off the bill."""

    def after_family_plans(each: Family) -> Load:
        return loads[each].beyond(scale * held.families.get(each, 0))

    if family and not held.compute:
        return after_family_plans(family)
    unpaid = added(map(after_family_plans, loads)).beyond(scale * held.compute)
    if not family:
        return unpaid
    # A new family plan takes over use that a Compute plan pays for today. That saves money only as far as
    # other use is still unpaid, and can take its place in the Compute plan.
    own = after_family_plans(family)
    on_demand = list(map(min, own.on_demand, unpaid.on_demand))
    in_all = map(min, map(sum, zip(*own, strict=True)), map(sum, zip(*unpaid, strict=True)))
    return Load(on_demand, [whole - part for whole, part in zip(in_all, on_demand, strict=True)])


def _backtest(load: Load, rate: float, spot: float) -> Backtest | None:
    if (hours := len(load.on_demand)) < HOURS_TO_TEST:
        return None
    tested = max(1, hours // 3 // _WEEK) * _WEEK
    older, newer = load.part(slice(-tested)), load.part(slice(-tested, None))
    covers = older.best_cover(rate, spot)
    return Backtest(
        hours - tested,
        tested,
        covers,
        newer.utilization(covers),
        newer.saving(covers, rate, spot),
        newer.saving(newer.best_cover(rate, spot), rate, spot),
    )
