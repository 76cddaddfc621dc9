"""These tests run the earlier releases from their commits, so they need the repository's history."""

import subprocess

import pytest

from dev.cluster.release import CHART
from tests.e2e.conftest import lumina, plane, prometheus, session_plane, shared_plane  # noqa: F401 - fixtures
from tests.promises.observe import RELEASES


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    """The source tree of an earlier release, in a folder named after its commit."""
    (tree := tmp_path / request.param).mkdir()
    archive = subprocess.run(["git", "archive", request.param], cwd=CHART.parent, capture_output=True)
    if archive.returncode:
        pytest.fail(f"This clone lacks the commit {request.param}. Run `git fetch --unshallow`.")
    subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)
    return tree
