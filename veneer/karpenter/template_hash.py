"""The hash of a pool's template. Karpenter notes it on the pool and its NodeClaims, and compares them."""

from typing import NamedTuple

from veneer.karpenter.fields import Json

HASH = "karpenter.sh/nodepool-hash"
VERSION = "karpenter.sh/nodepool-hash-version"
TRUE_HASH = "veneer.io/true-hash"  # where Veneer keeps a NodeClaim's while it moves the node


class TemplateHash(NamedTuple):
    value: str = ""
    version: str = ""  # Karpenter compares two hashes only if this is equal


def template_hash(annotations: Json) -> TemplateHash:
    return TemplateHash(annotations.get(HASH, ""), annotations.get(VERSION, ""))
