"""Every NodePool under some paths, as it would be applied. One that can't be judged is named."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from veneer.files.source import STDIN, Source, SourceError
from veneer.repository.contents import Contents
from veneer.repository.embedded import Item
from veneer.repository.found import Found
from veneer.repository.helm import charts
from veneer.repository.kustomize import kustomized
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.repository.rendering import Rendered
from veneer.repository.terraform.roots import evaluated
from veneer.repository.walk import Entry, excluded, walk


class Survey(NamedTuple):
    pools: list[Found]
    companions: list[Found]
    problems: list[SourceError]
    given: dict[str, Source]  # the files under the paths that were read, by name
    entries: Sequence[Entry] = ()  # every file under the paths


def survey(
    paths: Sequence[str],
    reading: Reading = AS_IT_IS,
    lenient: bool = False,
    report: Callable[[str], None] = lambda _: None,
    every_kind: bool = False,
) -> Survey:
    """The one way in which any command reads its PATHs.

    `lenient` treats a file that was named like one in a folder: unread unless it mentions a pool.
    `every_kind` makes every other object a companion, and not only those that the rules need.
    """
    listed = walk(paths, reading.exclude)
    entries = [entry for entry in listed if isinstance(entry, Entry)]
    contents = Contents(entries, lenient, every_kind)
    renderings = _renderings(entries, contents, reading, report)
    rendered = [
        item for r in renderings for item in r.items if not excluded(item.place.file, reading.exclude)
    ]
    patches = {path for rendering in renderings for path in rendering.covers.intersection(rendering.patches)}
    covered = {path for rendering in renderings for path in rendering.covers} - patches
    excuses = {path: excuse for rendering in renderings for path, excuse in rendering.excuses.items()}
    unsettled: dict[Path, set[str]] = defaultdict(set)
    for path, kind in (pair for rendering in renderings for pair in rendering.unsettled):
        unsettled[path].add(kind)
    by_file: dict[str, list[Item]] = defaultdict(list)
    for item in rendered:
        by_file[item.place.file].append(item)
    items: list[Item] = []
    for entry in listed:
        if isinstance(entry, SourceError):
            items.append(entry)
        elif entry.real in covered:
            items += _left_over(contents.items(entry.real), by_file[entry.name])
        elif entry.real not in patches:
            items += _as_they_stand(
                contents.items(entry.real), excuses.get(entry.real), unsettled[entry.real]
            )
    items += [item.judgeable() if isinstance(item, Found) else item for item in rendered]
    found = [item for item in items if isinstance(item, Found)]
    problems = {str(item): item for item in items if isinstance(item, SourceError)}
    return Survey(
        [item for item in found if item.is_pool],
        [item for item in found if not item.is_pool],
        list(problems.values()),
        {source.name: source for entry in entries if (source := contents.sources.get(entry.real))},
        entries,
    )


def _renderings(
    entries: list[Entry], contents: Contents, reading: Reading, report: Callable[[str], None]
) -> list[Rendered]:
    """Charts come last, because everything else may give them values."""
    on_disk = [entry for entry in entries if not entry.hidden and entry.name != STDIN]
    report("Rendering kustomizations")
    renderings = list(kustomized(on_disk, contents.files))
    report("Evaluating Terraform")
    renderings += evaluated(on_disk, contents.files)
    covered = {path for rendering in renderings for path in rendering.covers}
    releases = [release for rendering in renderings for release in rendering.releases]
    for number, entry in enumerate(on_disk, 1):
        report(f"File {number:,} of {len(on_disk):,}")
        releases += () if entry.real in covered else contents.releases(entry.real)
    report("Rendering charts")
    return [*renderings, *charts(on_disk, contents.files, releases, reading)]


def _as_they_stand(items: list[Item], excuse: str | None, unsettled: set[str]) -> Iterator[Item]:
    for written in items:
        item = written.judgeable() if isinstance(written, Found) else written
        if isinstance(item, Found) and item.value["kind"] in unsettled:
            item = item._replace(unknown=("spec",))
        if excuse and isinstance(item, SourceError):
            item = SourceError(item.place, f"this is not judged, because {excuse}.", item.fatal)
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
