"""How a commitment's overlay is named and labelled, and how a stored one is recognized."""

import math
from collections.abc import Iterator, Sequence

from veneer.config import Config
from veneer.karpenter import labels, stamps
from veneer.karpenter.adjustment import format_percent
from veneer.karpenter.labels import AUTO_MODE, Provider
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.stamps import HELD_SINCE, REASON, USE_UNKNOWN
from veneer.savings.commitments.usage import COMPUTE, Kind, Target, family_plan, reservation
from veneer.savings.steering.discount.settling import explain
from veneer.savings.steering.discount.thresholds import Decision, Shape, settings_for
from veneer.savings.steering.records import SETTLED, is_record, record
from veneer.times import format_timestamp, parse_timestamp


def name_of(target: Target, config: Config) -> str:
    naming, region = config.overlays.naming, config.aws.region
    if target.kind is Kind.RESERVED:
        return f"{naming.reserved_instance_prefix}-{target.instance_type}-{region}"
    if target.kind is Kind.EC2_INSTANCE:
        return f"{naming.ec2_instance_savings_plan_prefix}-{target.family}-{region}"
    return f"{naming.compute_savings_plan_prefix}-global"


def record_name(target: Target, config: Config) -> str:
    return f"settled-{name_of(target, config)}"


def carrier_of(decision: Decision, config: Config) -> str:
    """The name of the overlay that holds a decision's state."""
    return (name_of if decision.exists else record_name)(decision.target, config)


def overlays_for(
    decision: Decision, config: Config, providers: Sequence[Provider], skipped: tuple[str, ...]
) -> Iterator[Overlay]:
    """A family's label differs between EC2 pools and Auto Mode's, so with both there is an overlay each."""
    target, state = decision.target, decision.settled
    if decision.exists:
        yield commitment_overlay(decision, config, providers[0], skipped)
        if target.kind is Kind.EC2_INSTANCE and len(providers) > 1:
            second = commitment_overlay(decision, config, AUTO_MODE, skipped)
            yield second._replace(name=f"{second.name}-auto")
    elif state:
        kept = record(
            record_name(target, config), {REASON: f"{target}: {explain(state)}.", SETTLED: state.encode()}
        )
        yield kept._replace(labels=_labels(target, config) | dict(kept.labels))


def commitment_overlay(
    decision: Decision, config: Config, provider: Provider, skipped: tuple[str, ...]
) -> Overlay:
    """`skipped` are the pools that it must leave alone."""
    target, shape, state, settings = decision.target, decision.shape, decision.settled, config.overlays
    scope = {
        Kind.RESERVED: (labels.INSTANCE_TYPE, "In", (target.instance_type,)),
        Kind.EC2_INSTANCE: (provider.keys[labels.FAMILY], "In", (target.family,)),
        Kind.COMPUTE: (labels.NODEPOOL, "In", settings.compute_savings_plan.node_pool_selector.names),
    }[target.kind]
    limits = (
        scope,
        (labels.ZONE, "In", shape.zones),
        (labels.NODEPOOL, "In", shape.pools),
        (
            labels.NODEPOOL,
            "NotIn",
            tuple(sorted({*skipped, *state.pools})) if state and not state.on else skipped,
        ),
    )
    weights = settings.weights
    reason = f"{target} have unused capacity."
    if shape.use_unknown:
        reason = f"{target} are owned; their use is unknown, because Lumina exports no instance series."
    overlay = Overlay(
        name_of(target, config),
        {
            Kind.RESERVED: weights.reserved_instance,
            Kind.EC2_INSTANCE: weights.ec2_instance_savings_plan,
            Kind.COMPUTE: weights.compute_savings_plan,
        }[target.kind],
        (stamps.ON_DEMAND_ONLY, *(Requirement(key, op, values) for key, op, values in limits if values)),
        format_percent(settings_for(target.kind, settings).price_adjustment),
        labels=_labels(target, config),
        annotations=stamps.filled(
            (REASON, f"{target}: {explain(state)}." if state else reason),
            (HELD_SINCE, format_timestamp(math.floor(shape.held_since)) if shape.held_since else ""),
            (USE_UNKNOWN, "true" if shape.use_unknown else ""),
            (SETTLED, state.encode() if state else ""),
        ),
    )
    return stamps.disabled(overlay) if settings.disabled else overlay


def _labels(target: Target, config: Config) -> dict[str, str]:
    return stamps.own_labels(stamps.COMMITMENT) | stamps.filled(
        (stamps.CAPACITY_TYPE, target.kind.value),
        (stamps.FAMILY, target.family),
        (stamps.INSTANCE_TYPE, target.instance_type),
        (stamps.REGION, config.aws.region if target.family else ""),
    )


def target_of(overlay: Overlay, records: bool = False) -> Target | None:
    """The commitment behind one of our overlays, or one of the Go Veneer's. Or, if asked, behind a record."""
    other = overlay.labels.get(stamps.TYPE) in (stamps.PREFERENCE, stamps.COVER)
    if other or not overlay.ours or is_record(overlay) != records:
        return None
    # Labels say it; where they are missing, the requirements do.
    required = {r.key.partition("/")[2]: r.values[0] for r in overlay.requirements if r.operator == "In"}
    if instance_type := overlay.labels.get(stamps.INSTANCE_TYPE) or required.get(labels.TYPE):
        return reservation(instance_type)
    if family := overlay.labels.get(stamps.FAMILY) or required.get(labels.FAMILY):
        return family_plan(family)
    return COMPUTE if overlay.labels.get(stamps.CAPACITY_TYPE) == Kind.COMPUTE else None


def shape_of(overlay: Overlay) -> Shape:
    zones = [z for r in overlay.requirements if r.key == labels.ZONE and r.operator == "In" for z in r.values]
    notes = overlay.annotations
    pools = overlay.pool_names if SETTLED in notes else ()
    return Shape(tuple(zones), USE_UNKNOWN in notes, parse_timestamp(notes.get(HELD_SINCE)), pools)
