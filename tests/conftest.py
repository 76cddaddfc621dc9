import functools
import gc
import os

import pytest
from botocore.loaders import JSONFileLoader
from hypothesis import HealthCheck, settings

from dev.aws import StandIn

pytest_plugins = ["tests.side_by_side"]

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
        patch.setenv("KUBECONFIG", os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("NO_PROXY", "127.0.0.1,localhost")
        yield


@pytest.fixture(autouse=True, scope="session")
def _less_work():
    """Spares the processor what hundreds of tests would each do again."""
    gc.freeze()  # the collector then leaves alone all that was imported and collected
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command compiles all that it imports
        patch.setenv("GOGC", "400")  # Helm then takes half the time, and an API server a quarter less
        # Each botocore session would parse EC2's description anew. A client edits S3's, which moto reads too.
        load = JSONFileLoader().load_file
        kept = functools.cache(load)
        patch.setattr(JSONFileLoader, "load_file", lambda _, path: (load if "/s3/" in path else kept)(path))
        yield


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """The stand-in for AWS. Child processes find it too, and take it as their source."""
    with StandIn() as stand_in:
        more = {"VENEER_COMMITMENTS_SOURCE": "aws", "XDG_CACHE_HOME": str(tmp_path / "cache")}
        for name, value in (stand_in.environment | more).items():
            monkeypatch.setenv(name, value)
        yield stand_in
