"""The target torch version, from dependency files as people save them."""

import os

import pytest

from tests.cli.driving import reported, torchfix, write
from tests.cli.programs import CLEAN, TWICE

POETRY = "[tool.poetry.dependencies]\ntorch = "
SETUP = '"""\ntorch==1.0\n"""\nopen("ran", "w")\nNEEDS = ["torch>=1.9"]\nsetup(install_requires=NEEDS)\n'


def target(files):
    write({"a.py": CLEAN, **files})
    ran = torchfix("check", "--format", "json", "a.py")
    assert ran.err == ""
    return ran.json["target_torch"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("torch>=2.1", "2.1"),
        ("torch==2.10.0", "2.10"),
        ("Torch ~= 1.13  # not 2.0", "1.13"),
        ("torch==2.1.2+cu121", "2.1"),
        ("torch>=2.1.0+cu121,<3", "2.1"),
        ("torch<2.4,!=1.12.0,>1.8", "1.8"),
        ("torch[opt-einsum] (>=2.2)", "2.2"),
        ("torch==2.*", "2.0"),
        ("torch>=2", "2.0"),
        ("torch==2.6.0.dev20241112", "2.6"),
        ("torch==2.3.0 \\\n    --hash=sha256:0123", "2.3"),
        ('torch>=2.4; python_version>="3.12"\ntorch>=2.2; python_version<"3.12"', "2.2"),
        ("torch @ https://example.invalid/torch-2.0.1%2Bcu118-cp310-cp310-linux_x86_64.whl", "2.0"),
        ("torch<2", "1.13"),
        ("torch<=2.1.2", "2.1"),
        ("torch<3", "2.5"),
        ('torch; python_version>="3.8"', "2.5"),
        ("torchvision==0.9\ntorch-geometric>=1.0\npytorch-lightning==1.4\n# torch==1.0\ntorch", "2.5"),
    ],
)
def test_requirements(text, expected):
    assert target({"requirements.txt": text}) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("requirements-gpu.txt", "torch>=2.7", "2.7"),
        ("requirements/base.txt", "torch>=2.7", "2.7"),
        ("pyproject.toml", '[project]\ndependencies = ["numpy>=1.2", "torch>=2.1"]', "2.1"),
        ("pyproject.toml", '[project.optional-dependencies]\na = ["torch>=2.3"]\nb = ["torch>=2.2"]', "2.2"),
        ("pyproject.toml", '[dependency-groups]\na = [{include-group = "b"}, "torch>=2.3"]', "2.3"),
        ("pyproject.toml", POETRY + '"^2.1"', "2.1"),
        ("pyproject.toml", POETRY + '"2.0.1+cu118"', "2.0"),
        ("pyproject.toml", POETRY + '"^2.0 || ~1.13"', "1.13"),
        ("pyproject.toml", POETRY + '"*"', "2.5"),
        ("pyproject.toml", POETRY + '[{version = "2.2.1", source = "cpu"}, {version = "^2.3"}]', "2.2"),
        ("pyproject.toml", '[tool.poetry.group.gpu.dependencies]\ntorch = {version = ">=1.12"}', "1.12"),
        ("setup.cfg", "[options]\ninstall_requires =\n    numpy\n    torch>=1.10  # 100%", "1.10"),
        ("setup.py", SETUP, "1.9"),
        ("environment.yml", "dependencies:\n  - pytorch-cuda=11.8\n  - pytorch=1.7", "1.7"),
        ("environment.yaml", "dependencies:\n- pytorch::pytorch=1.7.0=py3.8_cuda11.0.221_0", "1.7"),
        ("environment.yml", 'dependencies:\n  - "pytorch >=1.11,<2"', "1.11"),
        ("environment.yml", "dependencies:\n  - pip:\n    - torch==2.0.1+cu117", "2.0"),
        ("environment.yml", "dependencies: [python=3.9, pytorch 1.8.*]", "1.8"),
    ],
)
@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_kind_of_file(name, text, expected, encoding, end):
    assert target({name: (text + "\n").replace("\n", end).encode(encoding)}) == expected
    assert not os.path.exists("ran")


def test_includes_are_followed_once():
    assert (
        target({"requirements.txt": "-r deps/a.txt", "deps/a.txt": "-r ../requirements.txt\ntorch>=2.1"})
        == "2.1"
    )


def test_the_summary_names_the_file_with_the_oldest_bound():
    write(
        {
            "a.py": CLEAN,
            "requirements.txt": "torch==2.4.0",
            "setup.py": 'setup(install_requires=["torch>=2.0"])',
        }
    )
    assert "torch 2.0 (the lower bound in setup.py)" in torchfix("check").out


def test_each_project_of_a_monorepo_has_its_own_target():
    write({"requirements.txt": "torch>=2.12", "a.py": TWICE})
    write({"requirements.txt": "torch>=2.0", "src/b.py": TWICE}, "old")
    assert reported() == reported("old/src/b.py") == ["old/src/b.py"]
    assert "Target for 1 file: torch 2.0 (the lower bound in old/requirements.txt)" in torchfix("check").out
