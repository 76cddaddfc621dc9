"""The writes that would turn the stored overlays into the planned ones."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from veneer.karpenter.fields import Json
from veneer.karpenter.overlay import Overlay
from veneer.savings.steering.overlays import is_composed, target_of

Operation = Literal["create", "update", "delete"]

_CONTENT = slice(Overlay._fields.index("status"))


class Write(NamedTuple):
    operation: Operation
    overlay: Overlay  # the planned one, or the stored one that is to go
    stored: Overlay | None = None


def diff(planned: Mapping[str, Overlay], stored: Mapping[str, Overlay]) -> list[Write]:
    """Most urgent first. Overlays that aren't ours never appear."""
    writes = []
    for name, overlay in planned.items():
        if (current := stored.get(name)) is None:
            writes.append(Write("create", overlay))
        elif current[_CONTENT] != overlay[_CONTENT] and current.ours and not current.status.deleting:
            writes.append(Write("update", overlay, current))
    for name, current in stored.items():
        if name not in planned and current.ours and not current.status.deleting:
            writes.append(Write("delete", current, current))
    return sorted(writes, key=_urgency)


def _urgency(write: Write) -> int:
    """A discount whose commitment is used up costs money for as long as it stays."""
    if target_of(write.overlay):
        return 0 if write.operation == "delete" else 2
    return 1 if write.operation == "delete" and is_composed(write.overlay) else 3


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
