"""The pools, classes and overlays that some PATHs would apply: now, or as they were at a git revision."""

import contextlib
import filecmp
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from veneer.errors import InputError
from veneer.files.source import STDIN, Source, SourceError, read_source
from veneer.karpenter import nodeclass
from veneer.karpenter.fields import Json, SchemaError, field
from veneer.karpenter.overlay import Overlay, parse_overlay
from veneer.repository.found import AUTO_MODE_CLASS, OVERLAY, Found, at
from veneer.repository.placeholders import placeholders_in
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.repository.revision import checked_out, files_that_set_anew
from veneer.repository.survey import survey
from veneer.repository.walk import real
from veneer.scheduling.causes import Pool, parse_pool
from veneer.text import quote, some

T = TypeVar("T")
Report = Callable[[str], None]
_VARIABLE = re.compile(r"\$\{?([A-Za-z_][A-Za-z0-9_]*+)(?![.~])")


class Proposed(NamedTuple, Generic[T]):
    found: Found
    parsed: T


class Proposal(NamedTuple):
    pools: list[Proposed[Pool]]
    classes: list[Proposed[Json]]  # their specs
    overlays: list[Proposed[Overlay]]
    gaps: list[SourceError]  # where another may be, unread
    auto_mode_classes: Sequence[Found] = ()  # Veneer can't tell which of their fields replace nodes

    @property
    def templates(self) -> list[Found]:
        """The objects that nodes are made from."""
        return [each.found for each in self.pools] + [each.found for each in self.classes]

    @property
    def is_empty(self) -> bool:
        return not (self.pools or self.classes or self.overlays or self.auto_mode_classes)


def read_proposal(
    paths: Sequence[str], reading: Reading = AS_IT_IS, report: Report = lambda _: None
) -> Proposal:
    found = survey(paths, reading, report=report)
    gaps = [problem for problem in found.problems if not problem.in_prose]
    live = [each for each in (*found.pools, *found.companions) if not each.dormant]

    def of_kind(kind: str, parse: Callable[[Json], T]) -> Iterator[Proposed[T]]:
        for each in (each for each in live if each.kind == kind):
            try:
                if not field(each.value, "metadata.name", str):
                    raise SchemaError("metadata.name", "is required")
                if each.unknown == ("spec",):
                    raise SchemaError("spec", "is not rendered, so it can't be compared")
                yield Proposed(each, parse(each.value))
            except SchemaError as error:
                gaps.append(SourceError(each.locate(error.path), f"{error}."))

    pools, overlays = list(of_kind("NodePool", parse_pool)), list(of_kind(OVERLAY, parse_overlay))
    classes = list(of_kind(nodeclass.KIND, lambda raw: field(raw, "spec", dict)))
    return Proposal(pools, classes, overlays, gaps, [each for each in live if each.kind == AUTO_MODE_CLASS])


def undecided(found: Found) -> tuple[str, ...]:
    """The fields of a pool or a class that hold a placeholder."""
    if found.is_pool:
        return found.unknown
    held = {each.steps[0] for each in placeholders_in(found.value.get("spec")) if each.steps}
    # A script has dollar signs of its own.
    scripts = set() if "terraform" in found.command else {"userData"}
    return tuple(sorted(f"spec.{name}" for name in held - scripts))


def read_revisions(
    revision: str, paths: Sequence[str], reading: Reading = AS_IT_IS, report: Report = lambda _: None
) -> tuple[Proposal, Proposal]:
    """Before and after. A gap in a file that has changed is fatal: the change may be just there."""
    if STDIN in paths:
        raise InputError("--base compares files in git, which standard input is not. Give a PATH.")
    start = next(filter(os.path.exists, paths), ".")
    with checked_out(revision, start) as (top, copy):
        if outside := [path for path in paths if not real(path).is_relative_to(top)]:
            raise InputError(f"--base: {quote(outside[0])} is outside the git repository {quote(top)}.")
        # From the same folder in each, so that files and renderings have the same names.
        here = real(".") if real(".").is_relative_to(top) else top
        there, names = copy / here.relative_to(top), [os.path.relpath(real(path), here) for path in paths]
        there.mkdir(parents=True, exist_ok=True)
        existed = [name for name in names if os.path.lexists(there / name)]
        values = tuple(_as_it_was(each, top, copy) for each in reading.values)
        with contextlib.chdir(here):
            after = read_proposal(
                [n for n in names if os.path.lexists(n) or n not in existed], reading, report
            )
        with contextlib.chdir(there):
            before = (
                read_proposal(existed, reading._replace(values=values), report)
                if existed
                else Proposal([], [], [], [])
            )
        unread = {gap.place.file for gap in after.gaps}
        gaps = after.gaps + [_at(revision, gap) for gap in before.gaps if gap.place.file not in unread]
        for gap in gaps:
            gap.fatal |= not _same(here / gap.place.file, there / gap.place.file)
        gaps += _substituted_anew(after, revision, top)
    return before, after._replace(gaps=gaps)


def _substituted_anew(after: Proposal, revision: str, top: Path) -> Iterator[SourceError]:
    """Flux or envsubst fills in `${NAME}` from another file, so a change there reaches the object unseen."""
    changed = cache(lambda name: files_that_set_anew(name, revision, top))
    for found in after.templates:
        drifting = "spec.template." if found.is_pool else "spec."
        for path in (path for path in undecided(found) if path.startswith(drifting)):
            for name in _VARIABLE.findall(str(at(found.written or found.value, path))):
                if files := changed(name):
                    yield SourceError(
                        found.locate(path), f"{path} takes {name}, which {some(files)} sets anew."
                    )


def _as_it_was(values: Source, top: Path, copy: Path) -> Source:
    path = real(values.name)
    if path.is_relative_to(top) and (old := copy / path.relative_to(top)).is_file():
        return read_source(old)._replace(name=values.name)
    return values


def _at(revision: str, gap: SourceError) -> SourceError:
    return SourceError(gap.place, f"at {revision}, {gap.problem}", gap.fatal)


def _same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
