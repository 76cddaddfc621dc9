"""Whether a commitment has enough room for an overlay, by the thresholds in the settings."""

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


def by_figures(target: Target, usage: Usage, has_overlay: bool, settings: Overlays) -> Decision:
    """For a commitment whose figures can be trusted."""
    balance = usage.balance(target)
    assert balance
    if target.kind is Kind.RESERVED:
        return _reservation(target, balance, usage)
    return _plan(target, balance, figures(target, usage), has_overlay, settings)


def figures(target: Target, usage: Usage) -> str:
    balance = usage.balance(target)
    assert balance
    if target.kind is Kind.RESERVED:
        return f"{round(balance.remaining, 2):g} of {balance.commitment:g} {target.instance_type} RIs spare"
    return (
        f"{balance.utilization:.1f}% used, ${balance.remaining:,.2f}/h of ${balance.commitment:,.2f}/h left"
    )


def _reservation(target: Target, balance: Balance, usage: Usage) -> Decision:
    owned = f"{balance.commitment:g} {target.instance_type} RIs"
    spare = figures(target, usage)
    zones = {zone for zone, part in usage.by_zone(target).items() if part and round(part.remaining, 6) >= 1}
    if not zones:
        reason = f"{spare}: no whole one" if round(balance.remaining, 2) > 0 else f"all {owned} are in use"
        return Decision(target, False, "no_capacity", reason)
    unknown = not usage.instances and usage.census.asked is not None
    shape = Shape(() if REGIONAL in zones else tuple(sorted(zones)), use_unknown=unknown)
    reason = f"owned, but its use is unknown: {usage.source} exports no instance series" if unknown else spare
    return Decision(target, True, "ri_available", reason, shape)


def _plan(target: Target, balance: Balance, figures: str, has_overlay: bool, settings: Overlays) -> Decision:
    used, threshold = balance.utilization, settings.utilization_threshold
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
