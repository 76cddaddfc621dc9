"""What each file of a repository holds as it is written. A file is read once, and only if it may matter."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from veneer.files.source import Source, SourceError, mentions, read_source
from veneer.karpenter.fields import Json
from veneer.repository.embedded import ANY_MENTION, SCRIPT_SUFFIXES, TEMPLATE_SUFFIXES, Item, objects_in
from veneer.repository.manifests import KARPENTER_MENTION, POOL_MENTION, POOL_SETTINGS, read_objects
from veneer.repository.programs import CONSTRUCTED, PROGRAM_SUFFIXES, pool_in_program
from veneer.repository.releases import RELEASE_MENTION, Release, releases_among
from veneer.repository.rendering import Files, first_mention, with_pools
from veneer.repository.templates import has_directives
from veneer.repository.terraform.definitions import objects_in_hcl
from veneer.repository.terraform.modules import MODULE_SUFFIXES
from veneer.repository.terraform.plans import is_plan, objects_in_plan
from veneer.repository.terraform.syntax import HCL_SUFFIXES
from veneer.repository.walk import MANIFEST_SUFFIXES, Entry, real

_READ = (*MANIFEST_SUFFIXES, *SCRIPT_SUFFIXES, *TEMPLATE_SUFFIXES)
_WORTH_READING = re.compile(
    "|".join(each.pattern for each in (ANY_MENTION, POOL_SETTINGS, RELEASE_MENTION)), re.IGNORECASE
)
_IN_A_PROGRAM = re.compile(f"(?i:{POOL_MENTION.pattern})|{CONSTRUCTED.pattern}")
_ANY_OBJECT = re.compile(r"""\bkind["']?\s*:""")


class Contents:
    def __init__(self, entries: Sequence[Entry], lenient: bool, every_kind: bool) -> None:
        self._entries = {entry.real: entry for entry in entries}
        self._lenient, self._every_kind = lenient, every_kind
        self._absolute = any(os.path.isabs(entry.name) for entry in entries)  # noqa: PTH117
        self._items: dict[Path, list[Item]] = {}
        self.sources: dict[Path, Source] = {}
        self.files = Files(self.name, self.items, every_kind)

    def name(self, path: Path) -> str:
        if entry := self._entries.get(path):
            return entry.name
        return str(path) if self._absolute and not path.is_relative_to(real(".")) else os.path.relpath(path)

    def items(self, path: Path) -> list[Item]:
        if path not in self._items:
            try:
                self._items[path] = self._read(self._entries.get(path) or Entry(self.name(path), path))
            except SourceError as error:
                self._items[path] = [error]
        return self._items[path]

    def releases(self, path: Path) -> Iterator[Release]:
        """The charts that this file installs. A HelmRelease's ConfigMaps may be in any file beside it."""
        self.items(path)
        if (source := self.sources.get(path)) and RELEASE_MENTION.search(source.text):
            objects = _objects(path)
            if "valuesFrom" in source.text:
                beside = (raw for each in sorted(path.parent.glob("*.y*ml")) for raw in _objects(each))
                objects += [raw for raw in beside if raw.get("kind") in ("ConfigMap", "Secret")]
            yield from releases_among(objects, path, source.name)

    def _read(self, entry: Entry) -> list[Item]:
        # A pipe can be read only once.
        sure = entry.named and not (self._lenient and entry.real.is_file())
        if entry.suffix in PROGRAM_SUFFIXES and not entry.hidden:
            source = read_source(entry.name) if mentions(entry.name, _IN_A_PROGRAM) else None
            return list(filter(None, [source and pool_in_program(source, entry.real)]))
        any_object = self._every_kind and entry.suffix in MANIFEST_SUFFIXES
        if not (
            sure or mentions(entry.name, _WORTH_READING) or (any_object and mentions(entry.name, _ANY_OBJECT))
        ):
            return []
        if entry.hidden or not (entry.named or entry.suffix in _READ):
            why = "its folder is hidden" if entry.hidden else "Veneer doesn't read this kind of file"
            problem = f"a NodePool here is not judged: {why}."
            return [
                SourceError(first_mention(p, self.files), problem, False) for p in with_pools([entry.real])
            ]
        try:
            source = self.sources[entry.real] = read_source(entry.name)
        except SourceError:
            if sure or with_pools([entry.real]):
                raise
            return []
        return self._parse(source, sure and not self._lenient, any_object)

    def _parse(self, source: Source, expected: bool, any_object: bool) -> list[Item]:
        try:
            items = self._objects_in(source)
        except SourceError as error:
            fatal = bool(POOL_MENTION.search(source.text)) or (expected and self._every_kind)
            if fatal or expected or any_object or KARPENTER_MENTION.search(source.text):
                return [SourceError(error.place, error.problem, fatal)]
            items = []
        if any(isinstance(item, SourceError) or item.is_pool for item in items):
            return items
        # In plain YAML, any other mention is a comment or a reference, such as Argo CD's ignoreDifferences.
        if (mention := POOL_MENTION.search(source.text)) and _may_hide_a_pool(source):
            problem = "this mentions a NodePool, and defines none that can be judged."
        elif not source.name.endswith(MODULE_SUFFIXES) and (mention := POOL_SETTINGS.search(source.text)):
            problem = "these look like settings for a NodePool, which is not judged. Check the rendered text."
        else:
            return items
        return [*items, SourceError(source.place(mention.start()), problem, fatal=False)]

    def _objects_in(self, source: Source) -> list[Item]:
        if source.name.lower().endswith(HCL_SUFFIXES):
            return objects_in_hcl(source) if ANY_MENTION.search(source.text) else []
        return objects_in_plan(source) if is_plan(source) else objects_in(source, self._every_kind)


def _may_hide_a_pool(source: Source) -> bool:
    return not source.name.lower().endswith(HCL_SUFFIXES) and has_directives(source)


def _objects(path: Path) -> list[Json]:
    with suppress(SourceError):
        if path.is_file():
            return [document.value for document in read_objects(read_source(path))]
    return []
