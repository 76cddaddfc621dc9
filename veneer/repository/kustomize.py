"""Pools as their kustomizations render them."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from veneer.files.documents import read_documents
from veneer.files.source import Place, Source, SourceError, mentions, read_source
from veneer.repository.embedded import Item
from veneer.repository.found import COMPANIONS, Found, Patch, at, is_wanted
from veneer.repository.helm import makes_pools
from veneer.repository.kustomization import FILE_NAMES, Tree, includes, kustomization_in, read_tree
from veneer.repository.manifests import read_objects
from veneer.repository.releases import RELEASE_MENTION, releases_among
from veneer.repository.rendering import (
    Files,
    Rendered,
    RenderError,
    first_mention,
    objects_of_interest,
    render,
    traced,
    with_karpenters,
    with_pools,
)
from veneer.repository.walk import Entry, folders_above, real
from veneer.scheduling.pdbs import REPLICATED_KINDS
from veneer.text import clip

_ORIGIN = "config.kubernetes.io/origin"


def kustomized(entries: Sequence[Entry], files: Files) -> Iterator[Rendered]:
    """A base is judged through the overlays that include it: only they say what is applied."""
    trees = _outermost(entries)
    roots = [tree for tree in trees if not tree.component]
    reached = {file for tree in roots for file in tree.files}
    as_written = {file for tree in roots if not tree.transforms for file in tree.resources}
    given = {entry.real for entry in entries}
    karpenters, installs = cache(lambda path: bool(with_karpenters([path]))), cache(_installs_pools)
    for tree in roots:
        matters = tree.too_deep or any(map(karpenters, tree.files))
        if (tree.transforms and (matters or files.every_kind)) or any(map(installs, tree.resources)):
            rendered = _rendering(tree, files, matters)
            yield rendered._replace(covers=rendered.covers - as_written) if tree.transforms else rendered
        elif tree.transforms:
            yield Rendered([], set(), unsettled=_unsettled(tree))
        else:
            outside = [path for path in tree.resources if path not in given]
            given.update(outside)
            items = [item for path in outside if path.is_file() for item in files.items(path)]
            if tree.absent and with_pools(tree.files):
                problem = (
                    f"{clip(tree.absent[0], 120)} is not on this disk, so any NodePool in it is not judged."
                )
                items.append(SourceError(first_mention(tree.kustomizations[0], files), problem, False))
            yield Rendered(items, set())
    unused = with_karpenters({p: None for tree in trees for p in tree.patches if p not in reached})
    problem = "this patch is not judged: no kustomization here renders it."
    yield Rendered(
        [SourceError(first_mention(p, files), problem, False) for p in unused], set(unused), unused
    )


def _installs_pools(path: Path) -> bool:
    with suppress(SourceError):
        if path.is_file() and mentions(path, RELEASE_MENTION):
            objects = [document.value for document in read_objects(read_source(path))]
            return any(makes_pools(release.chart) for release in releases_among(objects, path, ""))
    return False


def _unsettled(tree: Tree) -> list[tuple[Path, str]]:
    """Without a pool it is not rendered, so what it patches or scales can't be trusted as written."""
    kinds = list(REPLICATED_KINDS)
    with suppress(SourceError):
        texts = [read_source(path).text for path in (*tree.patches, *tree.kustomizations)]
        kinds += [kind for kind in COMPANIONS if any(kind in text for text in texts)]
    return [(path, kind) for path in tree.files for kind in kinds]


def _outermost(entries: Sequence[Entry]) -> list[Tree]:
    """The kustomizations given that no other includes, and those above that use an entry as a patch."""
    named = (Path(entry.name) for entry in entries if entry.name.endswith(FILE_NAMES))
    given = [real(path.parent) / path.name for path in named if path.name in FILE_NAMES]
    inner = {file for outer in given for file in includes(outer)}
    trees = [read_tree(file) for file in given if real(file) not in inner]
    seen = {file for tree in trees for file in tree.kustomizations}
    if not any(tree.too_deep for tree in trees):  # what is left is included from outside, or in a circle
        for file in given:
            if real(file) not in seen:
                trees.append(read_tree(file))
                seen.update(trees[-1].kustomizations)
    paths = {entry.real for entry in entries} - {patch for tree in trees for patch in tree.patches}
    folders = {each for parent in {path.parent for path in paths} for each in folders_above(parent / "_")}
    for folder in sorted(folders - {file.parent for file in given}, reverse=True):
        if (above := kustomization_in(folder)) and not paths.isdisjoint((tree := read_tree(above)).patches):
            trees.append(tree)
            paths -= set(tree.patches)
    return trees


def _rendering(tree: Tree, files: Files, matters: bool) -> Rendered:
    """`matters` says that the tree holds objects of Karpenter's, which may not be judged unrendered."""
    root, patches = tree.kustomizations[0], tree.patches + tree.kustomizations
    name = files.name(root.parent)
    try:
        objects = list(_rendered(tree, files, name))
    except RenderError as error:
        cause = f"{name} can't be rendered: {error}."
        if not matters:
            items: list[Item] = [SourceError(Place(files.name(root)), f"read as written, as {cause}", False)]
            return Rendered(items if tree.transforms else [], set(), unsettled=_unsettled(tree))
        pools = with_pools(tree.resources) or with_pools(tree.files)
        problem = f"this {'NodePool ' * bool(pools)}is not judged, because {cause}"
        places = [first_mention(path, files) for path in pools or with_karpenters(tree.resources) or [root]]
        items = [SourceError(place, problem, bool(pools) or tree.too_deep) for place in places]
        return Rendered(items, set(tree.files), patches)
    releases = list(releases_among([found.value for found in objects], root, name))
    items = [found for found in objects if is_wanted(found.value, files.every_kind)]
    return Rendered(items, set(tree.files), patches, releases=releases)


def _rendered(tree: Tree, files: Files, name: str) -> Iterator[Found]:
    if tree.unreadable:
        raise RenderError(str(tree.unreadable[0]).rstrip("."))
    if tree.absent:
        raise RenderError(f"{clip(tree.absent[0], 120)} is not on this disk, and nothing is fetched")
    root = tree.kustomizations[0]
    with tempfile.TemporaryDirectory(prefix="veneer-") as scratch:
        # A kustomization around the user's asks where each object came from, and leaves theirs untouched.
        around = {
            "resources": [os.path.relpath(root.parent, real(scratch))],
            "buildMetadata": ["originAnnotations"],
        }
        Path(scratch, FILE_NAMES[0]).write_text(
            json.dumps(around, ensure_ascii=False), "utf-8", "surrogateescape"
        )
        output = render(
            ["kustomize", "build", str(real(scratch))], ["kubectl", "kustomize", str(real(scratch))]
        )
        patches = tuple(_patches(tree, files))
        for document in objects_of_interest(output, every_kind=True):
            origin = (at(document.value, "metadata.annotations") or {}).pop(_ORIGIN, "")
            path = next((at(d.value, "path") for d in read_documents(Source(name, origin))), None)
            found = traced(document, [real(real(scratch) / path) if path else root], files, name)
            yield found._replace(patches=patches)


def _patches(tree: Tree, files: Files) -> Iterator[Patch]:
    """The last to be applied comes first."""
    for path in [*reversed(tree.patches), *tree.kustomizations]:
        with suppress(SourceError):
            source = read_source(path)._replace(name=files.name(path))
            inline = [item.home for item in files.items(path) if isinstance(item, Found) and item.home]
            yield Patch(source, (*read_objects(source), *inline))
