"""The repository as it was at a git revision."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from veneer.errors import InputError
from veneer.repository.walk import real
from veneer.text import clip, quote


@contextlib.contextmanager
def checked_out(revision: str, inside: str) -> Iterator[tuple[Path, Path]]:
    """The top of the repository around a path, and a copy of it as it was. Nothing in it is touched."""
    folder = real(inside) if Path(inside).is_dir() else real(inside).parent
    top = real(_git(folder, "rev-parse", "--show-toplevel"))
    try:
        tree = _git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    except InputError:
        advice = "A shallow clone may lack it: fetch it first."
        raise InputError(f"--base: git knows no revision {quote(revision)}. {advice}") from None
    with tempfile.TemporaryDirectory(prefix="veneer-") as scratch:
        copy, index = real(scratch) / top.name, str(Path(scratch, ".index"))
        (copy / ".git").mkdir(parents=True)  # it marks the top
        _git(top, "-c", "core.sparseCheckout=false", "read-tree", tree, GIT_INDEX_FILE=index)
        _git(
            top, "checkout-index", "--all", f"--prefix={copy}/", GIT_INDEX_FILE=index, GIT_LFS_SKIP_SMUDGE="1"
        )
        yield top, copy


def files_that_set_anew(name: str, revision: str, top: Path) -> list[str]:
    """Those in which a line like `NAME: value` or `NAME=value` differs from the revision's."""
    setting = rf"""(^|[^{{$[:alnum:]_]){name}["']?[[:space:]]*[:=]"""
    listed = _git(
        top, "diff", "--name-only", "--no-textconv", "-z", f"-G{setting}", "--end-of-options", revision, "--"
    )
    return list(filter(None, listed.split("\0")))


def _git(folder: Path, *arguments: str, **variables: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | variables,
        )
    except OSError as error:
        raise InputError(f"--base takes git on PATH: {error.strerror}.") from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise InputError(f"--base: git says: {clip(said, 300).rstrip('.')}.")
    return os.fsdecode(done.stdout).rstrip("\n")
