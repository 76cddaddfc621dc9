"""Pools as their kustomizations render them."""

import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from veneer.files.documents import read_documents
from veneer.files.source import Source, SourceError, read_source
from veneer.repository.embedded import Item
from veneer.repository.found import COMPANIONS, Found, Patch, at
from veneer.repository.kustomization import FILE_NAMES, Tree, kustomization_in, read_tree
from veneer.repository.manifests import read_objects
from veneer.repository.rendering import (
    Files,
    Rendered,
    RenderError,
    first_mention,
    objects_of_interest,
    render,
    traced,
    with_pools,
)
from veneer.repository.walk import Entry, folders_above, real
from veneer.scheduling.pdbs import REPLICATED_KINDS
from veneer.text import clip

_ORIGIN = "config.kubernetes.io/origin"


def kustomized(entries: Sequence[Entry], files: Files) -> Iterator[Rendered]:
    """A base is judged through the overlays that include it: only they say what is applied."""
    trees = _trees(entries)
    included = {file for tree in trees for file in tree.kustomizations[1:]}
    roots = [t for t in trees if t.kustomizations[0] not in included and not t.component]
    reached = {file for tree in roots for file in tree.kustomizations}
    as_written = {file for tree in roots if not tree.transforms for file in tree.resources}
    for tree in trees:
        if tree in roots and tree.transforms and with_pools(tree.files):
            yield Rendered(
                _items(tree, files), set(tree.files) - as_written, tree.patches + tree.kustomizations
            )
        elif tree in roots and tree.absent and with_pools(tree.files):
            problem = f"{clip(tree.absent[0], 120)} is not on this disk, so any NodePool in it is not judged."
            yield Rendered([SourceError(first_mention(tree.kustomizations[0], files), problem, False)], set())
        elif tree in roots and tree.transforms:
            yield Rendered([], set(), unsettled=_unsettled(tree))
        elif tree.kustomizations[0] not in reached:
            problem = "this patch is not judged: no kustomization here renders it."
            unused = with_pools(tree.patches)
            yield Rendered(
                [SourceError(first_mention(p, files), problem, False) for p in unused], set(unused), unused
            )


def _unsettled(tree: Tree) -> list[tuple[Path, str]]:
    """Without a pool it is not rendered, so what it patches or scales can't be trusted as written."""
    kinds = list(REPLICATED_KINDS)
    with suppress(SourceError):
        texts = [read_source(path).text for path in (*tree.patches, *tree.kustomizations)]
        kinds += [kind for kind in COMPANIONS if any(kind in text for text in texts)]
    return [(path, kind) for path in tree.files for kind in kinds]


def _trees(entries: Sequence[Entry]) -> list[Tree]:
    """The kustomizations among the entries, and those above them that use one as a patch."""
    given = [
        real(Path(e.name).parent) / Path(e.name).name for e in entries if Path(e.name).name in FILE_NAMES
    ]
    trees = {file: read_tree(file) for file in given}
    paths = {entry.real for entry in entries}
    for folder in sorted(
        {above for parent in {p.parent for p in paths} for above in folders_above(parent / "_")}
    ):
        if (file := kustomization_in(folder)) and file not in trees:
            known = {patch for tree in trees.values() for patch in tree.patches}
            if paths.intersection((tree := read_tree(file)).patches) - known:
                trees[file] = tree
    return list(trees.values())


def _items(tree: Tree, files: Files) -> list[Item]:
    name = files.name(tree.kustomizations[0].parent)
    try:
        return list(_rendered(tree, files, name))
    except RenderError as error:
        problem = f"this NodePool is not judged, because {name} can't be rendered: {error}."
        pools = with_pools(tree.resources) or with_pools(tree.files)
        return [SourceError(first_mention(path, files), problem) for path in pools]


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
        for document in objects_of_interest(output):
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
