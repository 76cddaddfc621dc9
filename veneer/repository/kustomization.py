"""What a kustomization would load, found without running anything."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from veneer.files.documents import read_documents
from veneer.files.source import Place, Source, SourceError, read_source
from veneer.repository.walk import real

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
# Kustomize ignores the case of its fields.
_RESOURCES = ("resources", "bases", "components")
_PLUGINS = ("transformers", "generators", "validators")
_PATCHES = ("path", "paths", "patchesstrategicmerge")
_DATA = ("files", "envs", "env", "crds", "configurations", "targetfilepath")
# With only these, a pool comes out as it went in.
_INERT = {
    *("apiversion", "kind", "metadata", "namespace", "images", "sortoptions", "buildmetadata", *_RESOURCES),
    *(
        "configmapgenerator",
        "secretgenerator",
        "generatoroptions",
        "configurations",
        "helmcharts",
        "helmglobals",
    ),
}
MAX_NESTING = 100  # kustomizations, each including the next
_URL = re.compile(r"([^=\s]*=)?\s*https?:", re.IGNORECASE)


@dataclass
class Tree:
    """A kustomization, and all that it includes. Outer ones come first."""

    kustomizations: list[Path] = field(default_factory=list)
    resources: list[Path] = field(default_factory=list)
    patches: list[Path] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)  # remote, or missing
    unreadable: list[SourceError] = field(default_factory=list)
    transforms: bool = False
    component: bool = False  # it can't be rendered by itself
    too_deep: bool = False  # so what lies below is unknown
    included: set[Path] = field(default_factory=set)  # `kustomizations`, to look one up

    @property
    def files(self) -> list[Path]:
        return [*self.resources, *self.patches, *self.kustomizations]


def kustomization_in(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if os.path.isfile(folder / name)), None)  # noqa: PTH113


def read_tree(kustomization: Path) -> Tree:
    tree = Tree()
    _include(tree, kustomization, plugins=False, depth=1)
    return tree


def includes(kustomization: Path) -> Iterator[Path]:
    """The kustomizations that this one names itself."""
    for fields in _mappings(Tree(), kustomization):
        for _, entry in _entries(fields):
            if inner := kustomization_in(real(kustomization.parent / entry)):
                yield real(inner)


def _entries(fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, entries in fields.items():
        if key.lower() in (*_RESOURCES, *_PLUGINS) and isinstance(entries, list):
            yield from ((key.lower(), str(entry)) for entry in entries if entry)


def _include(tree: Tree, file: Path, plugins: bool, depth: int) -> None:
    if real(file) in tree.included:
        return
    if depth > MAX_NESTING:
        problem = f"kustomizations are nested deeper than the limit of {MAX_NESTING}. Flatten them."
        tree.unreadable.append(SourceError(Place(os.path.relpath(file)), problem))
        tree.transforms = tree.too_deep = True
        return
    tree.included.add(real(file))
    tree.kustomizations.append(real(file))
    for fields in _mappings(tree, file):
        tree.component |= len(tree.kustomizations) == 1 and fields.get("kind") == "Component"
        tree.transforms |= any(value and key.lower() not in _INERT for key, value in fields.items())
        _note_files(tree, file.parent, fields)
        for key, entry in _entries(fields):
            _follow(tree, file.parent, entry, plugins or key in _PLUGINS, depth)


def _follow(tree: Tree, folder: Path, entry: str, plugins: bool, depth: int) -> None:
    if plugins and ("\n" in entry or entry.startswith("{")):
        _note_files(tree, folder, _mappings(tree, Source(str(folder), entry)))
    elif "://" in entry or not os.path.exists(folder / entry):  # noqa: PTH110
        tree.absent.append(entry)
    elif inner := kustomization_in(real(folder / entry)):
        _include(tree, inner, plugins, depth + 1)
    elif plugins:
        tree.patches.append(real(folder / entry))
        _note_files(tree, folder, _mappings(tree, folder / entry))
    else:
        tree.resources.append(real(folder / entry))


def _note_files(tree: Tree, folder: Path, value: Any) -> None:
    for key, text in _strings(value, ""):
        if key in (*_PATCHES, *_DATA) and _URL.match(text):
            tree.absent.append(text)
        elif key in _PATCHES and os.path.isfile(folder / text):  # noqa: PTH113
            tree.patches.append(real(folder / text))


def _strings(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, name.lower())


def _mappings(tree: Tree, file: Path | Source) -> list[dict[str, Any]]:
    try:
        documents = read_documents(file if isinstance(file, Source) else read_source(file))
        return [document.value for document in documents if isinstance(document.value, dict)]
    except SourceError as error:
        tree.unreadable.append(error)
        tree.transforms = True
        return []
