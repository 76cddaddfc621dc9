"""Karpenter's feature gates, as its Deployment sets them."""

import re
from collections.abc import Iterable

from veneer.karpenter.fields import Json


def feature_gate(deployments: Iterable[Json], name: str) -> bool | None:
    """None if no Deployment shows its gates."""
    for deployment in deployments:
        for container in deployment["spec"]["template"]["spec"]["containers"]:
            # The last of a repeated variable counts, and the flag beats them all.
            gates = [v.get("value") for v in container.get("env", ()) if v["name"] == "FEATURE_GATES"]
            gates += re.findall(r"-feature-gates[= ](\S+)", " ".join(container.get("args", ())))
            if gates and gates[-1] is not None:
                return re.search(rf"\b{name}\s*=\s*(?i:true|t|1)\b", gates[-1]) is not None
    return None
