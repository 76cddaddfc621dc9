"""The table of figures, and one run's story, from the records in a folder."""

import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path

from dev.karpenter_bench import record
from dev.karpenter_bench.figures import Figures, figures
from dev.karpenter_bench.scenarios import COMMITMENTS, SCENARIOS
from veneer.karpenter.fields import Json

_COLUMNS = (
    "Scenario",
    "Commitment",
    "Runs",
    "Bill, $/h",
    "Used",
    "Beyond it, $/h (peak)",
    "Replaced",
    "Late",
    "Last, minute",
    "Last overlay write",
    "Evictions",
    "Pending",
    "vCPUs past a limit",
)


def table(folder: Path) -> Iterator[str]:
    """Medians of each scenario's finished runs, and a row of its own for each unfinished one."""
    yield f"| {' | '.join(_COLUMNS)} |"
    yield "|---" * len(_COLUMNS) + "|"
    for name, scenario in SCENARIOS.items():
        records = [record.read(path.parent) for path in sorted(folder.glob(f"{name}-[0-9]/{record.FILE}"))]
        for kind in scenario.commitments:
            finished = []
            for events in filter(None, records):
                found = figures(events, COMMITMENTS[kind], scenario.measured_from, scenario.still_from)
                if any(event["event"] == "end" for event in events):
                    finished.append(found)
                else:
                    yield _row(name, kind, f"at minute {found.minutes:.0f}", [found])
            if finished:
                yield _row(name, kind, str(len(finished)), finished)


def _row(name: str, kind: str, runs: str, found: Sequence[Figures]) -> str:
    middle = Figures(*map(statistics.median, zip(*found, strict=True)))
    evictions = sorted(each.evictions for each in found)
    cells = (
        name,
        kind,
        runs,
        f"{middle.bill:.2f}",
        f"{middle.used:.1%}",
        f"{middle.beyond:.2f} ({middle.peak_beyond:.2f})",
        f"{middle.replaced:g}",
        f"{middle.replaced_late:g}",
        f"{middle.last_replaced:.1f}",
        f"{middle.last_overlay:.1f}",
        f"{middle.evictions:g}" + (f" ({evictions[0]}-{evictions[-1]})" if len(found) > 1 else ""),
        f"{max(each.pending for each in found):g}",
        f"{max(each.past_limit for each in found):g}",
    )
    return f"| {' | '.join(cells)} |"


def story(run: Path) -> Iterator[str]:
    """Launches, disruptions and Veneer's writes, with the on-demand vCPUs of each pool and family."""
    running: dict[str, Json] = {}
    for event in record.read(run):
        match event["event"]:
            case "launch":
                running[event["id"]] = event
                text = f"{_instance(event)}  [{_on_demand(running)}]"
            case "terminate":
                text = f"{_instance(running.pop(event['id']))}  [{_on_demand(running)}]"
            case "disrupted" if event["id"] in running:
                text = f"{_instance(running[event['id']])}: {event['reason']}"
            case "overlay":
                text = f"{event['name']} {'gone' if event['gone'] else event['spec'].get('priceAdjustment')}"
            case "pool":
                state = "gone" if event["gone"] else f"limit {event['limit']}, {event['policy']}"
                text = f"{event['name']} {state}"
            case "step":
                text = str(event["step"])
            case _:
                continue
        yield f"{event['minute']:5.1f} {event['event']:9} {text}"


def _instance(launch: Json) -> str:
    return " ".join([launch["id"][-3:], *(launch[key] for key in ("pool", "type", "capacity", "zone"))])


def _on_demand(running: dict[str, Json]) -> str:
    held: dict[str, int] = {}
    for each in running.values():
        if each["capacity"] == "on-demand":
            key = f"{each['pool']}/{each['type'].partition('.')[0]}"
            held[key] = held.get(key, 0) + each["vcpus"]
    return " ".join(f"{key}={vcpus}" for key, vcpus in sorted(held.items()))
