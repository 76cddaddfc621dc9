"""Where overlays do less, or more, than they seem to."""

import math
from collections.abc import Iterator

from veneer.explain.explanation import Explanation, FirstNode
from veneer.explain.wording import dollars
from veneer.karpenter.labels import CPU, ON_DEMAND, SPOT, TYPE
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.stamps import NUMBER
from veneer.preferences.overlays import is_composed
from veneer.savings.commitments.usage import COMPUTE, Kind, Target
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.scheduling.repricing import Offering, Repricing
from veneer.text import count, some

_WORTH_A_WARNING = 3  # times the cheapest candidate. The spot filter lets about that much through
_SETTINGS = {
    Kind.RESERVED: "reservedInstance",
    Kind.EC2_INSTANCE: "ec2InstanceSavingsPlan",
    Kind.COMPUTE: "computeSavingsPlan",
}


def _commitment(overlay: Overlay | None) -> Target | None:
    if overlay is None or not overlay.ours:
        return None
    return COMPUTE if is_composed(overlay) else target_of(overlay)


def discounts_that_lose_to_spot(explanation: Explanation, first: FirstNode) -> Iterator[str]:
    """One note for each kind of commitment, about its cheapest offering."""
    if first.selection.capacity_type != SPOT:
        return
    spot = first.selection.candidates[0]
    overlays = {target_of(overlay): overlay for overlay in explanation.overlays}
    cheapest: dict[Kind, tuple[Target, Offering]] = {}
    for offering in first.selection.contenders:
        target = _commitment(offering.overlay)
        if target and target in overlays:
            cheapest.setdefault(target.kind, (target, offering))
    for target, offering in cheapest.values():
        lead = f"{target} have headroom, but {overlays[target].price_adjustment} can't beat spot"
        if first.node.fit.has_min_values:
            yield f"{lead}, nor would any discount: with minValues, Karpenter takes spot at any price."
            continue
        advice = _winning_discount(target, overlays[target], offering, spot)
        yield (f"{lead}: {_priced(offering)}, and {_priced(spot)}. {advice}")


def _priced(offering: Offering) -> str:
    price = dollars(offering.price, offering.estimated)
    return f"{offering.instance.name} {offering.capacity_type} comes to {price}"


def _winning_discount(target: Target, overlay: Overlay, offering: Offering, spot: Offering) -> str:
    if not spot.price:
        return "No discount would, because spot wins a tie."
    # The price may hold a preference too, which a new discount would leave as it is.
    share = overlay.apply(1) * spot.price / offering.price
    percent = min(100, math.floor(round(100 - 100 * share, 9)) + 1)
    basis = ", going by estimated prices" if offering.estimated or spot.estimated else ""
    return f"It takes -{percent}%{basis}: set overlays.{_SETTINGS[target.kind]}.priceAdjustment."


def hidden_preferences(explanation: Explanation, first: FirstNode) -> Iterator[str]:
    catalog = explanation.model.catalog
    others = [overlay for overlay in explanation.overlays if not _commitment(overlay)]
    uncommitted = Repricing(first.node.fit.pool, catalog, others)
    hidden: dict[str, tuple[dict[str, None], set[str]]] = {}
    for offering in first.selection.contenders:
        winner, instance = offering.overlay, catalog.having(TYPE, [offering.instance.name])
        preference = uncommitted.overlay_for(instance, offering.capacity_type, offering.zone)
        if winner and target_of(winner) and preference and NUMBER in preference.labels:
            winners, types = hidden.setdefault(preference.name, ({}, set()))
            winners[winner.name] = None
            types.add(offering.instance.name)
    for name, (winners, types) in hidden.items():
        yield (
            f"{some(list(winners))} {'hides' if len(winners) == 1 else 'hide'} the preference {name} on "
            f"{count(len(types), 'on-demand type')} ({some(sorted(types))}): overlays don't stack, "
            "and the highest weight alone sets a price."
        )


def unbounded_spot(first: FirstNode) -> Iterator[str]:
    """Only the spot filter keeps dear types out of a spot launch, and it needs an on-demand price."""
    selection, fit = first.selection, first.node.fit
    filtered = not fit.has_min_values and any(o.capacity_type == ON_DEMAND for o in selection.contenders)
    if selection.capacity_type != SPOT or filtered:
        return
    cheapest, dearest = (pick(selection.candidates, key=lambda o: o.list_price) for pick in (min, max))
    if dearest.list_price >= _WORTH_A_WARNING * cheapest.list_price > 0:
        times = math.floor(round(dearest.list_price / cheapest.list_price, 9))
        why, cure = (
            ("minValues switches the spot filter off", "remove minValues")
            if fit.has_min_values
            else ("a spot-only launch has no spot filter", "allow on-demand too")
        )
        yield (
            f"EC2 may take any of the {len(selection.best_of_each_type)} candidates, up to "
            f"{dearest.instance.name} at {times} times the price, as {why}. "
            f"To bound it, {cure}, or cap {fit.pool.provider.keys[CPU]}."
        )


def spot_strategy(first: FirstNode) -> Iterator[str]:
    selection = first.selection
    if selection.capacity_type == SPOT and selection.overlaid:
        cause = "Overlays that aren't Veneer's" if first.without_veneer.overlaid else "Veneer's overlays"
        yield (
            f"{cause} change spot's strategy from price-capacity-optimized to {selection.strategy}. "
            "EC2 now picks by spare capacity first and treats these priorities as a wish, "
            "so it may launch any candidate."
        )
