"""Runs commands in the image as a pod does: as its own user, on a read-only root, with a /tmp to write to."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from dev.image import TAG, environment, find_engine

IMAGE = os.environ.get("IMAGE", TAG)
# `buildah run` has no --read-only, so this takes its place. It needs root.
CHROOT = """set -e; root=$1 tmp=$2 user=$3; shift 3
mount --bind -o ro "$root" "$root"; mount --bind "$tmp" "$root/tmp"
mount --rbind /dev "$root/dev"; mount --rbind /proc "$root/proc"
exec chroot --userspec="$user" "$root" env -i "$@"
"""


@pytest.fixture(scope="session")
def tmp():
    """The container's /tmp."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o777)
        yield Path(name)


def buildah(*args):
    argv = ["buildah", *args]
    return subprocess.check_output(argv, env=environment("buildah"), text=True).strip()


@pytest.fixture(scope="session")
def inside(tmp):
    """The words to put before a command."""
    engine = find_engine(os.environ.get("ENGINE"))
    if engine != "buildah":
        flags = ["--rm", "--pull=never", "--read-only", "--network=host", f"--volume={tmp}:/tmp"]
        yield [engine, "run", *flags, "--entrypoint=", IMAGE]
        return
    config = json.loads(buildah("inspect", "--type=image", IMAGE))["OCIv1"]["config"]
    container = buildah("from", "--pull-never", IMAGE)
    try:
        root = buildah("mount", container)
        yield ["unshare", "--mount", "sh", "-c", CHROOT, "-", root, tmp, config["User"], *config["Env"]]
    finally:
        buildah("rm", container)
