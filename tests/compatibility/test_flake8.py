"""The plugin, as the real flake8 runs it."""

import re
import subprocess
import sys

import pytest

from tests.cli.driving import write
from tests.compatibility.samples import FIXABLE, STYLE_OFF, STYLE_ON, TWO_FILES

pytest.importorskip("flake8")


def flake8(*arguments, stdin=""):
    command = [sys.executable, "-m", "flake8", "--isolated", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert done.stderr == ""
    return re.findall(r"(?m)^(?:\./)?(\S+ TOR\d+)", done.stdout)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_default_selection_and_positions(jobs):
    write({"a.py": FIXABLE, "b.py": STYLE_ON, "c.py": STYLE_OFF, "broken.py": "def (:\n"})
    assert flake8("-j", jobs, ".") == ["a.py:5:12: TOR101", "b.py:5:12: TOR106"]


def test_flake8s_own_selection_decides():
    write({"a.py": FIXABLE, "c.py": STYLE_OFF})
    assert flake8("--extend-select=TOR401", "--extend-ignore=TOR1", ".") == ["c.py:5:12: TOR401"]
    assert flake8("--select=TOR4", ".") == ["c.py:5:12: TOR401"]


def test_other_files_of_the_project_are_context():
    write(TWO_FILES)
    assert flake8("train.py") == ["train.py:7:12: TOR723"]


def test_stdin_is_checked_in_place_of_the_file():
    write(TWO_FILES)
    unsaved = "# é\n" + TWO_FILES["train.py"]
    assert flake8("--stdin-display-name", "train.py", "-", stdin=unsaved) == ["train.py:8:12: TOR723"]
    assert flake8("-", stdin=FIXABLE) == ["stdin:5:12: TOR101"]


def test_a_broken_configuration_is_a_finding():
    write({"a.py": FIXABLE, "pyproject.toml": "[tool.torchfix]\nselekt = []\n"})
    assert flake8("a.py") == ["a.py:1:1: TOR000"]


def test_the_plugin_does_not_import_flake8():
    code = "import sys, torchfix_cli.flake8_plugin; sys.exit('flake8' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
