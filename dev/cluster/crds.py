"""Karpenter's CRDs: small ones of our own, or the real ones from VENEER_REFERENCE_DIR."""

import os
from pathlib import Path
from typing import Any

import yaml

from veneer.karpenter import labels

Schema = dict[str, Any]

_NAMES = (
    "nodepools.karpenter.sh",
    "nodeoverlays.karpenter.sh",
    "nodeclaims.karpenter.sh",
    "ec2nodeclasses.karpenter.k8s.aws",
)

_TEXT: Schema = {"type": "string"}
_QUANTITIES: Schema = {"type": "object", "additionalProperties": {"x-kubernetes-int-or-string": True}}
_OPERATORS = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt", "Gte", "Lte"]
_OVERLAY_KEYS = [key for key in labels.EC2.labels if key.startswith(labels.EC2.domain)]
_OVERLAY_KEYS += [f"{labels.EC2.domain}/ec2nodeclass"]
_POOL_KEYS = _OVERLAY_KEYS + [
    f"{labels.EC2.domain}/{name}"
    for name in ("instance-tenancy", "capacity-reservation-id", "capacity-reservation-type")
]


def crds() -> list[Schema]:
    if reference := os.environ.get("VENEER_REFERENCE_DIR"):
        folder = Path(reference) / "karpenter-crds"
        files = (f"{group}_{plural}.yaml" for plural, group in (name.split(".", 1) for name in _NAMES))
        return [yaml.load((folder / file).read_text(), yaml.CSafeLoader) for file in files]
    return [
        _crd("NodePool", "v1", _nodepool()),
        _crd("NodeOverlay", "v1alpha1", _nodeoverlay()),
        _crd("NodeClaim", "v1", _node([*_POOL_KEYS, labels.NODEPOOL])),
        _crd("EC2NodeClass", "v1", _open({})),
    ]


def _crd(kind: str, version: str, spec: Schema) -> Schema:
    (name,) = (name for name in _NAMES if name.startswith(kind.lower()))
    plural, group = name.split(".", 1)
    schema = _object({"spec": spec, "status": _open({})}, required=["spec"])
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {
                    "name": version,
                    "served": True,
                    "storage": True,
                    "subresources": {"status": {}},
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def _nodepool() -> Schema:
    template = _object({"metadata": _open({}), "spec": _node(_POOL_KEYS)}, required=["spec"])
    budgets = {"type": "array", "items": _open({"nodes": _TEXT}), "default": [{"nodes": "10%"}]}
    policy = _TEXT | {"default": "WhenEmptyOrUnderutilized"}
    disruption = _open(
        {"budgets": budgets, "consolidationPolicy": policy, "consolidateAfter": _TEXT}, ["consolidateAfter"]
    )
    fields = {
        "template": template,
        "weight": _between(1, 100),
        "limits": _QUANTITIES,
        "disruption": disruption | {"default": {"consolidateAfter": "0s"}},
    }
    return _open(fields, required=["template"])


def _node(keys: list[str]) -> Schema:
    reference = ["group", "kind", "name"]
    fields = {
        "nodeClassRef": _object(dict.fromkeys(reference, _TEXT), required=reference),
        "requirements": _requirements(keys, need_values=["In"], more={"minValues": _between(1, 50)}),
        "expireAfter": _TEXT | {"default": "720h"},
    }
    return _open(fields, required=["nodeClassRef", "requirements"])


def _nodeoverlay() -> Schema:
    amount = r"[0-9]*\.?[0-9]+"
    fields = {
        "requirements": _requirements(
            [*_OVERLAY_KEYS, labels.NODEPOOL], need_values=["In", "NotIn"], more={}
        ),
        "weight": _between(1, 10_000),
        "price": _TEXT | {"pattern": r"^[0-9]+(\.[0-9]+)?$"},
        "priceAdjustment": _TEXT
        | {"pattern": rf"^(-100%|-[0-9][0-9]?(\.[0-9]+)?%|\+{amount}%|[-+]{amount})$"},
        "capacity": _QUANTITIES,
    }
    exclusive = _rule("!(has(self.price) && has(self.priceAdjustment))", "set price or priceAdjustment")
    return _object(fields, required=["requirements"]) | exclusive


def _requirements(keys: list[str], need_values: list[str], more: Schema) -> Schema:
    allowed = [*keys, labels.CAPACITY_TYPE]
    key = _TEXT | {"maxLength": 316, "pattern": rf"^([-.a-z0-9]+/)?{labels.VALUE_PATTERN}$"}
    key |= _rule(f"!self.contains('karpenter.') || self in {allowed}", "this label is restricted")
    operator = _TEXT | {"enum": _OPERATORS}
    values = {"type": "array", "items": _TEXT}
    item = _object({"key": key, "operator": operator, "values": values, **more}, required=["key", "operator"])
    item |= _rule(
        f"!(self.operator in {need_values}) || has(self.values) && size(self.values) > 0", "values are needed"
    )
    return {"type": "array", "maxItems": 100, "x-kubernetes-list-type": "atomic", "items": item}


def _object(fields: Schema, required: list[str] | None = None) -> Schema:
    return {"type": "object", "properties": fields, "required": required or []}


def _open(fields: Schema, required: list[str] | None = None) -> Schema:
    """An object that also keeps the fields that don't matter to Veneer."""
    return _object(fields, required) | {"x-kubernetes-preserve-unknown-fields": True}


def _between(low: int, high: int) -> Schema:
    return {"type": "integer", "minimum": low, "maximum": high}


def _rule(cel: str, message: str) -> Schema:
    return {"x-kubernetes-validations": [{"rule": cel, "message": message}]}
