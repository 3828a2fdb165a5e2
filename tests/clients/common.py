"""What the client scripts share."""

import os
import sys
from pathlib import Path


def binary_argument(usage: str | None) -> Path:
    if len(sys.argv) != 2:
        sys.exit(usage)
    return Path(sys.argv[1]).resolve(strict=True)


def scratch_env(home: str) -> dict[str, str]:
    """An environment that names none of the user's stores, settings or proxies."""
    path = os.environ.get("PATH", os.defpath)
    return {"HOME": home, "PATH": path, "GIT_CONFIG_NOSYSTEM": "1"}


def expect(actual: object, expected: object) -> None:
    """Unlike `assert`, this also holds under `python -O`."""
    if actual != expected:
        raise AssertionError(f"expected {expected!r}, got {actual!r}")
