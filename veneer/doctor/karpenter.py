"""Is Karpenter there, and does it heed overlays?"""

import re
from collections.abc import Iterator, Sequence

from veneer.clients.kubernetes import DEPLOYMENTS, NODEOVERLAYS, ApiError, Cluster, Resource
from veneer.diagnosis import Result
from veneer.karpenter.feature_gates import feature_gate
from veneer.karpenter.fields import Json
from veneer.karpenter.unreadable import read_overlay
from veneer.reconciler.verdicts import GATE_PATIENCE, GATE_REMEDY
from veneer.text import count

_OLDEST = (1, 9)


def check_crds(cluster: Cluster, resources: Sequence[Resource]) -> Iterator[Result]:
    for resource in resources:
        try:
            next(cluster.pages(resource))
        except ApiError as error:
            yield Result(resource.plural, "failed", str(error))
        else:
            yield Result(resource.plural, "ok", f"{resource.api_version} is served.")


def check_feature_gate(cluster: Cluster, now: float) -> Result:
    """Karpenter's own flags tell best. Where they are out of sight, its marks on overlays do."""
    name = "feature gate"
    if (on := feature_gate(_deployments(cluster), "NodeOverlay")) is not None:
        if on:
            return Result(name, "ok", "Karpenter runs with NodeOverlay=true.")
        return Result(
            name, "failed", f"Karpenter runs without NodeOverlay=true, so it ignores overlays. {GATE_REMEDY}"
        )
    statuses = [read_overlay(item).status for item in cluster.list(NODEOVERLAYS)]
    if ignored := [s for s in statuses if not s.evaluated and now - s.created > GATE_PATIENCE]:
        seen = f"Karpenter has not looked at {count(len(ignored), 'overlay')} in over a minute."
        return Result(name, "failed", f"{seen} {GATE_REMEDY}")
    if any(status.evaluated for status in statuses):
        return Result(name, "ok", "Karpenter evaluates overlays.")
    return Result(
        name, "warning", "Unknown: found neither Karpenter's Deployment nor an overlay that it has seen."
    )


def check_version(cluster: Cluster) -> Iterator[Result]:
    """Says nothing where Karpenter's Deployment is out of sight, as in Auto Mode."""
    for deployment in _deployments(cluster):
        images = [each["image"] for each in deployment["spec"]["template"]["spec"]["containers"]]
        tags = [image.partition("@")[0].rpartition(":")[2] for image in images if "karpenter" in image]
        versions = [*tags, deployment["metadata"].get("labels", {}).get("app.kubernetes.io/version", "")]
        if found := next(filter(None, (re.match(r"v?([0-9]+)\.([0-9]+)", text) for text in versions)), None):
            version = f"Karpenter is {found[1]}.{found[2]}"
            if (int(found[1]), int(found[2])) >= _OLDEST:
                yield Result("karpenter", "ok", f"{version}.")
            else:
                harm = "Before 1.9, a deep discount can leave a pool of spot and on-demand nothing to launch"
                yield Result("karpenter", "failed", f"{version}. {harm}. Upgrade to 1.9 or newer.")


def _deployments(cluster: Cluster) -> list[Json]:
    try:
        return list(cluster.list(DEPLOYMENTS, labelSelector="app.kubernetes.io/name=karpenter"))
    except ApiError:
        return []
