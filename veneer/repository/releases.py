"""Charts in this repository, with the values that an Argo CD Application or a Flux HelmRelease gives them."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from veneer.files.source import Place, Source, SourceError, read_source
from veneer.karpenter.fields import Json
from veneer.repository.found import at
from veneer.repository.placeholders import PLACEHOLDER
from veneer.repository.walk import folders_above, real
from veneer.text import clip, quote

RELEASE_MENTION = re.compile(r"kind\W{1,40}(Application(Set)?|HelmRelease)\b")


class Release(NamedTuple):
    """One way in which a chart is installed."""

    chart: Path
    label: str = ""  # completes "CHART with ..."
    values: tuple[Source, ...] = ()  # the last wins
    flags: tuple[str, ...] = ()  # more of helm's, such as --set
    name: str = ""
    declared: Path | None = None  # the file that asks for it
    missing: tuple[str, ...] = ()  # values that it takes, and that are not in the repository


def releases_among(objects: Sequence[Json], file: Path, where: str) -> Iterator[Release]:
    """`objects` are applied together, so a HelmRelease finds its ConfigMaps among them."""
    for raw in objects:
        kind, name = raw.get("kind"), str(at(raw, "metadata.name"))
        if kind == "HelmRelease":
            found = list(_of_flux(raw, objects, file))
        elif kind in ("Application", "ApplicationSet"):
            found = list(_of_argo(raw if kind == "Application" else at(raw, "spec.template"), file))
        else:
            continue
        for release in found:
            label = f"{kind} {quote(name)} of {where}{release.label}"
            yield release._replace(label=label, name=release.name or name, declared=file)


def inline(values: object, place: Place) -> Source:
    """Values that have no file of their own."""
    return Source(str(place), values if isinstance(values, str) else json.dumps(values))


def _chart(path: object, file: Path) -> tuple[Path, Path] | None:
    """The chart's folder, and the root that its path counts from. Which repository is meant can't be told."""
    for root in folders_above(file) if isinstance(path, str) else ():
        if os.path.isfile(root / str(path).lstrip("/") / "Chart.yaml"):  # noqa: PTH113 (Path.is_file can raise)
            return real(root / str(path).lstrip("/")), root
    return None


def _of_argo(application: Json, file: Path) -> Iterator[Release]:
    for source in _list(at(application, "spec.sources")) or [at(application, "spec.source")]:
        if not (found := _chart(at(source, "path"), file)):
            continue
        chart, root = found
        flags = tuple(map(_as_flag, _list(at(source, "helm.parameters"))))
        own = at(source, "helm.valuesObject") or at(source, "helm.values")
        paths = [_argo_path(str(each), chart, root) for each in _list(at(source, "helm.valueFiles"))]
        for label, variant in _filled_in(paths):
            values, missing = _files(variant)
            yield Release(
                chart,
                label,
                (*values, *([inline(own, Place(str(file)))] if own else [])),
                flags,
                str(at(source, "helm.releaseName") or ""),
                missing=() if at(source, "helm.ignoreMissingValueFiles") else missing,
            )


def _argo_path(path: str, chart: Path, root: Path) -> Path:
    """`$values/a.yaml` and `/a.yaml` count from a repository's root, and `a.yaml` from the chart."""
    from_root = re.fullmatch(r"(?:\$[\w-]+)?/(.*)", path)
    return root / from_root[1] if from_root else chart / path


def _filled_in(paths: list[Path]) -> Iterator[tuple[str, list[Path]]]:
    """An ApplicationSet names files like `envs/{{env}}.yaml`. Each that exists stands for a cluster."""
    pattern = next((path for path in reversed(paths) if PLACEHOLDER.search(str(path))), None)
    glob = pattern and PLACEHOLDER.sub("*", os.path.normpath(pattern).lstrip("/"))
    matches = sorted(Path("/").glob(re.sub(r"\*+", "*", glob))) if glob else []
    for match in matches:
        yield f" and {os.path.relpath(match)}", [match if path is pattern else path for path in paths]
    if not matches:
        yield "", paths


def _of_flux(release: Json, beside: Sequence[Json], file: Path) -> Iterator[Release]:
    spec = at(release, "spec.chart.spec")
    if at(spec, "sourceRef.kind") == "HelmRepository" or not (found := _chart(at(spec, "chart"), file)):
        return
    chart, root = found
    values, missing = _files([root / str(path) for path in _list(at(spec, "valuesFiles"))])
    flags = []
    for reference in _list(at(release, "spec.valuesFrom")):
        kind, name = at(reference, "kind"), at(reference, "name")
        holder = next((r for r in beside if (r.get("kind"), at(r, "metadata.name")) == (kind, name)), {})
        key = at(reference, "valuesKey") or "values.yaml"
        text = at(holder, f"{'data' if kind == 'ConfigMap' else 'stringData'}[{key}]")
        if text is None:
            missing += () if at(reference, "optional") else (f"{kind} {quote(name)}",)
        elif target := at(reference, "targetPath"):
            flags.append(f"--set={target}={text}")
        else:
            values.append(inline(text, Place(str(file))))
    if own := at(release, "spec.values"):
        values.append(inline(own, Place(str(file))))
    name = str(at(release, "spec.releaseName") or "")
    yield Release(chart, "", tuple(values), tuple(flags), name, missing=missing)


def _files(paths: Sequence[Path]) -> tuple[list[Source], tuple[str, ...]]:
    """Those that can be read, and the names of the others."""
    read = {}
    for path in filter(os.path.isfile, paths):
        with suppress(SourceError):
            read[path] = read_source(real(path))
    return list(read.values()), tuple(clip(os.path.relpath(path), 120) for path in paths if path not in read)


def _as_flag(parameter: Json) -> str:
    """As Argo CD passes it on: a comma separates only the items of a {list}."""
    value = at(parameter, "value")
    text = value if isinstance(value, str) else json.dumps(value)
    if not (text.startswith("{") and text.endswith("}")):
        text = re.sub(r"(?<!\\),", r"\\,", text)
    return f"{'--set-string' if at(parameter, 'forceString') else '--set'}={at(parameter, 'name')}={text}"


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
