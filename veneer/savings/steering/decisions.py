"""Whether one commitment should have an overlay now."""

from typing import NamedTuple

from veneer.config.steering import Commitment, Overlays
from veneer.savings.commitments.usage import REGIONAL, Balance, Kind, Target, Usage, open_zones
from veneer.times import format_duration


class Shape(NamedTuple):
    """What an overlay says about a commitment, beyond the settings."""

    zones: tuple[str, ...] = ()  # if its RIs are all zonal
    use_unknown: bool = False
    held_since: float | None = None
    left_out: str = ""  # a zone; see damping.py


class Decision(NamedTuple):
    target: Target
    exists: bool
    code: str  # the `reason` label of veneer_decision_total
    reason: str  # for people, with the figures
    shape: Shape = Shape()


def settings_for(kind: Kind, settings: Overlays) -> Commitment:
    return {
        Kind.RESERVED: settings.reserved_instance,
        Kind.EC2_INSTANCE: settings.ec2_instance_savings_plan,
        Kind.COMPUTE: settings.compute_savings_plan,
    }[kind]


def decide(
    target: Target, usage: Usage | None, current: Shape | None, settings: Overlays, now: float
) -> Decision:
    """`current` is the overlay that the commitment has; `usage` is None until Lumina has been asked."""
    if not settings_for(target.kind, settings).enabled:
        return Decision(target, False, "disabled", "this kind of commitment is switched off")
    if usage is None:
        return Decision(
            target, current is not None, "not_read", "commitments were not read", current or Shape()
        )
    balance = usage.balance(target)
    doubt = usage.doubt(target.kind, now)
    if not doubt and not usage.owns(target) and target.kind not in usage.partial:
        code = "ri_not_found" if target.kind is Kind.RESERVED else "no_capacity"
        return Decision(target, False, code, "the commitment is gone")
    if doubt or balance is None or not usage.owns(target):
        return _hold(target, doubt or "Lumina's figures for it are incomplete", current, settings, now)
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
    zones = open_zones(
        usage.reserved_zones[target.instance_type], usage.unreserved.get(target.instance_type, {})
    )
    if round(balance.remaining, 6) <= 0:
        return Decision(
            target, False, "no_capacity", f"all {balance.commitment:g} {target.family} RIs are in use"
        )
    if not zones:
        return Decision(
            target, False, "no_capacity", "instances of this type run without RI cover, so none is spare"
        )
    shape = Shape(tuple(sorted(zones - {REGIONAL})), use_unknown=not usage.instances)
    if shape.use_unknown:
        reason = "owned, but its use is unknown: Lumina exports no instance series"
    else:
        reason = f"{balance.remaining:g} of {balance.commitment:g} {target.family} RIs spare"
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
