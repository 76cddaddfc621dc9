"""What becomes of a stored object that the CRD accepted and Veneer can't read.

It is named, it is never taken for a good one, and it stops nothing else. The webhook refuses it, the
watches and commands report it and go on, and an overlay keeps its metadata, so that it can be removed.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from veneer.errors import InputError
from veneer.karpenter.fields import Json
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.text import quote

T = TypeVar("T")


class Unreadable(NamedTuple):
    kind: str
    name: str
    uid: str
    problem: str

    def __str__(self) -> str:
        return f"{self.kind} {quote(self.name)} can't be read: {self.problem}"


def read(raw: Json, parse: Callable[[Json], T]) -> T | Unreadable:
    try:
        return parse(raw)
    except InputError as error:
        metadata = raw["metadata"] if isinstance(raw.get("metadata"), dict) else {}
        name, uid = (str(metadata.get(key) or "") for key in ("name", "uid"))
        return Unreadable(str(raw.get("kind") or "An object"), name, uid, str(error))


def read_all(objects: Iterable[Json], parse: Callable[[Json], T]) -> tuple[list[T], list[Unreadable]]:
    results = [read(raw, parse) for raw in objects]
    return (
        [result for result in results if not isinstance(result, Unreadable)],
        [result for result in results if isinstance(result, Unreadable)],
    )


def read_overlay(raw: Json) -> Overlay:
    """One that can't be read prices nothing here, and differs from any that we plan."""
    if not isinstance(found := read(raw, parse_overlay), Unreadable):
        return found
    overlay = parse_overlay({**raw, "spec": {}})
    return overlay._replace(status=overlay.status._replace(unreadable=found.problem))


def among(overlays: Iterable[Overlay]) -> list[Unreadable]:
    return [
        Unreadable("NodeOverlay", o.name, o.status.uid, o.status.unreadable)
        for o in overlays
        if o.status.unreadable
    ]
