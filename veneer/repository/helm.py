"""Pools as their charts render them, with the default values and with each values file beside those."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from veneer.files.source import Place, SourceError
from veneer.repository.embedded import Item
from veneer.repository.found import Found
from veneer.repository.rendering import (
    Files,
    Rendered,
    RenderError,
    objects_of_interest,
    render,
    traced,
    with_pools,
)
from veneer.repository.walk import Entry, folders_above, real, walk

_VALUES = re.compile(r"(.+[-_.])?values([-_.].+)?\.ya?ml")
_SOURCE = re.compile(r"^# Source: [^/\n]*/(.*)$", re.MULTILINE)


def charts(entries: Sequence[Entry], files: Files) -> Iterator[Rendered]:
    given: dict[Path, set[Path]] = {}
    above = {folder: _charts_from(folder) for folder in {entry.real.parent for entry in entries}}
    for entry in entries:
        if chart := next((c for c in reversed(above[entry.real.parent]) if _belongs(entry.real, c)), None):
            given.setdefault(chart, set()).add(entry.real)
    for chart, paths in given.items():
        members = [e.real for e in walk([str(chart)]) if isinstance(e, Entry) and _belongs(e.real, chart)]
        if with_pools(members) or any(path.suffix == ".tgz" for path in members):
            yield _rendered(chart, members, paths, files)


def _charts_from(folder: Path) -> list[Path]:
    return [above for above in folders_above(folder / "_") if os.path.isfile(above / "Chart.yaml")]  # noqa: PTH113


def _belongs(path: Path, chart: Path) -> bool:
    if not path.is_relative_to(chart):
        return False
    first = path.relative_to(chart).parts[0]
    return first in ("templates", "charts", "Chart.yaml") or bool(_VALUES.fullmatch(first))


def _rendered(chart: Path, members: list[Path], given: set[Path], files: Files) -> Rendered:
    values = [path for path in members if path.parent == chart and _VALUES.fullmatch(path.name)]
    variants = [path for path in values if path.name != "values.yaml" and path in given]
    items: list[Item] = []
    covers: set[Path] = set()
    excuse = f"{files.name(chart)} doesn't render it with the values that it has"
    for variant in (None, *variants):
        try:
            rendered = list(_objects(chart, variant, values, files))
        except RenderError as error:
            excuse = f"{files.name(chart)} can't be rendered: {error}"
            if variant and with_pools(members):
                items.append(SourceError(Place(files.name(variant)), f"not judged, because {excuse}."))
            continue
        # Values reach every template, but a template alone says nothing about the others.
        items += [found for template, found in rendered if template in given or given.intersection(values)]
        covers.update(template for template, _ in rendered)
        if any(found.is_pool for _, found in rendered):
            covers.update(path for path in members if path.name.startswith("_") or path.name == "values.yaml")
            covers.update([variant] if variant else [])
    return Rendered(
        items, covers, [path for path in members if path.name.startswith("_")], dict.fromkeys(members, excuse)
    )


def _objects(
    chart: Path, variant: Path | None, values: list[Path], files: Files
) -> Iterator[tuple[Path, Found]]:
    # A schema may refer to a URL, which helm would fetch.
    command = ["helm", "template", str(chart), "--skip-schema-validation"]
    # helm reads the argument as a line of CSV.
    output = render(
        [*command, "--values", '"' + str(variant).replace('"', '""') + '"'] if variant else command
    )
    name = files.name(chart) + (f" with {variant.name}" if variant else "")
    defaults = [path for path in values if path.name == "values.yaml"]
    for document in objects_of_interest(output):
        start = output.text.rfind("\n# Source: ", 0, document.node.start_mark.index + 1)
        source = _SOURCE.match(output.text, start + 1)
        template = real(chart / source[1].strip()) if source else chart
        if not template.is_file():  # of a packaged dependency
            template = chart / "Chart.yaml"
        yield template, traced(document, [template, *([variant] if variant else []), *defaults], files, name)
