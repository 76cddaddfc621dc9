"""Does a reconciler lead, and can it read this cluster's commitments?"""

import time
from collections.abc import Iterator

from veneer import sources
from veneer.clients.kubernetes import Cluster
from veneer.clients.lease import live_holder, stored_leases
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import VeneerError


def leaders(cluster: Cluster, namespace: str = "") -> dict[str, str]:
    """Who holds the Lease, by namespace. Without one, all are searched."""
    holders = {
        where: live_holder(lease, time.time()) for where, lease in stored_leases(cluster, namespace).items()
    }
    return {where: holder for where, holder in holders.items() if holder}


def check_leader(cluster: Cluster) -> Result:
    found = [f"{holder} in namespace {namespace}" for namespace, holder in leaders(cluster).items()]
    if not found:
        return Result("reconciler", "failed", "No reconciler holds the Lease. Check its pods and their logs.")
    if len(found) > 1:
        return Result(
            "reconciler", "failed", f"Several lead, and undo each other: {', '.join(found)}. Keep one."
        )
    return Result("reconciler", "ok", f"{found[0]} leads.")


def check_commitments(config: Config) -> Iterator[Result]:
    if not config.reads_commitments:
        yield Result("prometheus", "skipped", "Every kind of commitment is switched off.")
        return
    if not config.has_aws:
        yield Result("prometheus", "skipped", "aws.accountId and aws.region are not set. Pass --config.")
        return
    try:
        yield from sources.connect(config).check()
    except VeneerError as error:
        yield Result("aws" if config.commitments.source == "aws" else "prometheus", "failed", str(error))
