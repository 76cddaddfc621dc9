"""The pods that hold a node up, and those that its replacement would interrupt."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.scheduling.pdbs import Pdb, PdbIndex
from veneer.scheduling.running import DO_NOT_DISRUPT
from veneer.scheduling.taints import Taint, Toleration
from veneer.text import some
from veneer.times import format_timestamp, parse_duration, parse_timestamp

PDB, ANNOTATION, BUDGET = "pdb", "do-not-disrupt", "budget"

_DISRUPTED = Taint("karpenter.sh/disrupted")
ONE_TO_A_NODE = ("DaemonSet", "Node")

Controller = tuple[str, str, str]  # namespace, kind and name


class Blocker(NamedTuple):
    kind: str
    name: str
    why: str


class Tenants:
    """Takes a cluster's pods one at a time, as the API server stores them, and keeps next to nothing."""

    def __init__(self, nodes: Container[str], pdbs: Iterable[Pdb], now: float) -> None:
        self._nodes, self._pdbs, self._now = nodes, PdbIndex(pdbs), now
        self._blockers: dict[str, set[Blocker]] = defaultdict(set)
        self._replicas = Counter[Controller | None]()
        self._firsts: dict[str, list[tuple[str, Controller | None]]] = defaultdict(list)

    def add(self, pod: Json) -> None:
        metadata, node = pod["metadata"], pod["spec"].get("nodeName")
        if metadata.get("deletionTimestamp") or pod["status"].get("phase") in ("Succeeded", "Failed"):
            return
        controller = _controller(metadata)
        self._replicas[controller] += 1
        if node not in self._nodes:
            return
        name = f"{metadata['namespace']}/{metadata['name']}"
        if controller is None or (self._replicas[controller] == 1 and controller[1] not in ONE_TO_A_NODE):
            self._firsts[node].append((name, controller))
        if why := self._protection(pod):
            self._blockers[node].add(Blocker(ANNOTATION, name, why))
        elif controller is None or controller[1] != "Node":
            self._blockers[node].update(self._refusals(pod))

    def blockers(self, node: str) -> list[Blocker]:
        return sorted(self._blockers.get(node, ()))

    def singletons(self, node: str) -> list[str]:
        firsts = self._firsts.get(node, ())
        return sorted(
            name for name, controller in firsts if not controller or self._replicas[controller] == 1
        )

    def _protection(self, pod: Json) -> str:
        """The annotation is "true", or how long the pod may run undisturbed."""
        value = pod["metadata"].get("annotations", {}).get(DO_NOT_DISRUPT, "")
        if value == "true":
            return "the pod is annotated"
        # Go is stricter about a duration than our settings are.
        if not value or value != "".join(value.lower().split()):
            return ""
        try:
            end = (parse_timestamp(pod["status"].get("startTime")) or self._now) + parse_duration(value)
            return f"the pod is annotated, until {format_timestamp(end)}" if end > self._now else ""
        except (ValueError, OverflowError):
            return ""

    def _refusals(self, pod: Json) -> Iterator[Blocker]:
        pdbs = self._pdbs.selecting(pod["metadata"]["namespace"], pod["metadata"].get("labels", {}))
        if not pdbs or _stays_to_the_end(pod):
            return
        for pdb in pdbs:
            if others := [other.full_name for other in pdbs if other is not pdb]:
                why = f"it overlaps {some(others)}, and a pod under two PDBs is never evicted"
                yield Blocker(PDB, pdb.full_name, why)
            elif not pdb.allowed_now and not (pdb.evicts_unhealthy and _unready(pod)):
                for_ever = pdb.blocks_for_ever(pdb.expected_pods)
                why = f"it never allows an eviction: {for_ever}" if for_ever else "it allows no eviction now"
                yield Blocker(PDB, pdb.full_name, why)


def _controller(metadata: Json) -> Controller | None:
    owner = next((each for each in metadata.get("ownerReferences", ()) if each.get("controller")), None)
    if owner is None:
        return None
    # In a rollout, a Deployment's replicas are spread over two ReplicaSets.
    revision = metadata.get("labels", {}).get("pod-template-hash")
    return metadata["namespace"], owner["kind"], owner["name"].removesuffix(f"-{revision}")


def _stays_to_the_end(pod: Json) -> bool:
    """Karpenter doesn't evict a pod that would come straight back, so no PDB is asked."""
    return any(
        Toleration(
            each.get("key", ""),
            None if each.get("operator") == "Exists" else each.get("value", ""),
            each.get("effect", ""),
        ).tolerates(_DISRUPTED)
        for each in pod["spec"].get("tolerations", ())
    )


def _unready(pod: Json) -> bool:
    return any(c["type"] == "Ready" and c["status"] == "False" for c in pod["status"].get("conditions", ()))
