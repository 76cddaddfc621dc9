"""How Veneer's overlays are named and labelled, and how a stored one is recognized."""

import hashlib
import math
from decimal import Decimal

from veneer.config import Config
from veneer.karpenter import labels
from veneer.karpenter.adjustment import compose, format_percent
from veneer.karpenter.labels import MAX_VALUE_LENGTH, Provider
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import MANAGED_BY, Overlay, Owner
from veneer.karpenter.requirements import Requirement
from veneer.preferences.annotations import PREFIX, Preference
from veneer.savings.commitments.usage import COMPUTE, Kind, Target, family_plan, reservation
from veneer.savings.steering.decisions import Decision, Shape, settings_for
from veneer.times import format_timestamp, parse_timestamp

TYPE = "veneer.io/type"
CAPACITY_TYPE = "veneer.io/capacity-type"
FAMILY = "veneer.io/instance-family"
INSTANCE_TYPE = "veneer.io/instance-type"
REGION = "veneer.io/region"
SOURCE_POOL = "veneer.io/source-nodepool"
NUMBER = "veneer.io/preference-number"
DISABLED = "veneer.io/disabled"

# Annotations hold no figures, so that a steady state needs no writes.
REASON = "veneer.io/reason"
HELD_SINCE = "veneer.io/held-since"
LEFT_OUT = "veneer.io/damped-zone"

_ON_DEMAND = Requirement(labels.CAPACITY_TYPE, "In", (labels.ON_DEMAND,))
_USE_UNKNOWN = "are owned; their use is unknown, because Lumina exports no instance series"
_MAX_POOL_IN_NAME = 253 - len("pref--10000-compute-sp")


def name_of(target: Target, config: Config) -> str:
    naming, region = config.overlays.naming, config.aws.region
    if target.kind is Kind.RESERVED:
        return f"{naming.reserved_instance_prefix}-{target.instance_type}-{region}"
    if target.kind is Kind.EC2_INSTANCE:
        return f"{naming.ec2_instance_savings_plan_prefix}-{target.family}-{region}"
    return f"{naming.compute_savings_plan_prefix}-global"


def commitment_overlay(
    decision: Decision, config: Config, provider: Provider, skipped: tuple[str, ...]
) -> Overlay:
    """`skipped` are the pools that no commitment reprices."""
    target, shape, settings = decision.target, decision.shape, config.overlays
    scope = {
        Kind.RESERVED: (labels.INSTANCE_TYPE, "In", (target.instance_type,)),
        Kind.EC2_INSTANCE: (provider.keys[labels.FAMILY], "In", (target.family,)),
        Kind.COMPUTE: (labels.NODEPOOL, "In", settings.compute_savings_plan.node_pool_selector.names),
    }[target.kind]
    limits = (
        scope,
        (labels.ZONE, "In", shape.zones),
        (labels.ZONE, "NotIn", (shape.left_out,) if shape.left_out else ()),
        (labels.NODEPOOL, "NotIn", skipped),
    )
    weights = settings.weights
    overlay = Overlay(
        name_of(target, config),
        {
            Kind.RESERVED: weights.reserved_instance,
            Kind.EC2_INSTANCE: weights.ec2_instance_savings_plan,
            Kind.COMPUTE: weights.compute_savings_plan,
        }[target.kind],
        (_ON_DEMAND, *(Requirement(*limit) for limit in limits if limit[2])),
        format_percent(settings_for(target.kind, settings).price_adjustment),
        labels=_filled(
            (MANAGED_BY, "veneer"),
            (TYPE, "cost-aware"),
            (CAPACITY_TYPE, target.kind.value),
            (FAMILY, target.family),
            (INSTANCE_TYPE, target.instance_type),
            (REGION, config.aws.region if target.family else ""),
        ),
        annotations=_filled(
            (REASON, f"{target} {_USE_UNKNOWN if shape.use_unknown else 'have unused capacity'}."),
            (HELD_SINCE, format_timestamp(math.floor(shape.held_since)) if shape.held_since else ""),
            (LEFT_OUT, shape.left_out),
        ),
    )
    return _disabled(overlay) if settings.disabled else overlay


def preference_overlay(pool: NodePool, preference: Preference, disabled: bool) -> Overlay:
    overlay = Overlay(
        f"pref-{_shortened(pool.name, _MAX_POOL_IN_NAME)}-{preference.number}",
        preference.number,
        (Requirement(labels.NODEPOOL, "In", (pool.name,)), *preference.matchers),
        format_percent(preference.percent),
        labels={
            MANAGED_BY: "veneer",
            TYPE: "preference",
            SOURCE_POOL: _shortened(pool.name, MAX_VALUE_LENGTH),
            NUMBER: str(preference.number),
        },
        annotations={REASON: f"NodePool {pool.name} has {PREFIX}{preference.number}."},
        owner=Owner(pool.name, pool.uid),
    )
    return _disabled(overlay) if disabled else overlay


def composed_overlay(
    plain: Overlay, preference: Preference, compute_weight: int, discount: Decimal
) -> Overlay:
    """A preference as it must be while the Compute overlay hides it: overlays don't stack."""
    reason = f"{plain.annotations[REASON]} This is it combined with the Compute Savings Plan discount."
    return plain._replace(
        name=f"{plain.name}-compute-sp",
        weight=compute_weight + preference.number,
        requirements=tuple(dict.fromkeys((*plain.requirements, _ON_DEMAND))),
        price_adjustment=format_percent(compose(preference.percent, discount)),
        annotations={REASON: reason},
    )


def is_composed(overlay: Overlay) -> bool:
    return overlay.labels.get(NUMBER, str(overlay.weight)) != str(overlay.weight)


def target_of(overlay: Overlay) -> Target | None:
    """The commitment behind one of our overlays, or one of the Go Veneer's."""
    if not overlay.ours or overlay.labels.get(TYPE) == "preference":
        return None
    # Labels say it; where they are missing, the requirements do.
    required = {r.key.partition("/")[2]: r.values[0] for r in overlay.requirements if r.operator == "In"}
    if instance_type := overlay.labels.get(INSTANCE_TYPE) or required.get(labels.TYPE):
        return reservation(instance_type)
    if family := overlay.labels.get(FAMILY) or required.get(labels.FAMILY):
        return family_plan(family)
    return COMPUTE if overlay.labels.get(CAPACITY_TYPE) == Kind.COMPUTE else None


def shape_of(overlay: Overlay) -> Shape:
    zones = [z for r in overlay.requirements if r[:2] == (labels.ZONE, "In") for z in r.values]
    notes = overlay.annotations
    use_unknown = _USE_UNKNOWN in notes.get(REASON, "")
    return Shape(tuple(zones), use_unknown, parse_timestamp(notes.get(HELD_SINCE)), notes.get(LEFT_OUT, ""))


def _filled(*pairs: tuple[str, str]) -> dict[str, str]:
    return {key: value for key, value in pairs if value}


def _disabled(overlay: Overlay) -> Overlay:
    return overlay._replace(
        labels={**overlay.labels, DISABLED: "true"},
        requirements=(*overlay.requirements, Requirement(DISABLED, "In", ("true",))),
    )


def _shortened(name: str, limit: int) -> str:
    if len(name) <= limit:
        return name
    return f"{name[: limit - 9].rstrip('.-')}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
