"""`make image` picks the engine that is there. Each is a script that records its arguments."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def build(folder, engines, *flags, exit_code=0):
    for engine in engines:
        (folder / engine).write_text(f'#!/bin/sh\necho {engine} "$@" $STORAGE_DRIVER\nexit {exit_code}\n')
        (folder / engine).chmod(0o755)
    argv = [sys.executable, "-m", "dev.image", "--tag=mine", *flags]
    return subprocess.run(argv, cwd=ROOT, env={"PATH": str(folder)}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("engines", "flags", "calls"),
    [
        (["buildah", "docker"], ["--push"], f"docker build --tag mine {ROOT}\ndocker push mine"),
        (["buildah", "podman"], ["--base=b"], f"podman build --tag mine --build-arg BASE=b {ROOT}"),
        (["buildah", "docker"], ["--engine=buildah"], f"buildah build --tag mine --network host {ROOT} vfs"),
    ],
)
def test_it_calls_the_engine(tmp_path, engines, flags, calls):
    assert build(tmp_path, engines, *flags).stdout.strip() == calls


def test_a_failed_build_is_not_pushed(tmp_path):
    result = build(tmp_path, ["podman"], "--push", exit_code=1)
    assert result.returncode
    assert "`podman build` failed" in result.stderr
    assert "push" not in result.stdout


def test_with_no_engine_it_names_them(tmp_path):
    assert "needs docker or podman or buildah" in build(tmp_path, []).stderr
