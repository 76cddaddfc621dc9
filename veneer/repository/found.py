"""An object found in a repository: what is judged, and where it was written."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from veneer.files.documents import Document, steps
from veneer.files.source import Place, Source, SourceError
from veneer.karpenter import nodeclass
from veneer.karpenter.fields import Json
from veneer.karpenter.nodepool import REQUIREMENTS_PATH
from veneer.policy import cilium
from veneer.policy.rules.autoscaler_habits import POD_TEMPLATES
from veneer.repository.manifests import claims_to_be_a_pool, wrong_version
from veneer.repository.placeholders import PLACEHOLDER, decides, placeholders_in, settled
from veneer.scheduling import pdbs
from veneer.text import quote

# Read beside the pools, for the rules that need them.
OVERLAY, AUTO_MODE_CLASS = "NodeOverlay", "NodeClass"
COMPANIONS = (nodeclass.KIND, AUTO_MODE_CLASS, OVERLAY, pdbs.KIND, *pdbs.REPLICATED_KINDS, *pdbs.SCALER_KINDS)


class Patch(NamedTuple):
    source: Source
    documents: tuple[Document, ...] = ()  # those that look like the object that they patch


class Found(NamedTuple):
    value: Json  # as rendered, if it was
    place: Place
    home: Document | None = None  # its definition, where that can be read
    file: Source | None = None  # all of the file around `home`, if text can be inserted there
    embedded: bool = False  # in another object, or in a heredoc
    rendering: str = ""  # the kustomization or chart that made `value`
    patches: tuple[Patch, ...] = ()
    unknown: tuple[str, ...] = ()  # fields that hold a placeholder
    written: Json | None = None  # `value` with those fields
    dormant: bool = False  # defined, and switched off
    alternative: bool = False  # to another of its name, if a condition that can't be known is false
    command: str = "veneer check -"  # that judges it once it is rendered

    @property
    def kind(self) -> str:
        return str(self.value["kind"])

    @property
    def is_karpenters(self) -> bool:
        return self.is_pool or self.kind in (nodeclass.KIND, AUTO_MODE_CLASS, OVERLAY)

    @property
    def is_pool(self) -> bool:
        return claims_to_be_a_pool(self.value)

    @property
    def name(self) -> str:
        return str(at(self.value, "metadata.name") or "")

    @property
    def unit(self) -> str:
        """What is applied together with it."""
        return self.rendering or self.place.file

    @property
    def replaces_requirements(self) -> bool:
        """Whether a patch supplies the whole list, so that the definition's has no effect."""
        listed = at(self.value, REQUIREMENTS_PATH)
        return any(at(each.value, REQUIREMENTS_PATH) == listed for each in self._patches_by_name())

    def _patches_by_name(self) -> Iterator[Document]:
        for patch in self.patches:
            yield from (each for each in patch.documents if str(at(each.value, "metadata.name")) in self.name)

    def locate(self, path: str) -> Place:
        """Where a field got its value: in the definition, or in a patch."""
        value = at(self.value, path)
        if path and self.patches and not (self.home and at(self.home.value, path) == value):
            pointer = "/".join(["", *steps(path)])
            for patch in self._patches_by_name():
                if at(patch.value, path) == value:
                    return Place(patch.source.name, patch.line_of(path))
            for source, _ in self.patches:
                if (index := source.text.find(pointer)) >= 0:
                    return source.place(index)
        return Place(self.place.file, self.home.line_of(path)) if self.home else self.place

    def knows(self, path: str) -> bool:
        return not any(steps(path)[: len(field)] == field for field in map(steps, self.unknown))

    def judgeable(self) -> "Found | SourceError":
        """Without the placeholders that don't matter, or the reason why it can't be judged."""
        if not self.is_pool:
            return self
        placeholders = list(placeholders_in(self.value)) if PLACEHOLDER.search(str(self.value)) else []
        deciding = next((p for p in placeholders if decides(p, self.value)), None)
        if (problem := wrong_version(self.value)) and not (deciding and deciding.path == "apiVersion"):
            return SourceError(self.locate("apiVersion"), problem)
        if deciding:
            return self.left_open(self.locate(deciding.path), deciding.text)
        value, unknown = settled(self.value, placeholders)
        return self._replace(value=value, unknown=unknown, written=self.value)

    def left_open(self, place: Place, placeholder: str) -> SourceError:
        return SourceError(
            place,
            f"NodePool {quote(self.name)} is not judged: its verdict depends on the placeholder "
            f"{quote(placeholder)}. Check the rendered text instead, with `{self.command}`.",
        )

    def why_not_fixable(self) -> str | None:
        """Only a whole pool is. In a patch, a list of requirements would replace the one that it patches."""
        if not (self.home and self.file):
            return "its text is generated"
        if not is_whole(self.home.value):
            return "it lacks requirements or a full nodeClassRef, so it may be a patch"
        written = self._replace(value=self.home.value).judgeable()
        if (
            isinstance(written, SourceError)
            or self.replaces_requirements
            or not written._has_requirements_of(self)
        ):
            return f"{self.rendering} changes its requirements"
        return None

    def _has_requirements_of(self, rendered: "Found") -> bool:
        mine, theirs = (at(found.value, REQUIREMENTS_PATH) or [] for found in (self, rendered))
        return len(mine) == len(theirs) and all(
            mine[i] == theirs[i] for i in range(len(mine)) if self.knows(f"{REQUIREMENTS_PATH}[{i}]")
        )


def is_wanted(value: Json, every_kind: bool = False) -> bool:
    kind = value.get("kind")
    if kind == "ConfigMap" and at(value, "metadata.name") == cilium.CONFIG_NAME:
        return True
    return (
        kind in (*COMPANIONS, *POD_TEMPLATES)
        or claims_to_be_a_pool(value)
        or (every_kind and isinstance(kind, str))
    )


def is_whole(pool: Json) -> bool:
    """Whether it has all that the CRD requires, which a patch seldom does."""
    node = at(pool, "spec.template.spec")
    return (
        all(at(node, f"nodeClassRef.{key}") for key in ("group", "kind", "name")) and "requirements" in node
    )


def at(value: Any, path: str) -> Any:
    """The value at a finding's path, or None."""
    with suppress(LookupError, TypeError, ValueError):
        for step in steps(path):
            value = value[int(step) if isinstance(value, list) else step]
        return value
    return None
