"""Things that a user should hear about, each tied to the object where they would look."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from veneer.config.steering import COMPOSED_NUMBERS, MAX_WEIGHT, Weights
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import Unreadable


class Subject(NamedTuple):
    kind: str
    name: str
    uid: str = ""


class Problem(NamedTuple):
    subject: Subject | None  # None for a problem with the settings
    reason: str  # as in an Event
    message: str


def pool_subject(pool: NodePool) -> Subject:
    return Subject("NodePool", pool.name, pool.uid)


def overlay_subject(overlay: Overlay) -> Subject:
    return Subject("NodeOverlay", overlay.name, overlay.status.uid)


def unreadable(item: Unreadable) -> Problem:
    message = f"It can't be read, so it is passed over: {item.problem}."
    return Problem(Subject(item.kind, item.name, item.uid), "Unreadable", message)


def room_for_composed(weights: Weights) -> bool:
    """Composed overlays need the nine weights above the Compute overlay's, which is above the plain ones."""
    others = {weights.ec2_instance_savings_plan, weights.reserved_instance}
    fits = max(COMPOSED_NUMBERS) < weights.compute_savings_plan and max(weights.composed) <= MAX_WEIGHT
    return fits and not others & set(weights.composed)


def weight_problems(weights: Weights) -> Iterator[Problem]:
    if not room_for_composed(weights):
        yield Problem(
            None,
            "NoRoomForPreferences",
            "overlays.weights leave no room for preferences under the Compute overlay, so it hides them. "
            f"Give computeSavingsPlan a weight from 10 to {MAX_WEIGHT - 9}, and keep the nine above it free.",
        )
    if len(set(weights.own)) < len(weights.own):
        message = (
            "overlays.weights gives two kinds the same weight, so Karpenter may drop one. Make them differ."
        )
        yield Problem(None, "WeightConflict", message)


def preference_conflicts(
    preferences: Iterable[tuple[NodePool, Overlay]], rivals: Iterable[Overlay], catalog: Catalog
) -> Iterator[Problem]:
    """Stored preferences that share both a weight and an offering with one of the rivals."""
    by_weight: dict[int, list[Overlay]] = defaultdict(list)
    for rival in rivals:
        by_weight[rival.weight].append(rival)
    for pool, overlay in preferences:
        for rival in by_weight.get(overlay.weight, ()):
            ours = rival.owner is None or rival.owner == overlay.owner
            if ours and overlay.coverage(pool, catalog).overlaps(rival.coverage(pool, catalog)):
                message = f"{overlay.name} conflicts with {rival.name}: both have weight {overlay.weight}"
                yield Problem(pool_subject(pool), "WeightConflict", f"{message}. Renumber the preference.")
                break
