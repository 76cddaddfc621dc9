import os

import pytest
from hypothesis import HealthCheck, settings

from dev.aws import StandIn

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _isolated_environment():
    """No test may pick up the developer's settings, or reach their cluster or AWS."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("VENEER_", "AWS_", "KUBERNETES_")) and name != "VENEER_REFERENCE_DIR":
                patch.delenv(name)
        # Otherwise each of the hundreds of commands that the tests start would compile all that it imports.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("KUBECONFIG", os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        yield


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """The stand-in for AWS. Child processes find it too, and take it as their source."""
    with StandIn() as stand_in:
        more = {"VENEER_COMMITMENTS_SOURCE": "aws", "XDG_CACHE_HOME": str(tmp_path / "cache")}
        for name, value in (stand_in.environment | more).items():
            monkeypatch.setenv(name, value)
        yield stand_in
