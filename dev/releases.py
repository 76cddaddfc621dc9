"""The earlier releases, from the repository's history."""

import subprocess
from pathlib import Path

from veneer.errors import UnavailableError

RELEASES = FIRST, SECOND = "bd04b2a", "a8671e3"
ROOT = Path(__file__).parents[1]


def unpack(commit: str, folder: Path) -> Path:
    """Returns its source tree: a new folder that is named after it."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise UnavailableError(f"This copy lacks the commit {commit}. Use a full git clone.")
    (tree := folder / commit).mkdir()
    subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    return tree
