"""The writes that would turn the stored overlays and cover pools into the planned ones."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from veneer.config import Config
from veneer.karpenter import stamps
from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.preferences.overlays import is_composed
from veneer.savings.planner import Observed, Plan
from veneer.savings.steering.cover.pools import Cover, read_cover
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.savings.steering.records import is_record

Operation = Literal["create", "update", "delete"]

_CONTENT = slice(Overlay._fields.index("owner"))


class Write(NamedTuple):
    operation: Operation
    overlay: Overlay  # the planned one, or the stored one that is to go
    stored: Overlay | None = None

    @property
    def key(self) -> tuple[str, str]:
        return "NodeOverlay", self.overlay.name


class PoolWrite(NamedTuple):
    operation: Operation
    cover: Cover  # likewise
    stored: NodePool | None = None

    @property
    def key(self) -> tuple[str, str]:
        return "NodePool", self.cover.name

    @property
    def growth(self) -> int:
        return self.cover.limit - (read_cover(self.stored).limit if self.stored else 0)


def all_writes(planned: Plan, observed: Observed, config: Config) -> list[Write | PoolWrite]:
    """A cover pool is created only once the overlays without a quantity have been told to skip it."""
    keeps_pools = config.cover.enabled and not observed.blind
    pools = diff_pools(planned.covers, observed.pools) if keeps_pools else []
    later = [write for write in pools if write.operation == "create"]
    return [
        *(write for write in pools if write not in later),
        *diff(planned.overlays, observed.overlays),
        *later,
    ]


def diff(planned: Mapping[str, Overlay], stored: Mapping[str, Overlay]) -> list[Write]:
    """Most urgent first. Overlays that aren't ours never appear."""
    writes = []
    for name, overlay in planned.items():
        if (current := stored.get(name)) is None:
            writes.append(Write("create", overlay))
        elif _differs(overlay, current) and current.ours and not current.status.deleting:
            writes.append(Write("update", overlay, current))
    for name, current in stored.items():
        if name not in planned and current.ours and not current.status.deleting:
            writes.append(Write("delete", current, current))
    return sorted(writes, key=_urgency)


def _differs(planned: Overlay, stored: Overlay) -> bool:
    # A pool from a file has no uid yet, so nothing can refer to it.
    unborn = planned.owner is not None and not planned.owner.uid
    return planned[_CONTENT] != stored[_CONTENT] or not (unborn or planned.owner == stored.owner)


def _urgency(write: Write) -> int:
    """A discount whose commitment is used up costs money for as long as it stays."""
    if target_of(write.overlay) or write.overlay.labels.get(stamps.TYPE) == stamps.COVER:
        return 0 if write.operation == "delete" else 2
    if write.operation != "delete":
        return 2 if is_record(write.overlay) else 3
    return 1 if is_composed(write.overlay) else 4


def diff_pools(planned: Mapping[str, Cover], pools: Iterable[NodePool]) -> list[PoolWrite]:
    """Limits fall before any rises, so that room which changes hands is never in two pools at once."""
    stored = {pool.name: pool for pool in pools if pool.managed and not pool.deleting}
    writes = [
        PoolWrite("delete", read_cover(pool), pool) for name, pool in stored.items() if name not in planned
    ]
    for name, cover in planned.items():
        if name not in stored:
            writes.append(PoolWrite("create", cover))
        elif pool_patch(cover, stored[name]):
            writes.append(PoolWrite("update", cover, stored[name]))
    return sorted(writes, key=lambda write: write.growth)


def waits_for(write: Write | PoolWrite, owed: Write | PoolWrite) -> bool:
    """Whether a write must be held back while an earlier one keeps failing."""
    if isinstance(write, PoolWrite):
        return isinstance(owed, PoolWrite) and owed.growth < 0 < write.growth
    # When overlays.merge is switched, a pool keeps its old overlay until it has the new one.
    return (
        isinstance(owed, Write)
        and write.operation == "delete" != owed.operation
        and write.overlay.labels.get(stamps.TYPE) == stamps.PREFERENCE == owed.overlay.labels.get(stamps.TYPE)
        and write.overlay.weight == owed.overlay.weight
        and not is_composed(write.overlay)
        and not set(write.overlay.pool_names).isdisjoint(owed.overlay.pool_names)
    )


def pool_patch(planned: Cover, stored: NodePool) -> Json:
    """Empty if they agree. Karpenter's annotations, and other people's, stay."""
    assert stored.managed
    manifest = planned.manifest()
    had = {"metadata": {"annotations": dict(stored.annotations)}, "spec": dict(stored.spec)}
    if read_cover(stored).limit == planned.limit != 0:  # a quantity has many spellings
        manifest["spec"]["limits"] = {"cpu": stored.spec["limits"]["cpu"]}
    patch = _changes(
        had, {"metadata": {"annotations": manifest["metadata"]["annotations"]}, "spec": manifest["spec"]}
    )
    if patch:
        patch.setdefault("metadata", {})["resourceVersion"] = stored.managed.version
    return patch


def _changes(old: Json, new: Json) -> Json:
    """As a JSON merge patch."""
    patch: Json = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if old.get(key) != value:
            patch[key] = (
                _changes(old[key], value)
                if isinstance(value, dict) and isinstance(old.get(key), dict)
                else value
            )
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
