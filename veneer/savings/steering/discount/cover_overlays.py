"""The overlays that draw running nodes into cover pools. Each is dear to Karpenter, so they are shared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from veneer.config import Config
from veneer.config.steering import MAX_WEIGHT
from veneer.karpenter import stamps
from veneer.karpenter.adjustment import compose, format_percent
from veneer.karpenter.labels import NODEPOOL, ON_DEMAND
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import Requirement, capacity_types
from veneer.preferences.annotations import PREFIX, valid_preferences
from veneer.preferences.overlays import content_of
from veneer.savings.steering.cover.pools import Cover

NAME = "cover-discount"
# Below any usual spot price. -100% would erase the order of types.
DISCOUNT = Decimal(-90)
_COMBINED = ", combined with the cover pools' discount"


def discounts(covers: Iterable[Cover], parents: Mapping[str, NodePool], config: Config) -> Iterator[Overlay]:
    """With cover.move nothing needs drawing in, so only the parents' preferences remain."""
    weight = config.overlays.weights.compute_savings_plan  # free, as the Compute overlay skips these pools
    discount = Decimal(0) if config.cover.move else DISCOUNT
    pools: dict[str, list[str]] = defaultdict(list)
    overlays = {
        NAME: _overlay(NAME, weight, (), DISCOUNT, "Draws nodes into cover pools, up to their limits.")
    }
    for cover in covers:
        if not cover.discounted:
            continue
        if discount:
            pools[NAME].append(cover.name)
        parent = parents.get(cover.parent)
        for wish in valid_preferences(parent) if parent and config.preferences.enabled else ():
            if ON_DEMAND in capacity_types(wish.matchers) and weight + wish.number <= MAX_WEIGHT:
                reason = f"Their parents' {PREFIX}{wish.number}{_COMBINED if discount else ''}."
                carried = _overlay(
                    "", weight + wish.number, wish.matchers, compose(wish.percent, discount), reason
                )
                name = f"cover-pref-{wish.number}-{stamps.digest(content_of(carried))}"
                overlays.setdefault(name, carried._replace(name=name))
                pools[name].append(cover.name)
    for name, members in pools.items():
        named = Requirement(NODEPOOL, "In", tuple(sorted(members)))
        yield overlays[name]._replace(requirements=(named, *overlays[name].requirements[1:]))


def _overlay(
    name: str, weight: int, matchers: tuple[Requirement, ...], percent: Decimal, reason: str
) -> Overlay:
    requirements = dict.fromkeys((Requirement(NODEPOOL, "In"), *matchers, stamps.ON_DEMAND_ONLY))
    return Overlay(
        name,
        weight,
        tuple(requirements),
        format_percent(percent),
        labels=stamps.own_labels(stamps.COVER),
        annotations={stamps.REASON: reason},
    )
