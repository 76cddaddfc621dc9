"""Kubernetes objects from files, folders and standard input."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from veneer.errors import InputError
from veneer.files.documents import Document, child, read_documents, unrendered
from veneer.files.source import STDIN, Source, SourceError, read_source
from veneer.karpenter import nodepool
from veneer.karpenter.fields import Json, SchemaError
from veneer.repository.placeholders import PLACEHOLDER, placeholders_in
from veneer.repository.walk import MANIFEST_SUFFIXES, walk
from veneer.text import quote

T = TypeVar("T")
_POOL_KIND = re.compile(r"\W*(node\W?pools?|provisioner)\W*", re.IGNORECASE)
# In YAML, JSON, HCL or a program, quoted or not. The word alone is in every pod that selects a pool.
POOL_MENTION = re.compile(
    r"""kind\\?["']?\s{0,40}[:=]\s{0,40}\\?["']?(node\W?pools?|provisioner)\b""", re.IGNORECASE
)
KARPENTER_MENTION = re.compile(
    rf"{POOL_MENTION.pattern}|kind\W{{1,40}}((EC2)?NodeClass|NodeOverlay)", re.IGNORECASE
)
# The input of a chart or a module that makes pools.
POOL_SETTINGS = re.compile(
    r"""node_?pools?\\?["']?[ \t]*[:=](?s:.{0,2000}?)requirements\\?["']?[ \t]*[:=]""", re.IGNORECASE
)


def expand(paths: Iterable[str]) -> list[str]:
    """Each file once, with folders replaced by their manifests. Hidden folders are passed over."""
    files = []
    for entry in walk(paths, hidden=False):
        if isinstance(entry, SourceError):
            raise entry
        if entry.named or entry.suffix in MANIFEST_SUFFIXES:
            files.append(entry.name)
    return files


def read_objects(source: Source) -> Iterator[Document]:
    for document in read_documents(source):
        yield from objects_of(document)


def read_manifests(paths: Iterable[str]) -> list[Document]:
    return [found for path in expand(paths) for found in read_objects(read_source(path))]


def objects_of(document: Document) -> Iterator[Document]:
    value = document.value
    if isinstance(value, list):
        for node, item in zip(document.node.value, value, strict=True):
            yield from objects_of(Document(document.source, node, item))
    elif isinstance(value, dict):
        kind = value.get("kind")
        if isinstance(kind, str) and kind.endswith("List") and (items := child(document.node, "items")):
            yield from objects_of(Document(document.source, items[1], value["items"]))
        else:
            yield document


def claims_to_be_a_pool(value: Json) -> bool:
    kind, group = value.get("kind"), str(value.get("apiVersion") or "").partition("/")[0].strip().lower()
    # Other projects have a NodePool too.
    ours = "karpenter" in group or "." not in group or PLACEHOLDER.search(group)
    return bool(isinstance(kind, str) and _POOL_KIND.fullmatch(kind) and ours)


def wrong_version(value: Json) -> str | None:
    kind, version = value.get("kind"), value.get("apiVersion") or ""
    if (kind, version) == ("NodePool", nodepool.API_VERSION):
        return None
    return (
        f"this is a {quote(kind)} of {quote(version)}, and Veneer reads only "
        f'a "NodePool" of "{nodepool.API_VERSION}". Correct it, or migrate it to v1.'
    )


def is_nodepool(document: Document) -> bool:
    """Raises for one that can't be used as it stands, so that it never passes in silence."""
    if not claims_to_be_a_pool(document.value):
        return False
    for placeholder in placeholders_in(document.value):
        raise unrendered(document.source, document.line_of(placeholder.path))
    if problem := wrong_version(document.value):
        raise document.source.error(document.line_of("apiVersion"), problem)
    return True


def nodepools_in(documents: Iterable[Document]) -> list[Document]:
    return [document for document in documents if is_nodepool(document)]


def of_kind(documents: Iterable[Document], *kinds: str) -> list[Document]:
    return [document for document in documents if document.value.get("kind") in kinds]


def parsed(document: Document, parse: Callable[[Json], T]) -> T:
    try:
        return parse(document.value)
    except SchemaError as error:
        raise document.source.error(document.line_of(error.path), f"{error}.") from None


def no_nodepool(paths: Iterable[str]) -> InputError:
    where = ", ".join("standard input" if path == STDIN else path for path in paths) or "the cluster"
    return InputError(f"no NodePool found in {where}.")
