"""These checks need other tools, so they are not named `test_*`; .ci/workflows runs them."""

import shutil
import socket
from pathlib import Path

import pytest

from tests.cli.driving import repository

ROOT = Path(__file__).parents[3]
SHIPPED = (
    "cli",
    "codemods",
    ".github",
    "action.yml",
    ".pre-commit-hooks.yaml",
    "pyproject.toml",
    "README.md",
)


@pytest.fixture(autouse=True)
def only_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run these in a network namespace"


@pytest.fixture
def release(project):
    """The project as a user's runner or pre-commit would clone it."""
    folder = project.parent / "release"
    folder.mkdir()
    for name in SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder)
    repository({}, folder)
    return folder
