import shutil
from pathlib import Path

import pytest

from tests.runtime.processes import run_program, run_torchfix

pytest.importorskip("torch")


def test_the_example_learns_once_it_is_repaired(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "docs/example", tmp_path / "example")
    works, output = run_program(folder)
    assert not works
    assert "dtype" in output
    run_torchfix(folder, "apply")
    works, output = run_program(folder)
    assert works, output
    assert run_torchfix(folder, "check", "--format", "concise") == ""
