"""Every NodePool under some paths, as it would be applied. One that can't be judged is named."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from veneer.files.source import STDIN, Source, SourceError, mentions, read_source
from veneer.repository.embedded import ANY_MENTION, SCRIPT_SUFFIXES, TEMPLATE_SUFFIXES, Item, objects_in
from veneer.repository.found import Found
from veneer.repository.helm import charts
from veneer.repository.kustomize import kustomized
from veneer.repository.manifests import POOL_MENTION
from veneer.repository.rendering import Files, Rendered, first_mention, with_pools
from veneer.repository.walk import MANIFEST_SUFFIXES, Entry, excluded, real, walk

_READ = (*MANIFEST_SUFFIXES, *SCRIPT_SUFFIXES, *TEMPLATE_SUFFIXES)
# The input of a chart or a module that makes pools.
_POOL_SETTINGS = re.compile(
    r"""node_?pools?["']?[ \t]*[:=](?s:.{0,2000}?)requirements["']?[ \t]*[:=]""", re.IGNORECASE
)
_WORTH_READING = re.compile(f"{ANY_MENTION.pattern}|{_POOL_SETTINGS.pattern}", re.IGNORECASE)


class Survey(NamedTuple):
    pools: list[Found]
    companions: list[Found]
    problems: list[SourceError]
    given: dict[str, Source]  # the files under the paths that were read, by name


def survey(
    paths: Sequence[str],
    exclude: Sequence[str] = (),
    lenient: bool = False,
    report: Callable[[str], None] = lambda _: None,
) -> Survey:
    """`lenient` treats a file that was named like one in a folder: unread unless it mentions a pool."""
    listed = walk(paths, exclude)
    entries = [entry for entry in listed if isinstance(entry, Entry)]
    reader = _Reader(entries, lenient)
    on_disk = [entry for entry in entries if not entry.hidden and entry.name != STDIN]
    renderings: list[Rendered] = []
    for renderer in (kustomized, charts):
        report("Rendering kustomizations and charts")
        renderings += renderer(on_disk, reader.files)
    rendered = [item for r in renderings for item in r.items if not excluded(item.place.file, exclude)]
    patches = {path for rendering in renderings for path in rendering.covers if path in rendering.patches}
    covered = {path for rendering in renderings for path in rendering.covers} - patches
    excuses = {path: excuse for rendering in renderings for path, excuse in rendering.excuses.items()}
    unsettled: dict[Path, set[str]] = defaultdict(set)
    for path, kind in (pair for rendering in renderings for pair in rendering.unsettled):
        unsettled[path].add(kind)
    items: list[Item] = []
    for number, entry in enumerate(listed, 1):
        report(f"File {number:,} of {len(listed):,}")
        if isinstance(entry, SourceError):
            items.append(entry)
        elif entry.real in covered:
            items += _left_over(reader.items(entry.real), [i for i in rendered if i.place.file == entry.name])
        elif entry.real not in patches:
            items += _as_they_stand(reader.items(entry.real), excuses.get(entry.real), unsettled[entry.real])
    items += [item.judgeable() if isinstance(item, Found) else item for item in rendered]
    found = [item for item in items if isinstance(item, Found)]
    problems = {str(item): item for item in items if isinstance(item, SourceError)}
    return Survey(
        [item for item in found if item.is_pool],
        [item for item in found if not item.is_pool],
        list(problems.values()),
        {source.name: source for entry in entries if (source := reader.sources.get(entry.real))},
    )


def _as_they_stand(items: list[Item], excuse: str | None, unsettled: set[str]) -> Iterator[Item]:
    for written in items:
        item = written.judgeable() if isinstance(written, Found) else written
        if isinstance(item, Found) and item.value["kind"] in unsettled:
            item = item._replace(unknown=("spec",))
        if excuse and isinstance(item, SourceError):
            item = SourceError(item.place, f"this NodePool is not judged, because {excuse}.", item.fatal)
        yield item


def _left_over(items: list[Item], from_here: list[Item]) -> Iterator[Item]:
    """What a rendering leaves unsaid about one of its files."""
    if any(isinstance(item, SourceError) for item in from_here):
        return
    places = {item.place for item in from_here}
    written = [item for item in items if isinstance(item, Found) and item.place not in places]
    yield from (item.judgeable() for item in written if item.embedded)
    pools = {item.name for item in from_here if isinstance(item, Found) and item.is_pool}
    unread = [item for item in items if isinstance(item, SourceError) and item.fatal]
    defined = [item for item in items if isinstance(item, Found) and item.is_pool and not item.embedded]
    if len(defined) + len(unread) > len(pools):
        missing: list[Item] = [*defined, *unread]
        if place := next((item.place for item in missing if item.place not in places), None):
            yield SourceError(place, "a NodePool here is not judged: rendering leaves it out.", fatal=False)


class _Reader:
    """Reads each file once."""

    def __init__(self, entries: Sequence[Entry], lenient: bool) -> None:
        self._entries = {entry.real: entry for entry in entries}
        self._lenient = lenient
        self._items: dict[Path, list[Item]] = {}
        self.sources: dict[Path, Source] = {}
        self.files = Files(self.name, self.items)

    def name(self, path: Path) -> str:
        if entry := self._entries.get(path):
            return entry.name
        near = path.is_relative_to(real(".")) or not any(
            Path(e.name).is_absolute() for e in self._entries.values()
        )
        return os.path.relpath(path) if near else str(path)

    def items(self, path: Path) -> list[Item]:
        if path not in self._items:
            try:
                self._items[path] = self._read(self._entries.get(path) or Entry(self.name(path), path))
            except SourceError as error:
                self._items[path] = [error]
        return self._items[path]

    def _read(self, entry: Entry) -> list[Item]:
        # A pipe can be read only once.
        sure = entry.named and not (self._lenient and entry.real.is_file())
        if not sure and not mentions(entry.name, _WORTH_READING):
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
        return self._parse(source, sure and not self._lenient)

    def _parse(self, source: Source, expected: bool) -> list[Item]:
        mention = POOL_MENTION.search(source.text)
        try:
            items = objects_in(source)
        except SourceError as error:
            if mention or expected:
                return [SourceError(error.place, error.problem, fatal=bool(mention))]
            items = []
        if any(isinstance(item, SourceError) or item.is_pool for item in items):
            return items
        if mention:
            problem = "this mentions a NodePool, and defines none that can be judged."
        elif mention := _POOL_SETTINGS.search(source.text):
            problem = "these look like settings for a NodePool, which is not judged. Check the rendered text."
        else:
            return items
        return [*items, SourceError(source.place(mention.start()), problem, fatal=False)]
