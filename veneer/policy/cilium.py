"""What Cilium's ConfigMap says of the nodes that it runs on."""

from collections.abc import Mapping

from veneer.karpenter.fields import Json

CONFIG_NAME = "cilium-config"
NOT_READY = "node.cilium.io/agent-not-ready"

Settings = Mapping[str, object]  # the ConfigMap's data


def settings_in(raw: Json) -> Settings:
    """Empty for any other object."""
    match raw:
        case {"kind": "ConfigMap", "metadata": {"name": name}, "data": dict(data)} if name == CONFIG_NAME:
            return data
    return {}


def is_on(value: object) -> bool:
    return str(value).lower() in ("true", "t", "1")


def network_mode(settings: Settings) -> str:
    """Empty if another plugin hands out the addresses. With `portmap` chained to it, Cilium still does."""
    if not settings or settings.get("cni-chaining-mode", "none") not in ("none", "portmap", ""):
        return ""
    if settings.get("ipam") != "eni":
        return "overlay"
    return "cilium-prefix" if is_on(settings.get("aws-enable-prefix-delegation")) else "vpc-cni"


def taint_of(settings: Settings) -> str:
    """The key of the taint that Cilium's operator puts on a node until its agent runs, if it puts one."""
    if not is_on(settings.get("set-cilium-node-taints")):
        return ""
    return str(settings.get("agent-not-ready-taint-key") or NOT_READY)
