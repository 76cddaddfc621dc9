"""These tests run the earlier releases from their commits, so they need the repository's history."""

import pytest

from dev.releases import RELEASES, unpack
from tests.e2e.conftest import lumina, plane, prometheus, session_plane, shared_plane  # noqa: F401 - fixtures


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    """The source tree of an earlier release, in a folder named after its commit."""
    return unpack(request.param, tmp_path)
