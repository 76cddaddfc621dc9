"""Small builders for the objects that tests need."""

from functools import cache

from dev.cluster.lumina import ACCOUNT, REGION
from veneer.config import Config
from veneer.config.section import merged
from veneer.files.catalog import load_catalog

catalog = cache(load_catalog)

_KEYS = {
    "type": "node.kubernetes.io/instance-type",
    "arch": "kubernetes.io/arch",
    "capacity": "karpenter.sh/capacity-type",
    "zone": "topology.kubernetes.io/zone",
    "pool": "karpenter.sh/nodepool",
}


def requirement(text, **more):
    """From "family In c5 m5". A key without a slash is short for one of Karpenter's."""
    key, operator, *values = text.split()
    key = key if "/" in key else _KEYS.get(key, f"karpenter.k8s.aws/instance-{key}")
    return {"key": key, "operator": operator, **({"values": values} if values else {}), **more}


GUARDRAILS = ("hypervisor In nitro", "size NotIn nano micro small medium")


def pool(name="default", *requirements, preferences=None, labels=None, group="karpenter.k8s.aws", **spec):
    """A NodePool manifest. `preferences` maps numbers to annotation texts."""
    annotations = {f"veneer.io/preference.{n}": text for n, text in (preferences or {}).items()}
    node = {
        "nodeClassRef": {"group": group, "kind": "EC2NodeClass", "name": "default"},
        "requirements": [requirement(r) if isinstance(r, str) else r for r in requirements],
    }
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": name, **({"annotations": annotations} if annotations else {})},
        "spec": {"template": {**({"metadata": {"labels": labels}} if labels else {}), "spec": node}, **spec},
    }


def node_class(name="default", ami="al2023@latest", **spec):
    terms = [{"tags": {"use": "nodes"}}]
    needed = {"role": "node", "subnetSelectorTerms": terms, "securityGroupSelectorTerms": terms}
    return {
        "apiVersion": "karpenter.k8s.aws/v1",
        "kind": "EC2NodeClass",
        "metadata": {"name": name},
        "spec": {**needed, "amiSelectorTerms": [{"alias": ami}], **spec},
    }


def overlay(name, *requirements, labels=None, **spec):
    return {
        "apiVersion": "karpenter.sh/v1alpha1",
        "kind": "NodeOverlay",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": {"requirements": [requirement(r) for r in requirements], **spec},
    }


def nodeclaim(name, instance_type="m5.xlarge", capacity="on-demand", zone=f"{REGION}a"):
    labels = {_KEYS["type"]: instance_type, _KEYS["capacity"]: capacity, _KEYS["zone"]: zone}
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodeClaim",
        "metadata": {"name": name, "labels": labels if instance_type else {}},
        "spec": {
            "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
            "requirements": [],
        },
    }


def settings(**given):
    """A config file's content, with the test account, and every address on loopback."""
    base = {
        "prometheusUrl": "http://127.0.0.1:1",
        "metricsBindAddress": "127.0.0.1:0",
        "healthProbeBindAddress": "127.0.0.1:0",
        "aws": {"accountId": ACCOUNT, "region": REGION},
    }
    return merged(base, given)


def config(**given):
    return Config.model_validate(settings(**given))


def places(value, path=()):
    """The path to every value inside a JSON value."""
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for step, child in children:
        yield (*path, step)
        yield from places(child, (*path, step))


def open_crd(api_version, kind, scope="Cluster"):
    """For another project's kind, whose schema doesn't matter here."""
    (group, version), plural = api_version.split("/"), f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
