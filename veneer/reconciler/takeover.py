"""Keeps reconcilers from writing while `veneer cleanup` removes what they made."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from veneer.clients.kubernetes import DEPLOYMENTS, ApiError, Cluster
from veneer.clients.lease import CLEANUP, DURATION, RETRY_PERIOD, Elector, expiry, live_holder, stored_leases
from veneer.errors import UnavailableError
from veneer.karpenter.fields import Json
from veneer.text import quote

_PATIENCE = 4 * DURATION
_TIME_TO_ROLL_BACK = 30  # for Helm to take away the rights of a reconciler that would open the pools again
_POLL = RETRY_PERIOD / 4


def require_no_leader(cluster: Cluster, namespace: str) -> None:
    """A reconciler that was uninstalled may have left its Lease behind. Only one that runs renews it."""
    first = leases = _live_leases(cluster, namespace)
    while leases:
        for where, lease in leases.items():
            if lease != first.get(where) or expiry(lease) > time.time() + _PATIENCE:
                raise UnavailableError(
                    f"{quote(lease['spec']['holderIdentity'])} holds the Lease, and would put the overlays "
                    f"back. Stop the reconciler first, or pass --namespace {where} --stop DEPLOYMENT."
                )
        time.sleep(_POLL)
        leases = _live_leases(cluster, namespace)


def scale_to_zero(cluster: Cluster, namespace: str, deployment: str) -> bool:
    """Returns whether there is such a Deployment."""
    try:
        cluster.call(
            "PATCH", DEPLOYMENTS.within(namespace).path(deployment) + "/scale", {"spec": {"replicas": 0}}
        )
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return True


class Hold:
    """The Lease, in the hands of a clean-up.

    It is left to expire, so that a replica that is slow to stop can't lead after us.
    """

    def __init__(self, cluster: Cluster, namespace: str, duration: float = DURATION) -> None:
        self._elector = Elector(cluster, namespace, duration=duration, role=CLEANUP)

    def keep(self) -> None:
        """Wait until the Lease is ours. Call it before each write."""
        deadline = time.monotonic() + _PATIENCE
        while not (self._elector.leading or self._elector.attempt()):
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"A reconciler still holds the Lease after {_PATIENCE}s. Check that --stop names its "
                    "Deployment, and that nothing scales it back up."
                )
            time.sleep(_POLL)

    def seize(self) -> None:
        """Take the Lease from a reconciler that goes on running, and wait until its last write is over."""
        writes_until = time.monotonic() + self._elector.seize()
        while time.monotonic() < writes_until:
            time.sleep(_POLL)
            self.keep()
        self.renew()

    def renew(self) -> None:
        self._elector.attempt()


@contextmanager
def reconcilers_held_off(cluster: Cluster, namespace: str) -> Iterator[None]:
    """Without a namespace, this holds off those that lead in any."""
    namespaces = [namespace] if namespace else list(_live_leases(cluster, ""))
    holds = [Hold(cluster, where, _TIME_TO_ROLL_BACK) for where in namespaces]
    for hold in holds:
        hold.seize()
    yield
    for hold in holds:
        hold.renew()


def _live_leases(cluster: Cluster, namespace: str) -> dict[str, Json]:
    try:
        leases = stored_leases(cluster, namespace)
    except ApiError as error:
        advice = "" if namespace else " Name the reconciler's namespace with --namespace."
        raise UnavailableError(f"Can't tell whether a reconciler is running: {error}.{advice}") from None
    return {where: lease for where, lease in leases.items() if live_holder(lease, time.time())}
