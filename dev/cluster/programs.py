"""The programs of the control plane and two linters, installed from conda-forge on first use."""

import asyncio
import functools
import os
import sys
from pathlib import Path

from veneer.errors import UnavailableError

PACKAGES = {
    "kubernetes-server": "1.34.3",
    "kubernetes-client": "1.34.3",
    "etcd": "3.4.16",
    "kubernetes-helm": "4.2.0",
    "prometheus": "2.34.0",
    "opa": "1.17.0",
}
LINTERS = {"actionlint": "1.7.12", "shellcheck": "0.11.0"}  # for the GitHub Action
_SETS = {"programs": PACKAGES, "linters": LINTERS}
_WHAT_WORKS = (
    "These still work: `make test ARGS=tests/unit`, `make lint`, and the offline commands "
    "`veneer check`, `fix`, `plan` and `explain`."
)


def program(name: str) -> Path:
    return _prefix("programs") / "bin" / name


def linter(name: str) -> Path:
    return _prefix("linters") / "bin" / name


@functools.cache
def _prefix(folder: str) -> Path:
    if not sys.platform.startswith("linux"):
        raise UnavailableError(f"The local control plane needs Linux, not {sys.platform}. {_WHAT_WORKS}")
    import fcntl

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "veneer"
    prefix, specs = cache / folder, [f"{name}=={version}" for name, version in _SETS[folder].items()]
    receipt = prefix / "installed.txt"  # written last, so that an interrupted install is finished next time
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not receipt.exists() or receipt.read_text().split() != specs:
            print(f"Installing {', '.join(_SETS[folder])} into {prefix}. This happens once.", file=sys.stderr)
            asyncio.run(_install(specs, prefix, cache))
            receipt.write_text("\n".join(specs))
    return prefix


async def _install(specs: list[str], prefix: Path, cache: Path) -> None:
    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    try:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache / "index", show_progress=True),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        print(f"Downloading {sum(record.size or 0 for record in records) / 1e6:.0f} MB.", file=sys.stderr)
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=True)
    except SolverError as error:
        raise UnavailableError(
            f"conda-forge lacks the control plane's programs for {rattler.Subdir.current()}. {_WHAT_WORKS}"
        ) from error
    except (GatewayError, InstallerError) as error:
        cause = str(error).partition("\n")[0]
        raise UnavailableError(
            f"Can't install the control plane: {cause}. Check the network and the disk. {_WHAT_WORKS}"
        ) from error
