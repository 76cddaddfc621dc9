"""What Karpenter made of our overlays."""

from collections.abc import Collection

from veneer.karpenter.overlay import Overlay
from veneer.savings.steering.problems import Problem, overlay_subject

GATE_PATIENCE = 60  # seconds that Karpenter gets to look at a new overlay
GATE_REMEDY = "Set settings.featureGates.nodeOverlay=true in Karpenter's chart."
GATE_ADVICE = f"Karpenter has not evaluated it, so its NodeOverlay feature gate seems off. {GATE_REMEDY}"


def rejected(overlays: Collection[Overlay]) -> list[Overlay]:
    return [overlay for overlay in overlays if overlay.status.valid is False and overlay.ours]


def unevaluated(overlays: Collection[Overlay], now: float) -> list[Overlay]:
    overdue = now - GATE_PATIENCE
    return [o for o in overlays if not o.status.evaluated and o.status.created < overdue and o.ours]


def problems(refused: list[Overlay], ignored: list[Overlay]) -> list[Problem]:
    found = [
        Problem(
            overlay_subject(overlay),
            "Rejected",
            f"Karpenter rejected it: {overlay.status.message}. If that is a conflict, give the other overlay "
            f"a weight that isn't {overlay.weight}.",
        )
        for overlay in refused
    ]
    if ignored:  # one cause, so one report
        oldest = min(ignored, key=lambda overlay: (overlay.status.created, overlay.name))
        found.append(Problem(overlay_subject(oldest), "FeatureGateOff", GATE_ADVICE))
    return found
