"""Every file under some paths, once. What can't be listed is named, not skipped."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from veneer.files.source import STDIN, Place, SourceError, unreadable

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
# What tools download or generate.
_CACHES = frozenset(
    (".git", ".hg", ".svn", ".terraform", ".terragrunt-cache", ".venv", ".tox", "node_modules")
)


class Entry(NamedTuple):
    name: str  # as the user would write it
    real: Path
    named: bool = False  # on the command line
    hidden: bool = False  # under a hidden folder

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()  # noqa: PTH122 (a Path for each file is slow)


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def leads_out(name: str, paths: Sequence[str]) -> bool:
    """Whether a link takes this file outside everything that the user named."""
    return STDIN not in paths and not any(real(name).is_relative_to(real(path)) for path in paths)


def excluded(name: str, globs: Sequence[str]) -> bool:
    """A glob matches any run of whole names in a path, so `test`, `*.tf` and `apps/*/old` all work."""
    return any(
        fnmatchcase(f"/{path}/", f"*/{Path(glob).as_posix().removeprefix('**/').strip('/')}/*")
        for glob in globs
        for path in [Path(name).absolute().as_posix() if Path(glob).is_absolute() else _short(name)]
    )


def _short(name: str) -> str:
    """Without the working folder, whose own name is not the user's to exclude."""
    path = Path(name)
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def walk(paths: Iterable[str], exclude: Sequence[str] = (), hidden: bool = True) -> list[Entry | SourceError]:
    found: dict[object, Entry | SourceError] = {}
    for path in paths:
        if path != STDIN and excluded(path, exclude):
            continue
        if path == STDIN or not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
            found[real(path)] = Entry(path, real(path), named=True)
            continue
        for item in _under(Path(path), exclude, hidden):
            key = item.real if isinstance(item, Entry) else item.place
            earlier = found.get(key)
            if earlier is None or (isinstance(earlier, Entry) and earlier.hidden):
                found[key] = item
    return list(found.values())


def _under(top: Path, exclude: Sequence[str], with_hidden: bool) -> Iterator[Entry | SourceError]:
    seen: set[tuple[Path, bool]] = set()
    pending = [(top, False)]
    while pending:
        path, hidden = pending.pop()
        try:
            mode = path.stat().st_mode
            if stat.S_ISREG(mode):
                yield Entry(str(path), real(path), hidden=hidden)
            elif stat.S_ISDIR(mode):
                hidden = hidden or (path != top and path.name.startswith("."))
                if (with_hidden or not hidden) and (real(path), hidden) not in seen:
                    seen.add((real(path), hidden))
                    inside = (p for p in path.iterdir() if p.name not in _CACHES)
                    pending += [
                        (p, hidden) for p in sorted(inside, reverse=True) if not excluded(str(p), exclude)
                    ]
            elif path.suffix.lower() in MANIFEST_SUFFIXES and not hidden:
                yield SourceError(Place(str(path)), "can't read it: it is not a regular file.")
        except OSError as error:
            if not hidden and (with_hidden or path.suffix.lower() in ("", *MANIFEST_SUFFIXES)):
                yield unreadable(str(path), error)


def folders_above(path: Path) -> Iterator[Path]:
    """Nearest first, up to the root of the repository."""
    for folder in path.parents:
        yield folder
        if os.path.lexists(folder / ".git"):
            return
