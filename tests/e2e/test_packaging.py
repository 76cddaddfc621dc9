"""The commands work outside the checkout: as the Dockerfile installs them, from a wheel, and from git."""

import os
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from certs.issuing import pem, self_issued
from dev.cluster.processes import free_port, wait_until
from veneer import __version__
from veneer.cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
UV = ROOT / ".uv/bin/uv"
STEPS = [shlex.split(line, comments=True) for line in (ROOT / "Dockerfile").read_text().splitlines()]
STEPS = [step for step in STEPS if step]


def run(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy(step, into):
    *sources, target = step[1:]
    for source in sources:
        assert f"!{source}" in (ROOT / ".dockerignore").read_text().split()
        if (ROOT / source).is_dir():
            shutil.copytree(ROOT / source, into / target, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / source, into / target)


def public_python():
    """One that an unprivileged user can run. Root's own may be under a closed home folder."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    for candidate in (
        Path(sys.executable).resolve(),
        Path("/usr/bin", version),
        Path("/usr/local/bin", version),
    ):
        if candidate.exists() and (os.geteuid() or all(p.stat().st_mode & 1 for p in candidate.parents)):
            return candidate
    pytest.fail(f"No {version} can be run by an unprivileged user. Install one under /usr.")


def exercise(venv, folder, **options):
    shutil.copy(ROOT / "examples/spot.yaml", folder)
    options |= {"cwd": folder, "env": {"PATH": str(venv / "bin"), "HOME": "/nonexistent"}}
    for name in ("veneer", "veneer-webhook", "veneer-certs"):
        assert __version__ in run(venv / "bin" / name, "--version", **options)
    listed = run(venv / "bin/veneer", "--help", **options)  # imports every subcommand
    assert all(command in listed for command in COMMANDS)
    assert '"allow"' in run(venv / "bin/veneer", "check", "spot.yaml", "-o", "json", **options)
    assert run(venv / "bin/python", "-c", "import veneer; print(veneer.__file__)", **options).startswith(
        str(venv)
    )
    return options


@pytest.fixture
def image():
    """The Dockerfile's build stage, run here. pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        (source := root / "src").mkdir()
        env = dict(os.environ, UV_PYTHON=str(public_python()))
        for step in STEPS[: max(i for i, step in enumerate(STEPS) if step[0] == "FROM")]:
            if step[0] == "ENV":
                env |= dict(pair.replace("=/", f"={root}/").split("=") for pair in step[1:])
            elif step[0] == "COPY":
                copy(step, source)
            elif step[:2] == ["RUN", "uv"]:
                run(UV, "--offline", *step[2:], cwd=source, env=env, umask=0o022)
            elif step[:2] == ["RUN", "cd"]:
                run("sh", "-c", " ".join(step[1:]).replace("cd /", f"cd {root}/"))
        shutil.rmtree(source)
        (installed,) = (step[2] for step in STEPS if "--from=build" in step)
        yield root, root / installed.lstrip("/")


def test_the_image_runs_unprivileged_without_dev_tools(image):
    root, venv = image
    uid, gid = map(int, next(step[1] for step in STEPS if step[0] == "USER").split(":"))
    assert uid
    user = {"user": uid, "group": gid, "extra_groups": []} if os.geteuid() == 0 else {}
    options = exercise(venv, root, **user)
    packages = {path.name for path in venv.glob("lib/*/site-packages/*")}
    assert "botocore" in packages
    assert int(run("du", "-sm", venv).split()[0]) * 2**20 < 150e6
    assert not packages & {"pytest", "mypy", "ruff", "rattler", "hypothesis", "dev", "tests"}

    authority, pair = self_issued(["127.0.0.1"])
    key = pair.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (root / "tls.pem").write_bytes(pem(pair.certificate) + key)
    (root / "tls.pem").chmod(0o644)
    address, context = (
        f"127.0.0.1:{free_port()}",
        ssl.create_default_context(cadata=pem(authority.certificate).decode()),
    )

    def ready():
        with (
            suppress(OSError),
            urllib.request.urlopen(f"https://{address}/readyz", timeout=5, context=context),
        ):
            return True

    flags = ["--bind", address, "--tls-cert", "tls.pem", "--tls-key", "tls.pem", "--drain", "0"]
    with subprocess.Popen([venv / "bin/veneer-webhook", *flags], **options) as server:
        try:
            wait_until(ready, "the webhook to serve")
        finally:
            server.terminate()
    assert server.returncode == 0


def test_the_image_and_the_makefile_use_the_same_uv():
    assert f"uv=={run(UV, '--version').split()[1]}" in (word for step in STEPS for word in step)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_commands_work_when_installed_from(origin, tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    source.mkdir()
    for step in STEPS:
        if step[0] == "COPY" and "--from=build" not in step:
            copy(step, source)
    env = dict(os.environ, UV_OFFLINE="1", UV_PROJECT_ENVIRONMENT=str(venv), UV_PYTHON=sys.executable)
    # The locked dependencies come from the cache that `make install` filled, without extras.
    run(UV, "sync", "--frozen", "--no-dev", "--no-install-project", cwd=source, env=env)
    if origin == "wheel":
        run(UV, "build", "--out-dir", tmp_path / "dist", cwd=source, env=env)  # by way of the sdist
        (package,) = (tmp_path / "dist").glob("*.whl")
    else:
        isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]}
        for command in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
            run("git", *command.split(), cwd=source, env=isolated)
        package = f"git+{source.as_uri()}"
    run(UV, "pip", "install", "--python", venv / "bin/python", package, cwd=tmp_path, env=env)
    shutil.rmtree(source)
    exercise(venv, tmp_path)


def test_each_command_can_be_the_first_thing_imported():
    """An import cycle can stay hidden for as long as something else is imported first."""
    program = """if True:
        import importlib, sys
        for module in sys.argv[1:]:
            for name in [name for name in sys.modules if name.startswith(("veneer", "certs", "webhook"))]:
                del sys.modules[name]
            importlib.import_module(module)
    """
    run(sys.executable, "-c", program, "webhook.main", "certs.main", *(f"veneer.cli.{c}" for c in COMMANDS))
