"""Whether one commitment should have an overlay now."""

from typing import NamedTuple

from veneer.config.steering import Commitment, Overlays
from veneer.savings.commitments.usage import REGIONAL, Balance, Kind, Target, Usage
from veneer.savings.steering.records import Settled
from veneer.times import format_duration


class Shape(NamedTuple):
    """What an overlay says about a commitment, beyond the settings."""

    zones: tuple[str, ...] = ()  # if its spare RIs are all zonal
    use_unknown: bool = False
    held_since: float | None = None
    pools: tuple[str, ...] = ()  # if it is only for those where it ends a loop

    @property
    def left_out(self) -> str:
        """Programs written for the first release read this. No overlay leaves a zone out any more."""
        return ""


class Decision(NamedTuple):
    target: Target
    exists: bool
    code: str  # the `reason` label of veneer_decision_total
    reason: str  # for people, with the figures
    shape: Shape = Shape()
    settled: Settled | None = None


HAS_ROOM = ("capacity_available", "ri_available")
USED_UP = ("utilization_above_threshold", "no_capacity", "within_hysteresis", "share_used")


def settings_for(kind: Kind, settings: Overlays) -> Commitment:
    return {
        Kind.RESERVED: settings.reserved_instance,
        Kind.EC2_INSTANCE: settings.ec2_instance_savings_plan,
        Kind.COMPUTE: settings.compute_savings_plan,
    }[kind]


def decide(
    target: Target, usage: Usage | None, current: Shape | None, settings: Overlays, now: float
) -> Decision:
    """`current` is the overlay that the commitment has; `usage` is None until the source has been asked."""
    if not settings_for(target.kind, settings).enabled:
        return Decision(target, False, "disabled", "this kind of commitment is switched off")
    if usage is None:
        return Decision(
            target, current is not None, "not_read", "commitments were not read", current or Shape()
        )
    if usage.is_gone(target, now):
        code = "ri_not_found" if target.kind is Kind.RESERVED else "no_capacity"
        return Decision(target, False, code, "the commitment is gone")
    doubt, balance = usage.doubt_about(target, now), usage.balance(target)
    if doubt or balance is None:
        return _hold(target, doubt, current, settings, now)
    if target.kind is Kind.RESERVED:
        return _reservation(target, balance, usage)
    return _plan(target, balance, current is not None, settings)


def _hold(target: Target, doubt: str, current: Shape | None, settings: Overlays, now: float) -> Decision:
    """Unknown is not zero, but no discount may outlive its commitment for long."""
    if current is None:
        return Decision(target, False, "data_unknown", doubt)
    since = min(now, current.held_since or now)
    if (left := since + settings.stale_grace - now) <= 0:
        return Decision(target, False, "data_unknown", f"withdrawn after staleGrace: {doubt}")
    reason = f"held for another {format_duration(left)}: {doubt}"
    return Decision(target, True, "data_unknown", reason, current._replace(held_since=since))


def _reservation(target: Target, balance: Balance, usage: Usage) -> Decision:
    owned = f"{balance.commitment:g} {target.instance_type} RIs"
    spare = f"{round(balance.remaining, 2):g} of {owned} spare"
    zones = {zone for zone, part in usage.by_zone(target).items() if part and round(part.remaining, 6) >= 1}
    if not zones:
        reason = f"{spare}: no whole one" if round(balance.remaining, 2) > 0 else f"all {owned} are in use"
        return Decision(target, False, "no_capacity", reason)
    unknown = not usage.instances and usage.census.asked is not None
    shape = Shape(() if REGIONAL in zones else tuple(sorted(zones)), use_unknown=unknown)
    reason = f"owned, but its use is unknown: {usage.source} exports no instance series" if unknown else spare
    return Decision(target, True, "ri_available", reason, shape)


def _plan(target: Target, balance: Balance, has_overlay: bool, settings: Overlays) -> Decision:
    used, threshold = balance.utilization, settings.utilization_threshold
    figures = f"{used:.1f}% used, ${balance.remaining:,.2f}/h of ${balance.commitment:,.2f}/h left"
    floor = settings.compute_savings_plan.min_remaining_capacity_dollars
    if used >= threshold:
        return Decision(
            target, False, "utilization_above_threshold", f"{figures}: the threshold is {threshold:g}%"
        )
    if target.kind is Kind.COMPUTE and balance.remaining < floor:
        advice = "Lower minRemainingCapacityDollars, or use the `fill` preset"
        return Decision(target, False, "below_floor", f"{figures}: under the ${floor:g} floor. {advice}")
    if not has_overlay and used >= (start := round(threshold - settings.hysteresis, 6)):
        return Decision(target, False, "within_hysteresis", f"{figures}: an overlay starts below {start:g}%")
    return Decision(target, True, "capacity_available", figures)


def after_waiting(decision: Decision, eligible_since: float, settings: Overlays, now: float) -> Decision:
    """A new Compute overlay waits until its headroom has lasted."""
    left = eligible_since + settings.compute_savings_plan.min_below_threshold_duration - now
    if left <= 0:
        return decision
    return decision._replace(
        exists=False, code="waiting", reason=f"{decision.reason}: waiting {format_duration(left)}"
    )
