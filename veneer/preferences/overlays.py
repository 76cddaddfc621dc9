"""The overlays of preferences: a pool's own, shared between pools, and carried over a discount."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal

from veneer.karpenter import stamps
from veneer.karpenter.adjustment import compose, format_percent
from veneer.karpenter.labels import MAX_VALUE_LENGTH, NODEPOOL, SOURCE_POOL
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay, Owner
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.stamps import NUMBER, REASON
from veneer.preferences.annotations import PREFIX, Preference

_COMPOSED = "-compute-sp"
_COMBINED = " This is it combined with the Compute Savings Plan discount."
_MAX_POOL_IN_NAME = 253 - len(f"pref--10000{_COMPOSED}")


def preference_overlay(pool: NodePool, preference: Preference, disabled: bool) -> Overlay:
    overlay = Overlay(
        f"pref-{_shortened(pool.name, _MAX_POOL_IN_NAME)}-{preference.number}",
        preference.number,
        (Requirement(NODEPOOL, "In", (pool.name,)), *preference.matchers),
        format_percent(preference.percent),
        labels=stamps.own_labels(stamps.PREFERENCE)
        | {SOURCE_POOL: _shortened(pool.name, MAX_VALUE_LENGTH), NUMBER: str(preference.number)},
        annotations={REASON: f"NodePool {pool.name} has {PREFIX}{preference.number}."},
        owner=Owner(pool.name, pool.uid),
    )
    return stamps.disabled(overlay) if disabled else overlay


def composed_overlay(
    plain: Overlay, preference: Preference, compute_weight: int, discount: Decimal
) -> Overlay:
    """A preference as it must be while the Compute overlay hides it: overlays don't stack."""
    return plain._replace(
        name=plain.name + _COMPOSED,
        weight=compute_weight + preference.number,
        requirements=tuple(dict.fromkeys((*plain.requirements, stamps.ON_DEMAND_ONLY))),
        price_adjustment=format_percent(compose(preference.percent, discount)),
        annotations={REASON: plain.annotations[REASON] + _COMBINED},
    )


def is_composed(overlay: Overlay) -> bool:
    return overlay.labels.get(NUMBER, str(overlay.weight)) != str(overlay.weight)


def merged(overlays: Iterable[Overlay]) -> Iterator[Overlay]:
    """One overlay for all the pools whose own would differ only in the pool's name.

    It is named by what it says, so a pool that joins or leaves changes no name. It has no owner, as no one
    pool's deletion ends it.
    """
    groups: dict[str, list[Overlay]] = defaultdict(list)
    for overlay in overlays:
        if len(overlay.pool_names[0]) > MAX_VALUE_LENGTH:  # Karpenter would refuse it for the others too
            yield overlay
        else:
            groups[content_of(overlay)].append(overlay)
    for content, group in groups.items():
        first = min(group, key=lambda overlay: overlay.name)
        number, composed = first.labels[NUMBER], is_composed(first)
        pools = Requirement(NODEPOOL, "In", tuple(sorted(overlay.pool_names[0] for overlay in group)))
        yield first._replace(
            name=f"prefs-{number}-{stamps.digest(content)}{_COMPOSED * composed}",
            requirements=(pools, *first.requirements[1:]),
            labels={key: value for key, value in first.labels.items() if key != SOURCE_POOL},
            annotations={
                REASON: f"The NodePools that it names share {PREFIX}{number}.{_COMBINED * composed}"
            },
            owner=None,
        )


def content_of(overlay: Overlay) -> str:
    """All that an overlay says but its pools, whatever the order in which it was typed."""
    terms = {
        (r.key, r.operator, *sorted(r.values)) for r in overlay.requirements[1:] if r.key != stamps.DISABLED
    }
    return repr((overlay.weight, overlay.price_adjustment, sorted(terms)))


def _shortened(name: str, limit: int) -> str:
    return name if len(name) <= limit else f"{name[: limit - 9].rstrip('.-')}-{stamps.digest(name)}"
