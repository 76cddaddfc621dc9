"""The objects that applying some PATHs would send to one cluster, for the commands that don't judge them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import yaml

from veneer.files.documents import Document
from veneer.files.source import Source, SourceError
from veneer.repository.found import Found
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.repository.survey import survey
from veneer.text import quote, some


class Applied(NamedTuple):
    documents: list[Document]
    warnings: list[SourceError]  # what was left out, or left open


def read_applied(
    paths: Sequence[str], reading: Reading = AS_IT_IS, report: Callable[[str], None] = lambda _: None
) -> Applied:
    """Raises the first problem that would fail `check`."""
    found = survey(paths, reading, report=report, every_kind=True)
    for problem in found.problems:
        if problem.fatal:
            raise problem
    objects = [each for each in (*found.pools, *found.companions) if not (each.dormant or each.alternative)]
    first: dict[str, Found] = {}
    warnings = [problem for problem in found.problems if not problem.in_prose]
    for pool in (each for each in objects if each.is_pool):
        name = f"NodePool {quote(pool.name)}"
        if pool.unknown:
            remark = f"{name} is read without {some(pool.unknown)}, for the placeholder there."
            warnings.append(SourceError(pool.place, remark, fatal=False))
        if (earlier := first.setdefault(pool.name, pool)).value.get("spec") != pool.value.get("spec"):
            remark = f"{name} of {pool.unit} replaces that of {earlier.unit}. Give only one cluster's PATHs."
            warnings.append(SourceError(pool.place, remark, fatal=False))
    return Applied([_as_document(each) for each in objects], warnings)


def _as_document(found: Found) -> Document:
    """Its value as rendered, with the lines of its definition."""
    if found.home:
        return found.home._replace(value=found.value)
    start = yaml.Mark(found.place.file, 0, max(found.place.line - 1, 0), 0, None, 0)
    return Document(Source(found.place.file, ""), yaml.MappingNode("", [], start, start), found.value)
