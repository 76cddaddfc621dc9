"""Build the container image, with docker, podman or buildah."""

import os
import shutil
import subprocess
from pathlib import Path

import click

from veneer import __version__
from veneer.cli.options import run
from veneer.errors import UnavailableError

ENGINES = ("docker", "podman", "buildah")
TAG = f"veneer:{__version__}"
_ROOT = Path(__file__).parents[1]


def find_engine(chosen: str | None) -> str:
    candidates = (chosen,) if chosen else ENGINES
    for engine in filter(shutil.which, candidates):
        return engine
    raise UnavailableError(f"The image needs {' or '.join(candidates)} on the PATH.")


def environment(engine: str) -> dict[str, str]:
    """These let buildah work inside a container, with no runtime and no overlay file system."""
    plain = {"STORAGE_DRIVER": "vfs", "BUILDAH_ISOLATION": "chroot"} if engine == "buildah" else {}
    return plain | dict(os.environ)


@click.command(context_settings={"show_default": True})
@click.option("--engine", envvar="ENGINE", type=click.Choice(ENGINES), help="Default: the first on the PATH.")
@click.option("--tag", envvar="IMAGE", default=TAG)
@click.option("--base", metavar="IMAGE", help="Another base image, with Python 3.11 and pip.")
@click.option("--push", is_flag=True, help="Then push it to the tag's registry.")
def image(engine: str | None, tag: str, base: str | None, push: bool) -> None:
    """Build the container image."""
    engine = find_engine(engine)
    flags = ["--tag", tag]
    flags += ["--build-arg", f"BASE={base}"] if base else []
    flags += ["--network", "host"] if engine == "buildah" else []  # a chroot has no network of its own
    _call(engine, "build", *flags, str(_ROOT))
    if push:
        _call(engine, "push", tag)


def _call(engine: str, verb: str, *args: str) -> None:
    if subprocess.run([engine, verb, *args], env=environment(engine)).returncode:
        raise UnavailableError(f"`{engine} {verb}` failed, as it says above. --engine picks another program.")


if __name__ == "__main__":
    run(image)
