"""Pools as their charts render them, with each set of values that the repository or the user gives."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from veneer.errors import InputError
from veneer.files.documents import read_documents
from veneer.files.source import Place, Source, SourceError, read_source
from veneer.repository.embedded import Item
from veneer.repository.found import Found
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.repository.releases import Release
from veneer.repository.rendering import (
    Files,
    Rendered,
    RenderError,
    objects_of_interest,
    render,
    traced,
    with_karpenters,
)
from veneer.repository.walk import Entry, folders_above, real, walk
from veneer.text import some

_VALUES = re.compile(r"(.+[-_.])?values([-_.].+)?\.ya?ml")
_SOURCE = re.compile(r"^# Source: [^/\n]*/(.*)$", re.MULTILINE)
_RELEASE_NAME = re.compile(r"[a-z0-9]([-a-z0-9]{0,51}[a-z0-9])?")


class _Chart(NamedTuple):
    folder: Path
    members: list[Path]
    karpenters: list[Path]  # the members that mention one of Karpenter's kinds

    @property
    def values(self) -> list[Path]:
        return [path for path in self.members if path.parent == self.folder and _VALUES.fullmatch(path.name)]

    @property
    def helpers(self) -> list[Path]:
        return [path for path in self.members if path.name.startswith("_")]

    @property
    def may_make_pools(self) -> bool:
        return bool(self.karpenters) or any(path.suffix == ".tgz" for path in self.members)


def charts(
    entries: Sequence[Entry], files: Files, releases: Sequence[Release] = (), reading: Reading = AS_IT_IS
) -> Iterator[Rendered]:
    """The charts that the entries belong to, and those that the releases point at."""
    given: dict[Path, set[Path]] = {release.chart: set() for release in releases}
    above = {folder: _charts_from(folder) for folder in {entry.real.parent for entry in entries}}
    for entry in entries:
        if chart := next((c for c in reversed(above[entry.real.parent]) if _belongs(entry.real, c)), None):
            given.setdefault(chart, set()).add(entry.real)
    if (reading.values or reading.settings) and not given:
        raise InputError("--values and --set are for charts, and no PATH holds a Chart.yaml.")
    for folder, paths in given.items():
        found = _chart_in(folder)
        declared = [release for release in releases if release.chart == folder]
        if found.may_make_pools or files.every_kind or reading.values:
            yield _rendered(found, _installs(found, declared, paths, reading), paths, files)


def makes_pools(chart: Path) -> bool:
    return _chart_in(chart).may_make_pools


def _chart_in(folder: Path) -> _Chart:
    members = [e.real for e in walk([str(folder)]) if isinstance(e, Entry) and _belongs(e.real, folder)]
    return _Chart(folder, members, with_karpenters(members))


def _charts_from(folder: Path) -> list[Path]:
    return [above for above in folders_above(folder / "_") if os.path.isfile(above / "Chart.yaml")]  # noqa: PTH113


def _belongs(path: Path, chart: Path) -> bool:
    if not path.is_relative_to(chart):
        return False
    first = path.relative_to(chart).parts[0]
    return first in ("templates", "charts", "Chart.yaml") or bool(_VALUES.fullmatch(first))


def _installs(chart: _Chart, declared: list[Release], given: set[Path], reading: Reading) -> list[Release]:
    """A declared release replaces the defaults. A values file that nothing names is tried by itself."""
    installs = list(declared) or [Release(chart.folder)]
    if not reading.values:
        used = {source.name for release in declared for source in release.values}
        for path in chart.values:
            if path.name != "values.yaml" and path in given and str(path) not in used:
                with suppress(SourceError):  # it is reported as a file
                    installs.append(Release(chart.folder, path.name, (read_source(path),)))
    flags = tuple(f"--set={setting}" for setting in reading.settings)
    return [
        each._replace(
            label=" and ".join(filter(None, [each.label, *(source.name for source in reading.values)])),
            values=each.values + reading.values,
            flags=each.flags + flags,
        )
        for each in installs
    ]


def _rendered(chart: _Chart, installs: list[Release], given: set[Path], files: Files) -> Rendered:
    items: list[Item] = []
    covers: set[Path] = set()
    excuse = f"{files.name(chart.folder)} doesn't render it with the values that it has"
    for release in installs:
        own = [path for source in release.values if (path := real(source.name)).is_file()]
        place = Place(files.name(release.declared or next(iter(own), chart.folder / "Chart.yaml")))
        try:
            rendered = list(_objects(chart, release, own, files))
        except RenderError as error:
            excuse = f"{files.name(chart.folder)} can't be rendered: {error}"
            if release.label and chart.karpenters:
                items.append(SourceError(place, f"not judged, because {excuse}."))
            elif not chart.karpenters and (files.every_kind or release.label):
                items.append(SourceError(place, f"left out, because {excuse}.", fatal=False))
            continue
        # Values reach every template, but a template alone says nothing about the others.
        whole = release.declared or not given.isdisjoint(chart.values) or chart.folder / "Chart.yaml" in given
        items += [found for template, found in rendered if whole or template in given]
        covers.update(template for template, _ in rendered)
        if any(found.is_karpenters for _, found in rendered):
            covers.update(chart.helpers, own, [chart.folder / "values.yaml"])
            if release.declared and not any(map(_stands_alone, files.items(release.declared))):
                covers.add(release.declared)
            if release.missing:
                problem = (
                    f"{release.label} also takes values from {some(release.missing)}, which is not here."
                )
                items.append(SourceError(place, problem, fatal=False))
    return Rendered(items, covers, chart.helpers, dict.fromkeys(chart.members, excuse))


def _stands_alone(item: Item) -> bool:
    return isinstance(item, Found) and item.is_karpenters and not item.embedded


def _objects(chart: _Chart, release: Release, own: list[Path], files: Files) -> Iterator[tuple[Path, Found]]:
    with tempfile.TemporaryDirectory(prefix="veneer-") as scratch:
        try:
            output = _template(chart.folder, release, Path(scratch))
        except RenderError as error:
            if not chart.karpenters:
                raise
            try:
                output = _template(_only_karpenters(chart, Path(scratch, "chart")), release, Path(scratch))
            except (OSError, SourceError):
                raise error from None
    name = files.name(chart.folder) + (f" with {release.label}" if release.label else "")
    values = [*filter(None, [release.declared]), *reversed(own), chart.folder / "values.yaml"]
    for document in objects_of_interest(output, files.every_kind):
        start = output.text.rfind("\n# Source: ", 0, document.node.start_mark.index + 1)
        source = _SOURCE.match(output.text, start + 1)
        template = real(chart.folder / source[1].strip()) if source else chart.folder
        if not template.is_file():  # of a packaged dependency
            template = chart.folder / "Chart.yaml"
        yield template, traced(document, [template, *filter(Path.is_file, values)], files, name)


def _template(chart: Path, release: Release, scratch: Path) -> Source:
    name = [release.name] if _RELEASE_NAME.fullmatch(release.name) else []
    # A schema may refer to a URL, which helm would fetch.
    command = ["helm", "template", *name, str(chart), "--skip-schema-validation", *release.flags]
    copies = {scratch / f"{number}.yaml": source for number, source in enumerate(release.values)}
    for path, source in copies.items():
        path.write_text(source.text, "utf-8")
    try:
        return render([*command, *(f"--values={path}" for path in copies)])
    except RenderError as error:
        message = str(error)
        for path, source in copies.items():
            message = message.replace(str(path), source.name)
        raise RenderError(message) from None


def _only_karpenters(chart: _Chart, copy: Path) -> Path:
    """A copy without what most often stops helm: other templates, and dependencies that are not on disk."""
    needed = {*chart.karpenters, *chart.helpers}
    others = {path for path in chart.members if "templates" in path.relative_to(chart.folder).parts} - needed
    if not needed.isdisjoint(chart.values):  # any template may print a pool that the values hold
        others = set()
    shutil.copytree(
        chart.folder,
        copy,
        ignore=lambda folder, names: [n for n in names if n == ".git" or real(Path(folder, n)) in others],
        copy_function=shutil.copyfile,
    )
    for document in read_documents(read_source(copy / "Chart.yaml")):
        if isinstance(fields := document.value, dict) and isinstance(fields.get("dependencies"), list):
            present = [
                each
                for each in fields["dependencies"]
                if isinstance(each, dict) and any(copy.glob(f"charts/{each.get('name')}*"))
            ]
            (copy / "Chart.yaml").write_text(json.dumps(fields | {"dependencies": present}), "utf-8")
    return copy
