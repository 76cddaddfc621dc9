"""A control plane that leaves out work which the bench doesn't measure, so that dozens fit on a machine."""

from dev.cluster.control_plane import ControlPlane
from dev.cluster.processes import Process

_FLAGS: dict[str, dict[str, object]] = {
    "etcd": {"heartbeat-interval": 1000, "election-timeout": 5000},
    "kube-apiserver": {
        "enable-priority-and-fairness": "false",
        "etcd-compaction-interval": 0,
        "etcd-count-metric-poll-period": 0,
        "etcd-db-metric-poll-interval": 0,
    },
}


class FrugalPlane(ControlPlane):
    def _start(self, name: str, flags: dict[str, object]) -> Process:
        return super()._start(name, flags | _FLAGS.get(name, {}))
