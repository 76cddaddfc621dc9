"""What happened in one run, in order."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dev.karpenter_bench import record
from dev.karpenter_bench.figures import spans
from veneer.karpenter.fields import Json


def story(run: Path) -> Iterator[str]:
    """Launches, disruptions and Veneer's writes, with the bill and the commitments' use after each."""
    events = record.read(run)
    charges = {span.start: span.charge for span in spans(events)} if events else {}
    launches = {event["id"]: event for event in events if event["event"] == "launch"}
    evicted = Counter(event["id"] for event in events if event["event"] == "evicted")
    for event in events:
        instance = _instance(launches[event["id"]]) if event.get("id") in launches else ""
        match event["event"]:
            case "launch" | "terminate":
                now = charges[event["minute"]]
                text = f"{instance}  [${now.total:.2f}/h, used {now.used:.2f} of {now.committed:.2f}]"
            case "disrupted":
                text = f"{instance}: {event['reason']}, {evicted[event['id']]} pods"
            case "marked":
                text = instance if event["marked"] else f"{instance}: no longer"
            case "warned":
                text = instance
            case "overlay":
                text = f"{event['name']} {'gone' if event['gone'] else event['spec'].get('priceAdjustment')}"
            case "pool":
                state = "gone" if event["gone"] else f"limit {event['limit']}, {event['policy']}"
                text = f"{event['cluster']}/{event['name']} {state}"
            case "commitment":
                text = " ".join(f"{name}={value}" for name, value in event["terms"].items() if value)
            case "step" | "commitment-ended":
                text = event.get("step", "")
            case _:
                continue
        yield f"{event['minute']:5.1f} {event['event']:9} {text}"


def _instance(launch: Json) -> str:
    where = f"{launch['cluster']}/{launch['pool']}" if launch["cluster"] else "outside"
    return " ".join([launch["id"][-3:], where, *(launch[key] for key in ("type", "capacity", "zone"))])
