"""The JSON merge patches that turn stored objects into planned ones."""

import math

from veneer.karpenter.fields import Json
from veneer.karpenter.nodeclaim import MARKED_AT, NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.quantities import CPU
from veneer.karpenter.template_hash import HASH, TRUE_HASH
from veneer.savings.steering.cover.pools import Cover, read_cover
from veneer.savings.steering.records import PAUSED_UNTIL
from veneer.times import format_timestamp


def pool_patch(planned: Cover, stored: NodePool) -> Json:
    """Empty if they agree. Karpenter's annotations, other people's and a pause stay."""
    assert stored.managed
    manifest = planned.manifest()
    notes = {key: value for key, value in stored.annotations if key != PAUSED_UNTIL}
    if read_cover(stored).limit == planned.limit != 0:  # a quantity has many spellings
        manifest["spec"]["limits"][CPU] = stored.spec["limits"][CPU]
    patch = _changes(
        {"metadata": {"annotations": notes}, "spec": dict(stored.spec)},
        {"metadata": {"annotations": manifest["metadata"]["annotations"]}, "spec": manifest["spec"]},
    )
    if patch:
        # Closing is right whatever has happened since we looked, so no other write may make it fail.
        closes = not planned.limit and planned.template == stored.spec["template"]
        seen = {"uid": stored.uid} if closes else {"resourceVersion": stored.managed.version}
        patch["metadata"] = patch.get("metadata", {}) | seen
    return patch


def _changes(old: Json, new: Json) -> Json:
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if old.get(key) != value:
            nested = isinstance(value, dict) and isinstance(old.get(key), dict)
            patch[key] = _changes(old[key], value) if nested else value
    return patch


def merge_patch(planned: Overlay, stored: Overlay) -> Json:
    """Replaces all that is ours and keeps other people's labels and annotations.

    It applies only to the version that we saw, so an overlay that has since changed hands is safe.
    """
    manifest = planned.manifest()
    metadata = {
        "resourceVersion": stored.status.version,
        "labels": {**dict.fromkeys(stored.labels), **planned.labels},
        "annotations": {**dict.fromkeys(stored.annotations), **planned.annotations},
    }
    if planned.owner != stored.owner:
        metadata["ownerReferences"] = manifest["metadata"].get("ownerReferences", [])
    return {"metadata": metadata, "spec": {"price": None, "capacity": None, **manifest["spec"]}}


def mark_patch(claim: NodeClaim, now: float) -> Json:
    notes = {HASH: MARKED_AT + format_timestamp(math.floor(now)), TRUE_HASH: claim.template_hash.value}
    return {"metadata": {"uid": claim.uid, "annotations": notes}}


def unmark_patch(claim: NodeClaim) -> Json:
    """An upgrade of Karpenter may have given the claim a new hash meanwhile, and that one stays."""
    assert claim.mark
    restored = {HASH: claim.mark.true_hash} if claim.template_hash.value.startswith(MARKED_AT) else {}
    return {"metadata": {"uid": claim.uid, "annotations": {TRUE_HASH: None, **restored}}}
