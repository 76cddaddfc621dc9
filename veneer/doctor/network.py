"""Is `network.mode` what the CNI really does? The guardrails count pod addresses by it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from veneer.clients.kubernetes import CONFIGMAPS, DAEMONSETS, ApiError, Cluster, Resource
from veneer.config.guardrails import Network
from veneer.diagnosis import Result
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import Json
from veneer.karpenter.labels import HYPERVISOR
from veneer.karpenter.requirements import Requirement
from veneer.policy import cilium
from veneer.scheduling.workload import parse_daemon
from veneer.text import count, some

_CILIUM_NODES = Resource("cilium.io/v2", "ciliumnodes")
_HYBRID = Requirement("eks.amazonaws.com/compute-type", "In", ("hybrid",))
_CILIUM_EVIDENCE = {
    "overlay": "Cilium takes no pod addresses from ENIs",
    "cilium-prefix": "Cilium has prefix delegation",
    "vpc-cni": "Cilium has no prefix delegation, and so the same addresses as a plain VPC CNI",
}
_TAKES_AN_ENI = {
    "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": "custom networking",
    "ENABLE_POD_ENI": "security groups for pods",
}


class _Cni(NamedTuple):
    mode: str
    evidence: str
    reserved_enis: int = 0
    why_reserved: str = ""


def check_network(cluster: Cluster, network: Network, catalog: Catalog) -> Iterator[Result]:
    if not (cni := _cilium(cluster) or _vpc_cni(cluster)):
        reason = "Found neither an aws-node DaemonSet that runs, nor Cilium's ConfigMap"
        yield Result("network", "skipped", f"{reason}, so network.mode {network.mode} is taken on trust.")
        return
    if cni.mode != network.mode:
        # An install from before this setting must go on passing.
        chosen = "mode" in network.model_fields_set
        advice = f"Set network.mode to {cni.mode}, or the guardrails miscount pod addresses."
        detail = f"network.mode is {network.mode}, but {cni.evidence}. {advice}"
        yield Result("network", "failed" if chosen else "warning", detail)
    elif cni.reserved_enis > network.reserved_enis:
        reason = f"{cni.why_reserved}, which keeps pods off {count(cni.reserved_enis, 'ENI')}"
        yield Result("network", "warning", f"{reason}. Set network.reservedENIs to {cni.reserved_enis}.")
    else:
        yield Result("network", "ok", f"network.mode is {cni.mode}, and {cni.evidence}.")
    if cni.mode == "cilium-prefix":
        yield _check_prefixes(cluster, catalog)


def _named(cluster: Cluster, resource: Resource, name: str) -> Json | None:
    """In whichever namespace it is."""
    return next(cluster.list(resource, fieldSelector=f"metadata.name={name}"), None)


def _cilium(cluster: Cluster) -> _Cni | None:
    settings = (_named(cluster, CONFIGMAPS, cilium.CONFIG_NAME) or {}).get("data") or {}
    if not (mode := cilium.network_mode(settings)) or _only_on_hybrid_nodes(
        _named(cluster, DAEMONSETS, "cilium")
    ):
        return None
    skipped = _first_interface(settings) if mode != "overlay" else 0
    return _Cni(mode, _CILIUM_EVIDENCE[mode], skipped, f"Cilium's first-interface-index is {skipped}")


def _first_interface(settings: cilium.Settings) -> int:
    """It is a key of the ConfigMap, or stands in a CNI configuration that the ConfigMap holds."""
    found = re.search(r"first-interface-index\W+([0-9]{1,2})", str(settings))
    return int(found[1]) if found else 0


def _only_on_hybrid_nodes(daemon: Json | None) -> bool:
    """EKS Hybrid Nodes run Cilium, while the nodes that Karpenter launches beside them run aws-node."""
    return daemon is not None and all(_HYBRID in term for term in parse_daemon(daemon).terms)


def _vpc_cni(cluster: Cluster) -> _Cni | None:
    daemon = _named(cluster, DAEMONSETS, "aws-node")
    # Other CNIs leave it in place, with a selector that matches no node.
    if not daemon or (daemon["spec"]["template"]["spec"].get("nodeSelector") and not _runs(daemon)):
        return None
    containers = daemon["spec"]["template"]["spec"]["containers"]
    on = {v["name"] for each in containers for v in each.get("env", ()) if cilium.is_on(v.get("value"))}
    if "ENABLE_IPv6" in on:
        return _Cni("ipv6", "aws-node has ENABLE_IPv6")
    takers = [feature for name, feature in _TAKES_AN_ENI.items() if name in on]
    reserved = len(takers), f"aws-node has {' and '.join(takers)}"
    if "ENABLE_PREFIX_DELEGATION" in on:
        return _Cni("vpc-cni-prefix", "aws-node has ENABLE_PREFIX_DELEGATION", *reserved)
    return _Cni("vpc-cni", "aws-node runs without ENABLE_PREFIX_DELEGATION", *reserved)


def _runs(daemon: Json) -> bool:
    return bool(daemon.get("status", {}).get("desiredNumberScheduled"))


def _check_prefixes(cluster: Cluster, catalog: Catalog) -> Result:
    """Cilium falls back to single addresses in silence, and a node that has any gets no prefix."""
    able, lacking = 0, []
    try:
        for node in cluster.list(_CILIUM_NODES):
            instance = catalog.by_name.get(node.get("spec", {}).get("eni", {}).get("instance-type", ""))
            enis = (node.get("status", {}).get("eni", {}).get("enis") or {}).values()
            if any(eni.get("addresses") for eni in enis) and not (
                instance and instance.labels[HYPERVISOR] == "xen"
            ):
                able += 1
                lacking += [] if any(eni.get("prefixes") for eni in enis) else [node["metadata"]["name"]]
    except ApiError as error:
        return Result("prefixes", "warning", f"Not tested, as CiliumNodes can't be read: {error}")
    if not able:
        return Result("prefixes", "warning", "Not tested: no Nitro node has pod addresses yet.")
    if not lacking:
        return Result(
            "prefixes", "ok", f"Cilium has given prefixes to {count(able, 'Nitro node')} of {able:,}."
        )
    return Result(
        "prefixes",
        "failed" if len(lacking) == able else "warning",
        f"Cilium has given no prefix to {len(lacking):,} of {count(able, 'Nitro node')}: {some(lacking)}. "
        "Replace nodes that are older than the setting, and check that the subnets have free /28 blocks.",
    )
