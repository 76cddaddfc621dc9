"""Which nodes could go with no replacement, because their pods fit on others."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from veneer.karpenter.labels import NODEPOOL
from veneer.karpenter.quantities import CPU
from veneer.scheduling.neighbours import Host
from veneer.scheduling.pod_rules import meets
from veneer.scheduling.taints import untolerated
from veneer.why.occupancy import Shape
from veneer.why.scene import Scene

_TRIED = 8  # nodes of a pool, roomiest first. A full search would take longer than reading the cluster


@dataclass(eq=False)
class _Vacancy:
    host: Host
    free: dict[str, int]
    taken_in: bool = False

    def admits(self, shape: Shape) -> bool:
        workload, host = shape.workload, self.host
        selected = any(meets(host.labels, term) for term in workload.terms)
        return selected and not untolerated(host.taints, workload.tolerations)


def dispensable(nodes: Iterable[str], scene: Scene) -> set[str]:
    """Those of the nodes, tried in order, whose pods find room. Room is given out once, so savings add up."""
    by_pool: dict[str, list[_Vacancy]] = defaultdict(list)
    vacancies, found = {}, set()
    for name, node in scene.nodes.items():
        machine = scene.by_name.get(name)
        if (
            node.ready.holds
            and not node.cordoned
            and not (machine and (machine.claim.doomed or not machine.started))
        ):
            requested = scene.pods.requested(name)
            free = {resource: amount - requested[resource] for resource, amount in node.allocatable.items()}
            vacancies[name] = vacancy = _Vacancy(node.host, free)
            insort(by_pool[_pool(vacancy)], vacancy, key=_roomiest_first)
    for name in nodes:
        if (own := vacancies.get(name)) is None or own.taken_in:
            continue
        others = (each[0] for pool, each in by_pool.items() if each and pool != _pool(own))
        tried = [each for each in (*by_pool[_pool(own)][:_TRIED], *others) if each is not own]
        if (left := _room_left(scene.pods.movers(name), tried)) is not None:
            found.add(name)
            by_pool[_pool(own)].remove(own)
            for vacancy, free in left.items():
                by_pool[_pool(vacancy)].remove(vacancy)
                vacancy.free, vacancy.taken_in = free, True
                insort(by_pool[_pool(vacancy)], vacancy, key=_roomiest_first)
    return found


def _room_left(
    movers: Mapping[Shape, int], vacancies: list[_Vacancy]
) -> dict[_Vacancy, dict[str, int]] | None:
    """Of each node that takes some of the pods. None if one finds no room, or is tied to its place."""
    left: dict[_Vacancy, dict[str, int]] = {}
    for shape, pods in movers.items():
        workload, requests = shape.workload, shape.requests.items()
        if workload.mounts or workload.ports or shape.unreadable or not all(r.soft for r in workload.rules):
            return None
        for vacancy in vacancies:
            free = left.get(vacancy, vacancy.free)
            fitting = min(pods, *(free.get(name, 0) // amount for name, amount in requests if amount))
            if fitting > 0 and vacancy.admits(shape):
                left[vacancy] = free | {
                    name: free.get(name, 0) - fitting * amount for name, amount in requests
                }
                if not (pods := pods - fitting):
                    break
        else:
            return None
    return left


def _pool(vacancy: _Vacancy) -> str:
    return vacancy.host.labels.get(NODEPOOL, "")


def _roomiest_first(vacancy: _Vacancy) -> int:
    return -vacancy.free.get(CPU, 0)
