"""The cluster's EC2NodeClasses and NodePools, followed in the background. A review only reads memory."""

import threading

from veneer.clients.informer import Informer
from veneer.clients.kubernetes import EC2NODECLASSES, NODEPOOLS, Cluster
from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclass import parse_node_class
from veneer.karpenter.nodepool import NodePool, parse_nodepool
from veneer.policy.known import NOTHING, Known, nodes_of


class Watch:
    def __init__(self, kubeconfig: str | None, context: str | None) -> None:
        cluster = Cluster(kubeconfig, context)
        self.stop = threading.Event()
        self._classes = Informer(cluster, EC2NODECLASSES, parse_node_class, self._refresh)
        self._pools = Informer(cluster, NODEPOOLS, _counted, self._refresh)
        self._known = NOTHING
        self._refreshing = threading.Lock()

    def start(self) -> None:
        """Call it in the worker: threads don't survive a fork."""
        for informer in (self._classes, self._pools):
            threading.Thread(target=informer.run, args=(self.stop,), daemon=True).start()

    def up(self) -> bool:
        return self._known is not NOTHING and not (self._classes.error or self._pools.error)

    def known(self) -> Known:
        """Nothing while the watch is down: the settings are a safer guess than a copy that may be old."""
        return self._known if self.up() else NOTHING

    def _refresh(self) -> None:
        with self._refreshing:
            if self._classes.listed and self._pools.listed:
                pools = self._pools.snapshot()
                self._known = Known(
                    {**self._classes.snapshot(), **{each.name: None for each in self._classes.unreadable()}},
                    {name: pool for name, (pool, _) in pools.items()},
                    {name: nodes for name, (_, nodes) in pools.items()},
                    every_class=True,
                )


def _counted(raw: Json) -> tuple[NodePool, int]:
    return parse_nodepool(raw), nodes_of(raw)
