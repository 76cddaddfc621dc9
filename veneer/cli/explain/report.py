"""An explanation as JSON, and as text."""

from collections.abc import Sequence

from rich.text import Text

from veneer.cli.paragraphs import wrapped
from veneer.cli.render import console, print_table, styled
from veneer.explain.explanation import Explanation, FirstNode, batches, funnel, pool_verdicts
from veneer.explain.wording import dollars
from veneer.karpenter.fields import Json
from veneer.karpenter.quantities import CPU, MEMORY, MIB, ONE, format_resources
from veneer.scheduling.repricing import Offering
from veneer.scheduling.selection import Selection
from veneer.text import count

_SHOWN = 5  # candidates
_KINDS_SHOWN = 12  # of nodes


def as_json(found: Explanation, price_source: str, notes: Sequence[str], doubts: Sequence[str] = ()) -> Json:
    first = found.first
    return {
        "cantTell": list(doubts),
        "nodePool": first.node.fit.pool.name if first else None,
        **_selection(first.selection if first else None),
        "notes": [*doubts, *notes],
        "priceSource": price_source,
        "batch": _batch(first) if first else None,
        "withoutVeneer": _selection(first.without_veneer) if first else None,
        "funnel": [{"step": step.id, "instanceTypes": step.types} for step in funnel(first)] if first else [],
        "nodePools": [verdict._asdict() for verdict in pool_verdicts(found)],
        "pendingPods": sum(each.pods for each in found.packing.pending),
        "nodes": [
            {
                "count": each.nodes,
                "nodePool": each.pool,
                "pods": each.pods,
                "instanceType": each.instance_type,
                "capacityType": each.capacity_type,
                "zone": each.zone or None,
            }
            for each in batches(found)
        ],
    }


def _selection(selection: Selection | None) -> Json:
    return {
        "capacityType": selection.capacity_type if selection else None,
        "allocationStrategy": selection.strategy if selection else None,
        "candidates": [_candidate(offering) for offering in selection.best_of_each_type] if selection else [],
    }


def _candidate(offering: Offering) -> Json:
    return {
        "instanceType": offering.instance.name,
        "capacityType": offering.capacity_type,
        "zone": offering.zone or None,
        "listPrice": round(offering.list_price, 10),
        "price": round(offering.price, 10),
        "overlay": offering.overlay.name if offering.overlay else None,
        "estimated": offering.estimated,
    }


def _batch(first: FirstNode) -> Json:
    requests = first.node.requests
    return {
        "pods": first.node.pods,
        "cpu": requests.get(CPU, 0) / ONE,
        "memoryMiB": requests.get(MEMORY, 0) / MIB,
    }


def print_text(found: Explanation, notes: Sequence[str], doubts: Sequence[str] = ()) -> None:
    out, first = console(), found.first
    for doubt in doubts:
        out.print(styled("Can't tell      ", "bold yellow") + Text(wrapped(doubt, 16)))
    if first:
        node = first.node
        batch = (
            f"{count(node.pods, 'pod')} in NodePool {node.fit.pool.name}: {format_resources(node.requests)}"
        )
        choice = "fails: see the notes" if first.launch.unmet_min_values else _choice(first.selection)
        out.print(styled(f"First node      {batch}", ""))
        out.print(styled(f"First choice    {choice}", "bold"))
        out.print(styled(f"Without Veneer  {_choice(first.without_veneer)}", ""), end="\n\n")
        _print_batches(found)
    else:
        out.print(styled("No NodePool can take these pods.", "bold red"), end="\n\n")
    pools = [(v.name, str(v.weight), f"{v.nodes:,}", f"{v.pods:,}", v.reason) for v in pool_verdicts(found)]
    print_table("NodePools, in the order tried", ("POOL", "WEIGHT", "NODES", "PODS", "WHY"), pools)
    if first:
        steps = [(f"{step.types:>5,}", step.description) for step in funnel(first)]
        print_table("Instance types for the first node", ("TYPES", "THAT"), steps)
        _print_candidates(first.selection.best_of_each_type)
    out.print(styled("Notes", "bold underline"))
    for note in notes:
        out.print(f"- {wrapped(note, 2)}")


def _print_batches(found: Explanation) -> None:
    if (nodes := len(found.packing.nodes)) > 1:
        kinds = batches(found)
        rows = [
            (f"{b.nodes:,}", f"{b.pods:,}", b.pool, f"{b.instance_type} {b.capacity_type}", b.zone or "any")
            for b in kinds[:_KINDS_SHOWN]
        ]
        rest = f", of which {sum(b.nodes for b in kinds[:_KINDS_SHOWN]):,} are shown" * (
            len(kinds) > _KINDS_SHOWN
        )
        print_table(
            f"All {nodes:,} new nodes{rest}", ("NODES", "PODS EACH", "POOL", "FIRST CHOICE", "ZONE"), rows
        )


def _choice(selection: Selection) -> str:
    best = selection.candidates[0]
    price = dollars(best.list_price, best.estimated)
    return f"{best.instance.name} {best.capacity_type}, listed at {price}/h, by strategy {selection.strategy}"


def _print_candidates(candidates: list[Offering]) -> None:
    rows = [
        (
            o.instance.name,
            o.zone or "any",
            dollars(o.list_price, o.estimated),
            dollars(o.price, o.estimated),
            f"{o.overlay.name} ({o.overlay.price_adjustment or 'fixed price'})" if o.overlay else "none",
        )
        for o in candidates[:_SHOWN]
    ]
    title = f"Candidates, cheapest first ({len(rows)} of {len(candidates)})"
    print_table(title, ("TYPE", "ZONE", "LIST PRICE", "OVERLAID", "OVERLAY"), rows)
