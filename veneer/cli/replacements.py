"""The running nodes that a fix would replace, for `fix` and `check --cluster`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.karpenter.unreadable import read_all
from veneer.scheduling.running import RunningNode, parse_running, ruled_out
from veneer.text import count, some

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster


class Replacements:
    """Reads the cluster once. Raises UnavailableError if it can't."""

    def __init__(self, cluster: "Cluster") -> None:
        from veneer.clients.kubernetes import NODECLAIMS, NODEPOOLS  # slow to import

        pools = read_all(cluster.list(NODEPOOLS), parse_nodepool)[0]
        parents = {pool.name: pool.managed.parent for pool in pools if pool.managed}
        self._nodes: dict[str, list[RunningNode]] = {}
        for node in map(parse_running, cluster.list(NODECLAIMS)):
            self._nodes.setdefault(node.pool, []).append(node)
            if node.pool in parents:  # a cover pool inherits its parent's requirements
                self._nodes.setdefault(parents[node.pool], []).append(node)

    def of(self, pool: str, added: Iterable[Requirement]) -> list[RunningNode]:
        """If that pool gained these requirements."""
        return sorted(ruled_out(self._nodes.get(pool, ()), added), key=lambda node: node.name)


def describe(nodes: list[RunningNode]) -> str:
    """A phrase like "2 running nodes: ip-10-0-0-1 (c4.large), ip-10-0-0-2 (t2.small)"."""
    named = [f"{node.name} ({node.instance_type})" for node in nodes]
    return f"{count(len(nodes), 'running node')}: {some(named, 10)}"
