"""Runs kustomize or helm, and ties what it prints to the files that it came from."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from veneer.files.documents import Document
from veneer.files.source import Place, Source, SourceError, mentions, read_source
from veneer.repository.embedded import Item
from veneer.repository.found import Found, at, is_wanted
from veneer.repository.manifests import KARPENTER_MENTION, POOL_MENTION, read_objects
from veneer.repository.releases import Release
from veneer.text import clip, either

TIMEOUT = 120  # seconds
_OFFLINE = {"KUBECONFIG": os.devnull, "GIT_ALLOW_PROTOCOL": "none", "KUBERNETES_SERVICE_HOST": ""}


class RenderError(Exception):
    """Why there is no rendering, as the end of a sentence."""


class Files(NamedTuple):
    """What a renderer may ask about the repository."""

    name: Callable[[Path], str]
    items: Callable[[Path], list[Item]]
    every_kind: bool = False  # not only pools and their companions are wanted


class Rendered(NamedTuple):
    items: list[Item]
    covers: set[Path]  # files whose own objects are not judged as they stand
    patches: Collection[Path] = ()  # those of them that define nothing
    excuses: Mapping[Path, str] = {}  # for the files that it leaves, why
    unsettled: Collection[tuple[Path, str]] = ()  # files, and a kind in each that it may change unseen
    releases: Sequence[Release] = ()  # the charts that it installs


def render(*commands: Sequence[str]) -> Source:
    """The output of the first of the commands whose program is on PATH."""
    command = next((command for command in commands if shutil.which(command[0])), None)
    if command is None:
        raise RenderError(f"it takes {either([command[0] for command in commands])} on PATH")
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT, env=os.environ | _OFFLINE
        )
    except subprocess.TimeoutExpired:
        raise RenderError(f"{command[0]} took over {TIMEOUT} s") from None
    except OSError as error:
        raise RenderError(f"{command[0]} can't be run: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        cause = said[max(said.lower().find("error:"), 0) :].partition("\n\n")[0]
        raise RenderError(f"{command[0]} says: {clip(' '.join(cause.split()), 400).rstrip('.')}")
    return Source(f"the output of {command[0]}", done.stdout.decode(errors="replace"))


def objects_of_interest(output: Source, every_kind: bool = False) -> list[Document]:
    try:
        return [document for document in read_objects(output) if is_wanted(document.value, every_kind)]
    except SourceError as error:
        raise RenderError(str(error).rstrip(".")) from None


def traced(document: Document, origins: Sequence[Path], files: Files, rendering: str) -> Found:
    """The rendered object, with its definition if one of the files has it, and else the first file."""
    name = str(at(document.value, "metadata.name"))
    for origin in origins:
        written = [
            i
            for i in files.items(origin)
            if isinstance(i, Found) and i.value["kind"] == document.value["kind"]
        ]
        # A kustomization may add a prefix or a suffix to the name.
        fitting = [
            found for found in written if found.name == name or (origin == origins[0] and found.name in name)
        ]
        if fitting or (origin == origins[0] and len(written) == 1):
            home = max(fitting or written, key=lambda found: len(found.name))
            return home._replace(value=document.value, rendering=rendering, unknown=())
    return Found(document.value, first_mention(origins[0], files), rendering=rendering)


def first_mention(path: Path, files: Files) -> Place:
    try:
        source = read_source(path)._replace(name=files.name(path))
    except SourceError:
        return Place(files.name(path), 1)
    mention = POOL_MENTION.search(source.text) or KARPENTER_MENTION.search(source.text)
    return source.place(mention.start() if mention else 0)


def with_pools(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if _has(path, POOL_MENTION)]


def with_karpenters(paths: Iterable[Path]) -> list[Path]:
    """Those that mention a pool, a class or an overlay."""
    return [path for path in paths if _has(path, KARPENTER_MENTION)]


def _has(path: Path, mention: re.Pattern[str]) -> bool:
    try:
        return os.path.isfile(path) and mentions(path, mention)  # noqa: PTH113 (Path.is_file can raise)
    except SourceError:
        return True
