"""Which of the workloads in a dump of a cluster wait for a node, and the requests that they are given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.fields import Json, field, mappings
from veneer.karpenter.quantities import Resources, parse_resources

ENDED = ("Succeeded", "Failed")  # phases of a pod


class Identity(NamedTuple):
    kind: str
    namespace: str
    name: str


def identity(raw: Json) -> Identity:
    return Identity(
        str(raw["kind"]), field(raw, "metadata.namespace", str) or "default", field(raw, "metadata.name", str)
    )


def counted_elsewhere(raw: Json, given: Mapping[Identity, object]) -> bool:
    """True of the Pods and ReplicaSets of a Deployment that is there too."""
    namespace = identity(raw).namespace
    owners = mappings(raw, "metadata.ownerReferences")
    return any(Identity(str(o.get("kind")), namespace, str(o.get("name"))) in given for o in owners)


def has_a_node(raw: Json) -> bool:
    """Or had one, and has ended."""
    ended = field(raw, "status.phase", str) in ENDED
    return raw["kind"] == "Pod" and (ended or bool(field(raw, "spec.nodeName", str)))


class LimitRange(NamedTuple):
    namespace: str
    requests: Resources  # for a container that gives neither a request nor a limit


def parse_limit_range(raw: Json) -> LimitRange:
    requests: dict[str, int] = {}
    for index, limits in enumerate(mappings(raw, "spec.limits")):
        # The API server fills in a missing `defaultRequest` from the others, the last of these first.
        for key in ("min", "max", "default", "defaultRequest") if limits.get("type") == "Container" else ():
            requests |= parse_resources(limits.get(key), f"spec.limits[{index}].{key}")
    return LimitRange(identity(raw).namespace, requests)


def default_requests(raw: Json, ranges: Sequence[LimitRange]) -> Resources:
    namespace = identity(raw).namespace
    return dict(pair for each in ranges if each.namespace == namespace for pair in each.requests.items())
