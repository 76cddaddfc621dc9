"""The labels and annotations on what Veneer writes."""

import hashlib

from veneer.karpenter import labels
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import Requirement

TYPE = "veneer.io/type"
CAPACITY_TYPE = "veneer.io/capacity-type"
FAMILY = "veneer.io/instance-family"
INSTANCE_TYPE = "veneer.io/instance-type"
REGION = "veneer.io/region"
NUMBER = "veneer.io/preference-number"
DISABLED = "veneer.io/disabled"

# The values of TYPE.
COMMITMENT, PREFERENCE, COVER, RECORD = "cost-aware", "preference", "cover", "record"

# Annotations hold no live figures, so that a steady state needs no writes.
REASON = "veneer.io/reason"
HELD_SINCE = "veneer.io/held-since"
USE_UNKNOWN = "veneer.io/use-unknown"

ON_DEMAND_ONLY = Requirement(labels.CAPACITY_TYPE, "In", (labels.ON_DEMAND,))


def own_labels(kind: str) -> dict[str, str]:
    return {labels.MANAGED_BY: "veneer", TYPE: kind}


def filled(*pairs: tuple[str, str]) -> dict[str, str]:
    return {key: value for key, value in pairs if value}


def disabled(overlay: Overlay) -> Overlay:
    """With a requirement that no node meets."""
    return overlay._replace(
        labels={**overlay.labels, DISABLED: "true"},
        requirements=(*overlay.requirements, Requirement(DISABLED, "In", ("true",))),
    )


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
