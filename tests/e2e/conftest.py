import pytest

from dev.cluster import processes
from dev.cluster.control_plane import ControlPlane
from dev.cluster.lumina import Lumina
from dev.cluster.programs import program
from dev.cluster.prometheus import Prometheus
from tests.forking import fork_or_execute


@pytest.fixture(scope="session", autouse=True)
def _programs(pytestconfig):
    """The first run downloads them: let its progress show."""
    with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        program("kubectl")


@pytest.fixture(scope="session", autouse=True)
def _forked_commands():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "execute", fork_or_execute)
        yield


@pytest.fixture(scope="session")
def shared_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as plane:
        yield plane


@pytest.fixture(scope="module")
def session_plane(shared_plane):
    """A worker's files share one control plane. They come in any order, so each finds it cleared."""
    shared_plane.clear()
    return shared_plane


@pytest.fixture
def plane(session_plane):
    session_plane.reset()
    return session_plane


@pytest.fixture
def lumina():
    with Lumina() as lumina:
        yield lumina


@pytest.fixture
def prometheus(lumina, tmp_path):
    with Prometheus(tmp_path / "prometheus", [lumina.port]) as prometheus:
        yield prometheus
